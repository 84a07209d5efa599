"""Editing a card in a real browser, and over /v1."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser import Chat
from tests.support.model_server import MODEL, calls
from tests.support.server import Server
from tests.support.workspaces import write_workspace

TOOLS = '''
from datetime import date
from typing import Annotated, Literal
from pydantic import Field

def words(room, arrival, nights):
    if room == "Attic":
        raise ToolError("The <b>Attic</b> is sold out.")
    return f"{room} from {arrival} for {nights} nights"

def approver(nights):
    return "operator" if nights > 14 else True

@tool(title="Book a room", needs_approval=approver, local=True, preview=words)
def book(
    room: Literal["Suite", "Garden", "Attic"],
    arrival: date,
    nights: Annotated[int, Field(ge=1, le=30)],
    breakfast: bool = False,
    note: str | None = None,
    dataset: Annotated[str, Field(title="Rate plan")] = "",  # Also a property of a <form>.
) -> list:
    """Book a room."""
    return [room, arrival, nights, note]
'''
ASK, BOOK = calls("ask_rooms", question="Book"), calls("book", room="Suite", arrival="2031-03-12", nights=2)


@pytest.fixture(scope="module")
def inn(tmp_path_factory, model):
    agents = {"front": {"collaborators": ["rooms"]}, "rooms": {"tools": ["book"]}}
    people = {"ana": {"name": "Ana"}, "noor": {"name": "Noor", "role": "operator"}}
    folder = write_workspace(
        tmp_path_factory.mktemp("workspaces") / "inn", agents, TOOLS, model=MODEL, people=people
    )
    with Server(tmp_path_factory.mktemp("inn"), folder, env=model.env) as server:
        yield server


def press(card, name):
    card.get_by_role("button", name=name).click()


@pytest.mark.parametrize("width", [1280, 360])
def test_a_card_is_corrected_in_place_and_then_approved(new_page, inn, model, width):
    chat = Chat(new_page(viewport={"width": width, "height": 800}), inn)
    page = chat.page
    model.script(ASK, BOOK, "Booked.", "It is booked.")
    card = chat.ask("A suite, please").locator(".chat-card")

    press(card, "Edit")
    expect(card.get_by_role("combobox")).to_be_focused()
    expect(card.get_by_role("button", name="Approve")).to_be_hidden()
    card.get_by_label("Nights").fill("40")
    card.get_by_label("Note").fill("<i>Quiet</i>")
    press(card, "Save changes")
    expect(card.get_by_label("Nights")).to_have_attribute("aria-invalid", "true")
    card.get_by_label("Nights").fill("3")
    card.get_by_role("combobox").select_option("Attic")
    press(card, "Save changes")
    expect(card.get_by_role("alert")).to_contain_text("The <b>Attic</b> is sold out.")
    expect(card.get_by_label("Note")).to_have_value("<i>Quiet</i>")
    assert_accessible(page, ".chat-card", themes=["light", "dark"])
    assert card.evaluate("card => card.scrollWidth <= card.clientWidth")

    card.get_by_role("combobox").select_option("Garden")
    card.get_by_label("Arrival").fill("2031-03-13")
    card.get_by_label("Rate plan").fill("Flexible")
    card.get_by_label("Nights").press("Enter")
    expect(card).to_contain_text(
        re.compile("Garden from 2031-03-13 for 3 nights.*Edited by Ana.*2 → 3", re.S)
    )
    expect(card).to_be_focused()
    expect(card.get_by_role("table")).to_contain_text(re.compile("Thu, Mar 13, 2031.*Rate plan", re.S))
    press(card, "Approve")

    expect(chat.answers).to_contain_text("It is booked.")
    assert model.requests[-2].tool_results[0]["data"] == ["Garden", "2031-03-13", 3, "<i>Quiet</i>"]


def test_escape_drops_an_edit_and_a_long_stay_goes_to_staff(new_page, inn, model):
    chat = Chat(new_page(), inn)
    model.script(ASK, BOOK)
    card = chat.ask("A suite, please").locator(".chat-card")
    press(card, "Edit")
    card.get_by_label("Nights").fill("9")
    chat.page.keyboard.press("Escape")
    expect(card.get_by_role("button", name="Edit")).to_be_focused()

    press(card, "Edit")
    expect(card.get_by_label("Nights")).to_have_value("2")
    card.get_by_label("Nights").fill("20")
    press(card, "Save changes")

    expect(card.get_by_role("button", name="Withdraw")).to_be_visible()
    expect(card.get_by_role("button", name="Approve")).to_have_count(0)
    press(card, "Withdraw")
    expect(card).to_have_attribute("data-state", "withdrawn")
    expect(chat.page.locator("body")).not_to_contain_text(re.compile("stopped", re.I))
    expect(chat.page.locator('.fd-node[data-state="failed"]')).to_have_count(0)


def test_a_correction_in_words_leaves_one_live_card(new_page, inn, model):
    chat = Chat(new_page(viewport={"width": 1280, "height": 1100}), inn)
    model.script(ASK, BOOK, ASK, calls("book", room="Garden", arrival="2031-03-12", nights=2))
    press(chat.ask("A suite, please").locator(".chat-card"), "Edit")

    chat.ask("The garden room, not the suite")

    expect(chat.page.locator('.chat-card[data-state="open"]')).to_contain_text("Garden")
    expect(chat.page.locator('.chat-card[data-state="withdrawn"]')).to_contain_text("Suite")
    expect(chat.page.locator(".chat-card form")).to_have_count(0)
    expect(chat.page.locator("body")).not_to_contain_text(re.compile("stopped", re.I))


def test_v1_edits_a_card_after_a_restart_and_refuses_its_old_id(inn, model):
    def post(path, **body):
        return httpx.post(f"{inn.url}/v1/{path}", json=body, timeout=60, trust_env=False)

    model.script(ASK, BOOK, "Booked.", "It is booked.")
    asked = post("chat/completions", model="inn", messages=[{"role": "user", "content": "A suite"}])
    old = asked.json()["frontdesk"]["approvals"][0]["id"]
    inn.restart()

    refused = post(f"approvals/{old}/edit", input={"nights": 0})
    [new] = post(f"approvals/{old}/edit", input={"nights": 4}).json()["approvals"]

    assert refused.status_code == 400 and "nights must be at least 1" in refused.json()["error"]["message"]
    stale = post(f"approvals/{old}", decision="approve")
    assert stale.status_code == 409 and "edited since" in stale.json()["error"]["message"]
    assert post(f"approvals/{new['id']}", decision="approve").json()["answer"] == "It is booked."
    assert model.requests[-2].tool_results[0]["data"][2] == 4
