"""A typed message is sent once and never lost, whatever happens to the token, the network or the server."""

import re
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.host_site import Widget
from tests.support.model_server import DONE, Answer, calls, delta
from tests.support.server import Server
from tests.support.visitors import sign

MESSAGES = re.compile("/widget/bikes/messages")
RENEWS = "Frontdesk('token', () => fetch('/token').then((reply) => reply.text()))"
_HIDE = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def questions(model):
    return [request.question for request in model.requests]


def is_stream(request):
    return "/events" in request.url


def test_enter_sends_but_not_with_shift_or_while_composing(widget, model):
    widget.composer.fill("你好")
    widget.composer.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    widget.composer.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    widget.composer.press("Shift+Enter")
    widget.page.keyboard.type("again")
    widget.composer.press("Enter")

    expect(widget.answers).to_have_count(1)
    assert questions(model) == ["你好\nagain"]


def test_messages_typed_during_an_answer_wait_their_turn(widget, model):
    model.script(Answer("One moment please.", stall_after=1), "Next.")
    widget.send("First")
    expect(widget.answers).to_have_text("One")
    widget.send("Second")
    widget.send("Third")
    expect(widget.panel.locator(".asked .bubble:visible")).to_have_text(["First", "Second", "Third"])

    model.release()

    expect(widget.answers).to_have_count(3)
    expect(widget.panel.locator(".asked .bubble")).to_have_text(["First", "Second", "Third"])
    assert questions(model) == ["First", "Second", "Third"]


def test_an_answer_streams_to_its_sender_when_another_replica_has_the_stream(widget, server, model):
    def to_the_other(route):
        route.continue_(url=route.request.url.replace(server.url, other.url))

    def pieces(first, go_on):
        yield delta(content=first)
        go_on.wait(120)
        yield delta(content=" more", finish="stop") + DONE

    answered, approved = Event(), Event()
    model.script(
        Answer(raw=pieces("One", answered)),
        calls("hire", size="small", bikes=1),
        Answer(raw=pieces("Hired", approved)),
    )
    with Server(server.home, *server.arguments, env=server.env) as other:
        widget.page.route(re.compile("/events"), to_the_other)
        widget.send("First")
        expect(widget.answers).to_have_text("One")
        with widget.page.expect_response(is_stream) as stream:
            answered.set()
        assert stream.value.ok and stream.value.server_addr()["port"] == other.port

        widget.ask("A bike").get_by_role("button", name="Approve").click()
        expect(widget.answers.last).to_have_text("Hired")
        approved.set()
        expect(widget.answers).to_have_text(["One more", "Hired more"])


def test_a_message_whose_reply_is_lost_is_tried_again_and_runs_once(widget, model):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    for text in ("First", "Second"):
        widget.page.route(MESSAGES, lose_the_reply, times=2)
        widget.ask(text)
        expect(widget.panel.locator("#outbox")).to_be_empty()

    expect(widget.panel.locator(".asked .bubble")).to_have_text(["First", "Second"])
    assert questions(model) == ["First", "Second"]
    assert len(list(filter(MESSAGES.search, widget.requests))) == 6


@pytest.mark.parametrize("arrives", [True, False])
@pytest.mark.parametrize("earlier", [[], ["Hello"]])
def test_messages_on_their_way_go_on_from_the_next_page_and_run_once(widget, model, earlier, arrives):
    def lose_the_reply(route):
        if arrives:
            route.fetch()
        route.abort()

    for text in earlier:
        widget.ask(text)
    widget.page.route(MESSAGES, lose_the_reply)
    widget.send("Where is my bike?")
    expect(widget.panel.locator("#outbox")).to_contain_text("Not sent yet.")
    widget.send("The red one")
    widget.composer.fill("And also")
    while "And also" not in widget.page.evaluate("JSON.stringify(sessionStorage)"):
        widget.page.wait_for_timeout(20)

    widget.page.get_by_role("link", name="Another page").click()
    expect(widget.ready().composer).to_have_value("And also")
    widget.page.unroute_all(behavior="ignoreErrors")

    asked = [*earlier, "Where is my bike?", "The red one"]
    expect(widget.answers).to_have_count(len(asked))
    expect(widget.panel.locator(".asked .bubble:visible")).to_have_text(asked)
    assert questions(model) == asked


@pytest.mark.parametrize("why", ["it is old", "it had a file"])
def test_a_message_that_cannot_go_on_from_the_next_page_is_back_in_the_box(widget, why):
    widget.page.route(MESSAGES, lambda route: route.abort())
    if why == "it had a file":
        widget.panel.locator("#files").set_input_files({"name": "a.txt", "mimeType": "", "buffer": b"Red"})
    else:
        widget.page.add_init_script("const now = Date.now; Date.now = () => now() + 91_000;")
    widget.send("Where is my bike?")
    expect(widget.panel.locator("#outbox")).to_contain_text("Not sent yet.")

    widget.page.get_by_role("link", name="Another page").click()

    expect(widget.ready().composer).to_have_value("Where is my bike?")
    expect(widget.panel.locator("#problem")).to_contain_text("may not have been sent")


