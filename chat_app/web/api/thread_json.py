"""A conversation, its messages and its hand-off as JSON. `schemas` describes each."""

from typing import Any

from chat_app.engine.turn import Turn
from chat_app.store.handoffs import HandOff
from chat_app.store.thread_activity import Activity

RATINGS = {"up": 1, "down": 0}


def summary_json(activity: Activity) -> dict[str, Any]:
    thread = activity.thread
    return {
        "id": thread.id,
        "workspace": thread.workspace,
        "agent": thread.agent,
        "title": thread.title,
        "updated_at": thread.updated_at,
        "turn_count": thread.turn_count,
        "status": "running" if thread.running_turn else "waiting" if activity.is_waiting else "idle",
        "replies": activity.replies,
        "notices": activity.notices,
        "hand_off": activity.hand_off and hand_off_json(activity.hand_off),
    }


def hand_off_json(hand_off: HandOff) -> dict[str, Any]:
    """What the customer may know of it."""
    return {"state": hand_off.state, "operator": hand_off.operator_name, "created_at": hand_off.created_at}


def question_json(turn: Turn) -> dict[str, Any] | None:
    if not (turn.message or turn.attachments):
        return None
    return _message(turn, "user", turn.message) | {"attachments": turn.attachments}


def answer_json(turn: Turn) -> dict[str, Any]:
    role = "operator" if turn.operator else "notice" if turn.is_notice else "assistant"
    rating = next((name for name, value in RATINGS.items() if value == turn.rating), None)
    return _message(turn, role, turn.answer) | {"name": turn.operator, "rating": rating}


def messages_json(turns: list[Turn]) -> list[dict[str, Any]]:
    pairs = ((question_json(turn), answer_json(turn) if turn.answer else None) for turn in turns)
    return [message for pair in pairs for message in pair if message]


def _message(turn: Turn, role: str, text: str) -> dict[str, Any]:
    return {
        "turn": turn.id,
        "number": turn.number,
        "role": role,
        "name": None,
        "text": text,
        "attachments": [],
        "rating": None,
        "created_at": turn.started_at,
    }
