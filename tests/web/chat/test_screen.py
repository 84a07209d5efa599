from dataclasses import replace
from decimal import Decimal

import pytest
from fastapi import FastAPI, Request

from chat_app.engine.steps import ModelStep
from chat_app.engine.turn import Turn
from chat_app.models.money import Charge
from chat_app.views.reader import Reader
from chat_app.web.chat.chat_user import ChatUser
from chat_app.web.chat.screen import RECENT_TURNS, Screen
from chat_app.web.identity import visitor_of


@pytest.fixture
async def chat_user(desk, shop_folder):
    workspace = await desk.add_workspace(shop_folder)
    app = FastAPI()
    app.state.desk = desk
    visitor = await visitor_of(Request({"type": "http", "app": app, "headers": [], "query_string": b""}))
    return ChatUser(visitor, workspace, desk.person("shop"), Reader.of(workspace))


def answered(chat_user, number, **changes):
    step = ModelStep("house", "front", status="completed", charge=Charge((), Decimal("0.25"), "reported"))
    turn = Turn("thread", "shop", chat_user.person, "front", number=number, status="completed", steps=[step])
    return replace(turn, **{"message": f"Question {number}.", "answer": "Answer.", **changes})


def test_a_long_conversation_shows_its_recent_turns_and_the_cost_of_them_all(chat_user):
    events = Screen(chat_user, "thread").whole([answered(chat_user, number) for number in range(1, 101)])

    views, drawn, state, _ = (payload for _, payload in events)
    first, *_, last = views["frontdesk"]["views"]["html"].values()
    assert len([step for step in drawn["steps"] if step["type"] == "user_message"]) == RECENT_TURNS
    assert f"({100 - RECENT_TURNS})" in first
    assert "$25.00" in last
    assert state["frontdesk"]["state"]["cost"] == "$25.00"


def test_a_conversation_that_grows_long_lets_go_of_its_oldest_turns(chat_user):
    screen, shown = Screen(chat_user, "thread"), 0
    for number in range(1, 50):
        for name, payload in screen.update(answered(chat_user, number)):
            if name == "resume_thread":
                shown = len([step for step in payload["steps"] if step["type"] == "user_message"])
            shown += name == "new_message" and payload["type"] == "user_message"

        assert min(number, RECENT_TURNS) <= shown <= 2 * RECENT_TURNS


def test_a_message_typed_in_another_tab_stands_above_its_reply(chat_user):
    screen, turn = Screen(chat_user, "thread"), answered(chat_user, 1, status="running", answer="")
    list(screen.update(replace(turn, message="")))

    drawn = dict(screen.update(turn))["resume_thread"]

    assert [step["type"] for step in drawn["steps"]] == ["user_message", "run"]


def test_an_earlier_turn_that_an_approval_sets_going_can_be_stopped(chat_user):
    screen, first = Screen(chat_user, "thread"), answered(chat_user, 1, status="waiting")
    list(screen.whole([first, answered(chat_user, 2)]))

    assert "task_start" in dict(screen.update(replace(first, status="running")))
    assert "task_end" in dict(screen.update(replace(first, status="completed")))


def test_an_operators_reply_is_plain_text_under_their_name(chat_user):
    reply = answered(chat_user, 1, status="handed_off", operator="Noor", message="", answer="*Hi*", steps=[])

    [run] = dict(Screen(chat_user, "thread").whole([reply]))["resume_thread"]["steps"]

    assert [step["output"] for step in run["steps"]] == ["##### Noor\n\\*Hi\\*"]
    assert [step["copy"] for step in run["steps"]] == ["*Hi*"]


def test_a_tab_opened_while_an_earlier_turn_runs_is_busy_until_that_turn_ends(chat_user):
    first, *later = [answered(chat_user, number) for number in range(1, RECENT_TURNS + 3)]
    screen = Screen(chat_user, "thread")

    assert "task_start" in dict(screen.whole([replace(first, status="running"), *later]))
    assert screen.unsettled_from == 1
    assert "task_end" not in dict(screen.update(later[-1]))
    assert "task_end" in dict(screen.update(first))
    assert screen.unsettled_from == later[-1].number
