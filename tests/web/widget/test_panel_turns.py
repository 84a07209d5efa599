"""What a customer sees and does in the panel, in Chromium on another site."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import THEMES, violations
from tests.support.host_site import Widget
from tests.support.model_server import Answer, calls
from tests.support.visitors import bearer, sign

CONSULTS = (calls("ask_workshop", question="Tandems?"), calls("stock", code="T"), "Two.")
SHOWS_FORM = (calls("show_form", tool="hire", values='{"size": "large"}'), "How many?")
SEARCHES = (calls("search_docs", query="helmets free"), "Helmets are free [1].")
HANDS_OFF = calls("hand_off", reason="They asked.")
LONG = "\n\n".join(f"Line {number}." for number in range(60))
WIDE_TABLE = "\n\n" + "|Weekend" * 8 + "\n" + "|-" * 8 + "\n" + "|€200.00" * 8
_SHOW_THEME = """({theme, tint, ...switches}) => {
  const root = document.documentElement;
  root.classList.toggle("dark", theme === "dark");
  for (const name of ["cream", "contrast", "large"]) root.toggleAttribute(`data-${name}`, name in switches);
  for (const animation of document.getAnimations()) animation.cancel();
}"""


def threads_of(http, token):
    return http.get("/v1/threads", params={"workspace": "bikes"}, headers=bearer(token)).json()["data"]


def test_a_starter_gives_an_answer_whose_citation_opens_its_source(widget, model):
    model.script(*SEARCHES)
    expect(widget.panel.locator("#greeting")).to_have_text("Hello, Mina <Okafor>")
    entries = widget.page.evaluate("history.length")

    widget.panel.get_by_role("button", name="Do you lend helmets?").click()
    expect(widget.panel.locator(".sources summary")).to_contain_text("Helmets")
    widget.answers.get_by_role("link", name="[1]").click()

    expect(widget.panel.locator(".sources blockquote")).to_be_visible()
    expect(widget.panel.locator(".sources blockquote")).to_contain_text("Helmets are lent free of charge.")
    expect(widget.panel.locator(".asked .bubble")).to_have_text(["Do you lend helmets?"])
    expect(widget.panel.locator("#welcome")).to_be_hidden()
    assert widget.page.evaluate("history.length") == entries
    assert widget.errors == []


def test_text_stays_text_and_links_open_outside_the_frame(widget, model, site):
    model.script(f"<img src=x> ![a]({site.url}/pixel) [run](javascript:alert(1)) [Terms]({site.url}/terms)")

    turn = widget.ask("<b>Hi</b>")
    with widget.page.context.expect_page() as opened:
        turn.get_by_role("link", name="Terms").click()

    assert opened.value.url == f"{site.url}/terms" and opened.value.evaluate("window.opener") is None
    expect(turn.locator(".asked .bubble")).to_have_text("<b>Hi</b>")
    expect(turn.locator("img, b, [href^=javascript]")).to_have_count(0)
    assert not any("pixel" in address for address in widget.requests)


def test_a_streaming_answer_leaves_the_step_the_focus_and_the_scroll_and_is_announced_once(widget, model):
    model.script(LONG, *CONSULTS, Answer("Two tandems are left today.", stall_after=2))
    widget.ask("Tell me a lot")
    widget.frame.evaluate("""() => {
      window.heard = [];
      const added = (changes) => changes.flatMap((each) => [...each.addedNodes]);
      const listen = (changes) => heard.push(...added(changes).map((line) => line.textContent));
      new MutationObserver(listen).observe(document.getElementById("news"), { childList: true });
    }""")
    widget.send("Any tandems?")
    expect(widget.answers.last).to_contain_text("Two")
    step, log = widget.panel.locator(".fd-step summary"), widget.panel.locator("#log")
    step.click()
    log.evaluate("(log) => (log.scrollTop = 100)")

    model.release()

    expect(widget.panel.get_by_role("cell", name="<i>Tandem</i>")).to_be_attached()
    expect(step).to_be_focused()
    expect(widget.panel.locator(".fd-step details[open]")).to_contain_text("Used Agent · Workshop")
    assert log.evaluate("(log) => log.scrollTop") == 100
    assert widget.frame.evaluate("heard") == ["Working on your message.", "Two tandems are left today."]
    widget.panel.locator("#latest").click()
    expect(widget.panel.get_by_role("button", name="Hire it")).to_be_in_viewport()


def test_each_new_answer_is_in_view_and_a_long_one_from_its_start(widget, model):
    model.script(LONG, Answer("Short.", delay=0.3), Answer(LONG, pace=0.005))

    for text, start in (("One", "Line 0."), ("Two", "Short."), ("Three", "Line 0.")):
        expect(widget.ask(text).locator(".answer").get_by_text(start)).to_be_in_viewport()

    expect(widget.panel.locator("#latest")).to_be_visible()


def test_a_long_answer_that_comes_with_the_receipt_is_shown_from_its_start(widget, model):
    def only_the_receipt_and_the_ending(route):
        reply = route.fetch()
        receipt, *_, ending = (line for line in reply.text().splitlines() if line.startswith("data:"))
        route.fulfill(response=reply, body=f"{receipt}\n\n{ending}\n\n")

    model.script(Answer(LONG, delay=0.3))
    widget.page.route(re.compile("/messages"), only_the_receipt_and_the_ending)

    expect(widget.ask("One").locator(".answer").get_by_text("Line 0.")).to_be_in_viewport()


def test_stop_ends_a_turn_that_shows_which_agent_is_working(widget, model):
    model.script(CONSULTS[0], Answer("Late.", delay=600), "Hello.")
    widget.send("Any tandems?")
    expect(widget.panel.locator(".fd-step-title")).to_have_text("Using Agent · Workshop")

    widget.panel.locator("#stop").click()

    expect(widget.panel.locator(".turn")).to_have_attribute("data-status", "cancelled")
    expect(widget.panel.locator("#send")).to_be_visible()
    expect(widget.composer).to_be_focused()


def test_a_reply_button_is_sent_as_a_message_and_then_goes(widget, model):
    model.script(*CONSULTS, "Two are left.")
    choice = widget.ask("Any tandems?").get_by_role("button", name="Hire it")

    choice.dblclick()

    expect(widget.answers).to_have_count(2)
    expect(widget.panel.locator(".asked .bubble")).to_have_text(["Any tandems?", "Hire it"])
    expect(choice).to_be_hidden()


def test_a_form_shows_its_errors_and_leads_to_a_card_that_is_edited_and_approved(widget, model):
    model.script(*SHOWS_FORM, calls("hire", size="large", bikes=2), "Done.")
    form = widget.ask("I want bikes").locator("form")
    form.get_by_label("Bikes").fill("9")
    form.get_by_role("button").click()
    expect(form).to_contain_text("Enter 8 or less.")
    expect(form.get_by_label("Bikes")).to_be_focused()
    form.get_by_label("Bikes").fill("2")
    form.get_by_role("button").click()

    card = widget.panel.locator("[data-card]")
    card.get_by_role("button", name="Edit").click()
    expect(form).to_be_hidden()
    card.get_by_role("spinbutton").press("Escape")
    expect(card.get_by_role("button", name="Edit")).to_be_focused()
    card.get_by_role("button", name="Edit").click()
    card.get_by_role("spinbutton").fill("3")
    card.get_by_role("button", name="Save changes").click()
    expect(card).to_contain_text("2 → 3")
    card.get_by_role("button", name="Approve").click()

    expect(widget.answers.last).to_have_text("Done.")
    expect(card.get_by_role("heading")).to_have_text("Approved")
    assert "Bikes: 2" in model.requests[2].question and "Hired 3." in model.requests[-1]


def test_a_card_is_rejected_with_its_reason_or_withdrawn_from_staff(widget, model):
    model.script(calls("hire", size="small", bikes=1), "Not hired.", calls("refund"))
    own = widget.ask("One bike").locator("[data-card]")
    own.get_by_label("Reason").fill("Too dear")
    own.get_by_role("button", name="Reject").click()
    expect(widget.answers).to_have_text("Not hired.")
    expect(own).to_contain_text("Too dear")

    staffs = widget.ask("Refund me").locator("[data-card]")
    expect(staffs.get_by_role("button", name="Approve")).to_have_count(0)
    expect(staffs).to_contain_text("Refund")
    expect(staffs).not_to_contain_text("role")
    staffs.get_by_role("button", name="Withdraw").click()

    expect(staffs).to_have_attribute("data-state", "withdrawn")


def test_a_half_filled_form_outlasts_a_reconnection_and_a_newer_message(widget, model):
    model.script(*SHOWS_FORM, "Yes.")
    form = widget.ask("I want bikes").locator("form")
    form.get_by_label("Note").fill("With a basket")

    widget.close()
    widget.open().ask("Are you open today?")

    expect(form.get_by_label("Note")).to_have_value("With a basket")
    expect(form.get_by_label("Note")).to_be_visible()
    expect(form.get_by_role("button")).to_be_hidden()


def test_a_hand_off_shows_the_queue_takes_a_contact_and_brings_the_operators_reply(widget, model, http, site):
    model.script(HANDS_OFF)
    card = widget.panel.locator("#hand-off")
    widget.panel.get_by_role("button", name="Talk to a person").click()
    expect(card).to_contain_text("Nobody is available right now.")
    field = card.get_by_role("textbox")
    card.get_by_role("button", name="Save").click()
    expect(card).to_contain_text("Write an email address")
    field.fill("555 0100")
    expect(widget.ask("It is about a flat tyre")).to_be_in_viewport()
    field.press("Enter")
    expect(card).to_contain_text("Staff can reach you at: 555 0100")
    expect(widget.panel.locator("body :focus")).to_be_visible()
    [thread] = threads_of(http, site.token)

    http.post(f"/v1/threads/{thread['id']}/replies", json={"text": "*Hi* <b>Mina</b>"}).raise_for_status()

    expect(widget.answers.last).to_have_text("*Hi* <b>Mina</b>")
    expect(card).to_contain_text("You are talking to Noor")
    card.get_by_role("button", name="Go back to the assistant").click()
    expect(card).to_be_empty()
    expect(widget.panel.get_by_role("button", name="Talk to a person")).to_be_visible()


def test_a_reply_that_came_while_the_panel_was_closed_is_in_view_when_it_opens(widget, model, http, site):
    model.script(LONG, HANDS_OFF)
    widget.ask("Tell me a lot")
    widget.ask("A person, please")
    widget.panel.locator("#log").evaluate("(log) => (log.scrollTop = 0)")
    widget.close()
    [thread] = threads_of(http, site.token)

    http.post(f"/v1/threads/{thread['id']}/replies", json={"text": "I am here."}).raise_for_status()
    expect(widget.badge).to_have_text("1")

    expect(widget.open().answers.last).to_be_in_viewport()


def test_the_queue_counts_those_ahead_while_an_operator_is_there(widget, model, http):
    model.script(HANDS_OFF)
    other = bearer(sign("bikes", "ahead"))
    asked = {"model": "bikes", "messages": [{"role": "user", "content": "A person"}]}
    ahead = http.post("/v1/chat/completions", json=asked, headers=other).json()["frontdesk"]["thread"]
    with http.stream("GET", "/v1/inbox/events", params={"workspace": "bikes"}) as inbox:
        lines = inbox.iter_lines()
        next(lines)

        widget.ask("A person, please")
        expect(widget.panel.locator("#hand-off")).to_contain_text("1 conversation is ahead of yours.")
        http.post(f"/v1/threads/{ahead}/take-back", headers=other).raise_for_status()
        expect(widget.panel.locator("#hand-off")).to_contain_text("You are next in the queue.")


def test_a_rating_is_stored_with_its_comment(widget, server):
    turn = widget.ask("Hello")

    turn.get_by_role("button", name="Not helpful").click()
    turn.get_by_role("textbox").fill("Too short")
    with widget.page.expect_response(re.compile("/rating")) as rated:
        turn.get_by_role("button", name="Send").click()

    assert rated.value.ok and rated.value.request.post_data_json == {"value": "down", "comment": "Too short"}
    expect(turn).to_contain_text("Thank you for your feedback.")
    widget.page.reload()
    expect(widget.panel.get_by_role("button", name="Not helpful")).to_have_attribute("aria-pressed", "true")


def test_a_file_goes_up_with_a_message_and_a_written_one_comes_down(widget, model):
    model.script(calls("write_file", name="quote #1.txt", content="Two bikes"), "Here it is.")
    picker = widget.panel.locator("#files")
    picker.set_input_files({"name": "x.exe", "mimeType": "application/octet-stream", "buffer": b"MZ\0\0"})
    widget.send("Quote this")
    expect(widget.panel.locator("#problem")).to_contain_text("“x.exe” was not attached.")
    expect(widget.composer).to_have_value("Quote this")
    widget.panel.get_by_role("button", name="Remove x.exe").click()
    picker.set_input_files({"name": "list.txt", "mimeType": "text/plain", "buffer": b"Bikes"})

    turn = widget.ask("Quote this")
    with widget.page.expect_download() as download:
        turn.locator(".reply [data-action=download]").click()

    expect(turn.locator(".asked")).to_contain_text("list.txt")
    assert download.value.path().read_text() == "Two bikes"


def test_a_customer_has_their_conversations_on_another_device(widget, new_page, site):
    widget.ask("First question")
    widget.panel.locator("#new").click()
    expect(widget.panel.locator("#welcome")).to_be_visible()
    widget.ask("Second question")

    other = Widget(new_page(), site.url).open()

    expect(other.panel.locator(".asked .bubble")).to_have_text(["Second question"])
    other.panel.locator("#history").click()
    expect(other.panel.locator("#threads li span")).to_have_text(["Second question", "First question"])
    other.panel.get_by_role("button", name="First question").click()
    expect(other.panel.locator(".asked .bubble")).to_have_text(["First question"])


def test_a_long_conversation_keeps_its_older_turns_behind_a_button(new_page, http, site):
    thread = None
    for number in range(23):
        asked = {"model": "bikes", "messages": [{"role": "user", "content": f"Question {number}"}]}
        reply = http.post(
            "/v1/chat/completions", json=asked | {"frontdesk": {"thread": thread}}, headers=bearer(site.token)
        )
        thread = reply.json()["frontdesk"]["thread"]
    widget = Widget(new_page(), site.url).open()
    asked = widget.panel.locator(".asked .bubble")
    expect(asked.last).to_be_in_viewport()

    widget.panel.get_by_role("button", name="Show earlier messages (3)").click()

    expect(asked).to_have_text([f"Question {number}" for number in range(23)])
    expect(asked.nth(3)).to_be_in_viewport()


def test_someone_who_may_not_enter_is_told_to_sign_in_and_the_stand_in_is_named(new_page, site):
    site.workspace, site.token = "club", None

    widget = Widget(new_page(), site.url).open()

    expect(widget.panel.locator("#problem")).to_have_text("Sign in on this site to chat with us.")
    expect(widget.composer).to_be_hidden()
    expect(widget.panel.locator(".small-print")).to_contain_text("simulated by a stand-in")


def test_zoomed_in_the_conversation_keeps_most_of_the_height(new_page, site):
    widget = Widget(new_page(viewport={"width": 640, "height": 330}), site.url).open()

    assert widget.panel.locator("#log").bounding_box()["height"] > 330 * 0.6


@pytest.mark.parametrize(("language", "approve"), [("en", "Approve"), ("es", "Aprobar"), ("zh", "批准")])
def test_every_screen_fits_a_phone_and_is_clean_under_axe(new_page, site, model, language, approve):
    site.files = {"/": site.page(lang=language)}
    widget = Widget(new_page(viewport={"width": 360, "height": 640}), site.url).open()
    found = []

    def check(themes=("light",)):
        for name in themes if language == "en" else ("light",):
            widget.frame.evaluate(_SHOW_THEME, THEMES[name])
            found.extend(f"{name}: {line}" for line in violations(widget.frame, ignoring=()))
        assert widget.panel.locator("#log").evaluate("(log) => log.scrollWidth <= log.clientWidth")

    check(("light", "dark"))
    model.script(
        *SEARCHES,
        *CONSULTS,
        "# Prices\n" + "x" * 200 + WIDE_TABLE + "|extra",
        calls("hire", size="large", bikes=2),
        *SHOWS_FORM,
        HANDS_OFF,
    )
    widget.ask("Helmets?").locator("[value=up]").click()
    widget.ask("y" * 200).locator("summary").click()
    assert widget.answers.last.locator("td").first.bounding_box()["height"] < 30, "A price was broken in two."
    expect(widget.ask("Two bikes").get_by_role("button", name=approve)).to_be_visible()
    check(THEMES)
    widget.ask("More bikes").locator("form [type=number]").fill("1")
    widget.ask("A person")
    expect(widget.panel.locator("#hand-off summary")).to_be_visible()
    check(("light", "dark"))
    widget.panel.locator("#history").click()
    expect(widget.panel.locator("#threads li")).to_be_visible()
    check(("light", "dark"))
    assert found == []
