"""Open WebUI's chores: the titles, tags and suggestions that it asks of whichever model is in use.

A chore quotes the conversation, so as a turn it could repeat a request in it. It is answered with no model,
since its prompt is the client's own and would reach the model past the workspace's instructions.
"""

import json
import re
import textwrap
import time
from typing import Any

from chat_app.engine.steps import new_id
from chat_app.web.api.protocol import Completion

_OPENING = "### Task:"
_TITLE_LENGTH = 50
_EMPTY_FIELDS: dict[str, Any] = {"tags": [], "follow_ups": [], "queries": [], "text": ""}
_NAMES_A_CHORE = re.compile(r"\b(?:chat.history|title|tags|follow.?ups?|search queries)\b", re.IGNORECASE)
_FIRST_QUESTION = re.compile(r"^USER: *(.+)", re.MULTILINE)


def answer_to(asked: Completion) -> str | None:
    """The JSON that a chore asks for, or None if this is a person's message."""
    said = [message for message in asked.messages if message.role not in ("system", "developer")]
    if asked.frontdesk.thread or len(said) != 1 or not said[0].text.lstrip().startswith(_OPENING):
        return None
    task, _, history = said[0].text.partition("<chat_history>")
    # A person may open a message the same way, and so does their question about a file.
    if "<context>" in task or not (history or _NAMES_A_CHORE.search(task)):
        return None
    question = _FIRST_QUESTION.search(history)
    title = question[1].strip() if question else asked.model
    if len(title) > _TITLE_LENGTH:
        title = textwrap.wrap(title[: 2 * _TITLE_LENGTH], _TITLE_LENGTH)[0] + "…"
    fields = {"title": title} | _EMPTY_FIELDS
    wanted = {name: value for name, value in fields.items() if f'"{name}"' in task}
    return json.dumps(wanted or {"title": title}, ensure_ascii=False)


def completion(asked: Completion, answer: str) -> dict[str, Any]:
    """The whole reply or, for a stream, its only chunk."""
    kind, part = ("chat.completion.chunk", "delta") if asked.stream else ("chat.completion", "message")
    return {
        "id": f"chatcmpl-{new_id()}",
        "object": kind,
        "created": int(time.time()),
        "model": asked.model,
        "choices": [{"index": 0, part: {"role": "assistant", "content": answer}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        "frontdesk": {"chore": True},
    }
