"""Try it, with a model whose replies the test holds back."""

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.model_server import MODEL, Answer, ModelServer, calls
from tests.support.server import Server
from tests.support.workspaces import write_workspace

TOOLS = '''
    from typing import Annotated
    from pydantic import Field

    @tool(title="Book a desk", needs_approval=True, local=True,
          preview=lambda days: f"A desk for {days} days")
    def book_desk(days: Annotated[int, Field(ge=1, le=5)], floor: int):
        """Book a desk."""
        return {"booked": days}

    @tool
    def list_floors(ctx: Context):
        """List the floors."""
        ctx.show(choices=["Ground floor", "Top floor"])
'''
UNSAVED = "Not saved yet."


def reply(request):
    question = request.question
    if request.tool_results and "ask_desks" in request.tools and "slowly" in question:
        return Answer("First words, and then the rest.", stall_after=3)
    if request.tool_results:
        return f"Result: {request.tool_results[-1]}"
    if "ask_desks" in request.tools:
        if "person" in question:
            return calls("hand_off", reason="They asked for one.")
        return calls("ask_desks", question=question) if "desk" in question else f"You said: {question}"
    if "Days: 2" in question:
        return calls("book_desk", days=2, floor=1)
    if "floors" in question:
        return calls("list_floors")
    return calls("show_form", tool="book_desk", values='{"floor": 1}') if "book" in question else "Plenty."


@pytest.fixture(scope="module")
def model():
    with ModelServer(reply) as running:
        yield running


@pytest.fixture(scope="module")
def server(model, tmp_path_factory):
    home = tmp_path_factory.mktemp("trial")
    agents = {
        "front": {"collaborators": ["desks"], "hand_off": True},
        "desks": {"tools": ["book_desk", "list_floors"]},
    }
    people = {"ana": {"name": "Ana"}, "bea": {"name": "Bea", "role": "builder"}}
    prices = {MODEL: {"input": 1, "output": 2}}
    folder = write_workspace(home / "office", agents, TOOLS, people=people, model=MODEL, prices=prices)
    with Server(home, folder, env=model.env) as running:
        yield running


@pytest.fixture
def trial(server, new_page):
    page = new_page(viewport={"width": 360, "height": 740})
    page.goto(f"{server.url}/studio/agents/front?as=bea")
    page.fill("#instructions", UNSAVED)
    yield page.locator("#trial")
    expect(page.locator("#instructions")).to_have_value(UNSAVED)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def say(trial, message):
    expect(button(trial, "Send").last).to_be_visible()
    trial.get_by_label("Your message").fill(message)
    trial.get_by_label("Your message").press("Enter")


def button(trial, name):
    return trial.get_by_role("button", name=name, exact=True)


def test_steps_and_the_answer_appear_as_they_happen_until_stop(trial, model):
    say(trial, "Tell me slowly about a desk")
    expect(trial.locator(".fd-said > .fd-prose")).to_contain_text("First words")
    expect(trial.locator(".fd-step[data-kind=agent] .fd-step-title").first).to_contain_text("Agent · Desks")
    expect(button(trial, "Stop")).to_be_in_viewport()
    assert UNSAVED in str(model.requests[-1].body)
    trial.get_by_label("Your message").fill("Typed meanwhile")
    assert_accessible(trial.page)

    button(trial, "Stop").click()
    expect(trial.locator(".fd-speaker .fd-badge")).to_have_text("Stopped")
    expect(button(trial, "Send")).to_be_visible()
    expect(trial.get_by_label("Your message")).to_have_value("Typed meanwhile")
    button(trial, "Start again").click()
    expect(trial.locator(".fd-turn")).to_have_count(0)


def test_a_hand_off_says_what_production_would_do_and_the_next_message_is_answered(trial):
    say(trial, "I want a person")
    expect(trial.locator("#trial-hand-off")).to_contain_text("wait in the operators’ inbox")
    assert_accessible(trial.page)
    say(trial, "Still there?")
    expect(trial.locator(".fd-said > .fd-prose").last).to_contain_text("You said:")
    expect(trial.locator("#trial-hand-off")).to_have_count(0)


def test_a_button_sends_its_words(trial):
    say(trial, "Which floors have a desk?")
    button(trial, "Top floor").click()
    expect(trial.locator(".fd-asked .fd-typed").last).to_have_text("Top floor")
    expect(button(trial, "Top floor")).to_have_count(0)


def test_a_form_leads_to_a_card_that_can_be_edited_and_approved(trial):
    say(trial, "I want to book a desk")
    form = trial.get_by_role("form", name="Book a desk")
    expect(form.get_by_label("Floor")).to_have_value("1")
    form.get_by_label("Days").fill("9")
    form.get_by_label("Days").press("Enter")
    expect(form).to_contain_text("5 or less")
    expect(form.get_by_label("Days")).to_be_focused()
    assert_accessible(trial.page)
    form.get_by_label("Days").fill("2")
    form.get_by_label("Days").press("Enter")

    card = trial.locator(".st-card")
    expect(card).to_contain_text("A desk for 2 days")
    card.get_by_text("Edit", exact=True).click()
    expect(button(trial, "Approve")).to_be_hidden()
    card.get_by_label("Days").fill("0")
    button(trial, "Save changes").click()
    expect(card).to_contain_text("1 or more")
    assert_accessible(trial.page)
    card.get_by_label("Days").fill("4")
    button(trial, "Save changes").click()
    expect(card).to_contain_text("A desk for 4 days")
    button(trial, "Approve").click()
    expect(trial.locator(".fd-step[data-kind=tool][data-status=completed]").last).to_contain_text(
        '"booked": 4'
    )
    expect(card).to_have_count(0)


def test_a_message_that_cannot_be_sent_stays_in_the_box_with_the_reason(trial):
    trial.page.fill("#name", "")
    say(trial, "Hello")
    expect(trial.get_by_role("alert")).to_contain_text("cannot be left empty")
    expect(trial.get_by_label("Your message")).to_have_value("Hello")