def test_stop_takes_back_the_messages_that_are_being_retried(widget, model):
    widget.ask("Hello")
    widget.page.route(MESSAGES, lambda route: route.abort())
    widget.send("First")
    widget.send("Second")
    widget.panel.locator("#new").click()
    expect(widget.panel.locator("#problem")).to_contain_text("still being sent")

    widget.panel.locator("#stop").click()

    expect(widget.composer).to_have_value("First\nSecond")
    expect(widget.panel.locator("#problem")).to_have_text("Your message was not sent.")
    expect(widget.panel.locator("#outbox")).to_be_empty()
    assert questions(model) == ["Hello"]


def test_an_expired_token_is_renewed_and_the_message_goes_through(new_page, site, model, customer):
    site.token, site.renewal = None, sign("bikes", customer, seconds=-3600)
    site.files = {"/": site.page(script=RENEWS)}
    widget = Widget(new_page(), site.url).open()
    expect(widget.panel.locator("#problem")).to_contain_text("Your sign-in has expired.")
    site.renewal = sign("bikes", customer)

    widget.ask("Still there?")

    expect(widget.panel.locator("#problem")).to_be_empty()
    assert questions(model) == ["Still there?"]


def test_with_no_way_to_renew_the_message_is_kept_until_the_host_gives_a_token(
    new_page, site, model, customer
):
    site.token = sign("bikes", customer, seconds=-3600)
    widget = Widget(new_page(), site.url).open()

    widget.send("Still there?")

    expect(widget.panel.locator("#problem")).to_contain_text(
        "Your message was not sent. Your sign-in has expired."
    )
    expect(widget.composer).to_have_value("Still there?")
    widget.call("token", sign("bikes", customer))
    expect(widget.panel.locator("#problem")).to_be_empty()
    widget.composer.press("Enter")
    expect(widget.answers).to_have_count(1)
    assert questions(model) == ["Still there?"]


def test_a_rate_limit_hands_the_message_back(new_page, site, customer):
    site.workspace, site.token = "club", sign("club", customer)
    widget = Widget(new_page(), site.url).open()
    widget.ask("Hello")

    # The count begins again each minute, so the second message may still be let in.
    while not widget.panel.locator("#problem").text_content():
        widget.send("And another thing")
        expect(widget.panel.locator("#outbox")).to_be_empty()

    expect(widget.panel.locator("#problem")).to_contain_text("Your message was not sent.")
    expect(widget.composer).to_have_value("And another thing")


def test_a_spending_cap_that_stops_a_message_being_stored_hands_it_back(new_page, site, customer):
    site.workspace, site.token = "spent", sign("spent", customer)
    widget = Widget(new_page(), site.url).open()

    turn = widget.ask("A long and careful question")

    expect(turn.locator(".answer")).to_contain_text("limit")
    expect(widget.composer).to_have_value("A long and careful question")
    expect(widget.panel.locator("#outbox")).to_be_empty()


def test_a_message_typed_while_the_server_is_down_arrives_after_its_restart(widget, server, model):
    widget.ask("Before")
    server.kill()
    try:
        expect(widget.panel.locator("#connection")).to_have_text("Reconnecting…")
        widget.send("During")
        expect(widget.panel.locator("#outbox")).to_contain_text("Not sent yet.")
    finally:
        server.start()

    expect(widget.answers).to_have_count(2)
    expect(widget.panel.locator("#connection")).to_be_empty()
    assert questions(model) == ["Before", "During"]


def test_a_hidden_page_or_a_closed_idle_panel_holds_no_stream(widget):
    with widget.page.expect_response(is_stream):
        widget.ask("Hello")

    with widget.page.expect_event("requestfailed", is_stream):
        widget.frame.evaluate(_HIDE, True)
    with widget.page.expect_response(is_stream):
        widget.frame.evaluate(_HIDE, False)
    with widget.page.expect_event("requestfailed", is_stream):
        widget.close()

    assert len([address for address in widget.requests if "/events" in address]) == 2


def test_a_host_that_only_renews_bad_tokens_is_not_asked_for_ever(new_page, site, customer):
    site.token, site.renewal = (
        None,
        sign("bikes", customer, secret="another-secret-that-is-just-as-long-0123"),
    )
    # Each is different, as a real site's are.
    renews = (
        "window.asked = 0; Frontdesk('token', async () => (await (await fetch('/token')).text()) + asked++)"
    )
    site.files = {"/": site.page(script=renews)}
    widget = Widget(new_page(), site.url).open()

    widget.send("Hello")

    expect(widget.composer).to_have_value("Hello")
    expect(widget.panel.locator("#problem")).to_contain_text("Your sign-in has expired.")
    assert widget.page.evaluate("new Promise((done) => setTimeout(() => done(asked), 1000))") <= 4
