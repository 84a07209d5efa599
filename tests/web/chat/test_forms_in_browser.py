"""Forms in a real browser, asked for by a model on loopback, for a guest who sees the least."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.accounts import ACCOUNTS_ON, add_accounts
from tests.support.browser import Chat
from tests.support.model_server import MODEL, calls
from tests.support.server import Server
from tests.support.tours import TourChat
from tests.support.workspaces import write_workspace

TOOLS = '''
from datetime import date, time
from typing import Annotated, Literal
from pydantic import Field

@tool(title="Hire <b>bikes</b>", needs_approval=True, local=True)
def hire(
    size: Literal["small", "large"],
    day: Annotated[date, Field(description="The day you collect them")],
    bikes: Annotated[int, Field(ge=1, le=8)],
    insured: bool,
    hidden: bool = False,
    back_at: time | None = None,
    extras: list[Literal["helmet", "basket"]] = [],
    note: Annotated[str, Field(max_length=400)] = "",
) -> str:
    """Hire bikes."""
    return "Hired."
'''
AGENTS = {
    "front": {
        "collaborators": ["bikes"],
        "guardrails": [{"kind": "blocked_terms", "at": "input", "terms": ["Heron"]}],
    },
    "bikes": {"tools": ["hire"]},
}
ASKS = calls("ask_bikes", question="Two large bikes")
SHOWS = calls("show_form", tool="hire", values='{"size": "large", "bikes": 2, "note": "</textarea><i>x"}')


@pytest.fixture(scope="module")
def hire_shop(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("workspaces") / "bikes"
    write_workspace(folder, AGENTS, TOOLS, model=MODEL, guests=True, sees={"user": "agents"})
    home = tmp_path_factory.mktemp("bikes")
    add_accounts(home, boss={"bikes": "admin"})
    with Server(home, folder, env=model.env | ACCOUNTS_ON) as server:
        yield server


@pytest.fixture
def with_form(new_page, hire_shop, model):
    def with_form(**options):
        model.script(ASKS, SHOWS, "Which day?", "Which day?", "Noted.")
        page = new_page(**options)
        page.goto(f"{hire_shop.url}/chat/bikes")
        page.locator('[action^="/sign-in/guest"] button').click()
        page.wait_for_url("**/chat/bikes/guest-*")
        chat = Chat(page, hire_shop, "bikes")
        return chat, chat.ask("Two large bikes").get_by_role("form", name="Hire <b>bikes</b>")

    return with_form


def complete(form):
    form.get_by_label("Day").fill("2031-05-05")
    form.get_by_role("group", name="Insured").get_by_label("No", exact=True).check()


def test_a_form_is_prefilled_checked_kept_over_a_reload_and_sent_once(with_form, model):
    chat, form = with_form()
    expect(form.get_by_label("Size")).to_have_value("large")
    expect(form.get_by_label("Note")).to_have_value("</textarea><i>x")
    form.get_by_label("Bikes", exact=True).fill("9")
    form.get_by_label("Note").fill("*Not* too high\nBikes: 7")
    form.get_by_label("basket").check()
    form.get_by_label("Back at").press_sequentially("05")

    form.get_by_role("button", name="Send").click()

    expect(form.get_by_label("Day")).to_be_focused()
    expect(form.get_by_label("Bikes", exact=True)).to_have_accessible_description("Enter 8 or less.")
    expect(form).to_contain_text("Enter a time, with its hour and minutes.")
    assert_accessible(chat.page, ".chat-form")
    chat.reload()
    expect(form.get_by_label("Bikes", exact=True)).to_have_value("9")
    form.get_by_label("Bikes", exact=True).fill("3")
    complete(form)
    asked = len(model.requests)
    form.evaluate("(form) => [form.requestSubmit(), form.requestSubmit()]")

    expect(chat.answers.last).to_contain_text("Noted.")
    assert [request.question for request in model.requests[asked:]] == [
        "Hire <b>bikes</b>\nSize: large\nDay: 2031-05-05\nBikes: 3\nInsured: no\nHidden: no\nExtras: basket\n"
        "Note: *Not* too high\n  Bikes: 7"
    ]
    bubbles = chat.page.locator('[data-step-type="user_message"]')
    expect(bubbles).to_have_count(2)
    assert bubbles.last.inner_text().splitlines()[:3] == [
        "Hire <b>bikes</b>",
        "Size: large",
        "Day: Mon, May 5, 2031",
    ]
    expect(chat.page.locator(".chat-form")).to_be_hidden()


def test_an_earlier_turns_form_cannot_be_sent_and_its_text_is_not_lost(with_form):
    chat, form = with_form()
    complete(form)
    form.get_by_label("Note").fill("For Heron")
    form.get_by_label("Bikes", exact=True).press("Enter")

    expect(chat.page.locator("html")).to_have_attribute("data-status", "blocked")
    expect(form.get_by_label("Note")).to_have_value("For Heron")
    expect(form.get_by_label("Note")).not_to_be_editable()
    expect(form.get_by_role("button")).to_have_count(0)
    body = {"turn": form.get_attribute("data-turn"), "tool": "hire", "entries": {}}
    origin = {"origin": chat.page.evaluate("location.origin")}
    late = chat.page.request.post(f"{chat.page.url}/form", data=body, headers=origin)
    assert (late.status, "moved on" in late.json()["detail"]) == (409, True)


def test_a_form_fits_a_small_phone_in_the_readers_language(with_form):
    _, form = with_form(viewport={"width": 360, "height": 640}, locale="es-AR")

    form.get_by_role("button", name="Enviar").click()

    expect(form.get_by_label("Day")).to_have_accessible_description(
        "The day you collect them Complete este campo."
    )
    assert form.evaluate("(form) => form.scrollWidth <= form.clientWidth")
    assert form.evaluate("(form) => form.getBoundingClientRect().right") <= 360


def test_the_stand_ins_form_leads_to_a_card_in_a_tour_too(demos, new_page):
    tour = TourChat(new_page(), demos, "hotel")
    tour.begin()
    form = tour.ask("I'd like to book the Courtyard room").get_by_role("form")
    expect(form.get_by_role("combobox")).to_have_value("Courtyard")
    form.get_by_label("Arrival").fill("2099-03-12")
    form.get_by_label("Nights").fill("3")

    form.get_by_role("button", name="Send").dblclick()

    card = tour.page.locator('.chat-card[data-state="open"]')
    expect(card).to_contain_text("12 March 2099 for 3 nights")
    expect(tour.answers).to_have_count(2)


def test_connect_a_model_is_offered_to_a_presenter_and_not_to_a_customer(demos, new_page):
    chat = Chat(new_page(), demos, "hotel")
    answer = chat.ask("Compose a limerick about quantum chromodynamics")
    thread = chat.page.url.rpartition("/")[2]
    link = answer.get_by_role("link", name="Connect a model")
    expect(link).to_have_attribute("href", re.compile(f"^/connect.*thread={thread}"))

    chat.page.get_by_role("switch", name="Customer view").last.click()

    expect(chat.page.locator("html")).to_have_attribute("data-shown-to", "customer")
    expect(answer).to_contain_text("real model")
    expect(link).to_have_count(0)
