"""Makes a request acceptable to any provider, whichever models wrote its history."""

import hashlib
import re
from dataclasses import replace
from functools import lru_cache

from chat_app.models.protocol import Message, Request, ToolCall


def portable(request: Request, model: str) -> Request:
    messages: list[Message] = []
    ids: dict[str, str] = {}
    for position, message in enumerate(request.messages):
        if message.role == "assistant":
            if not (message.calls or message.text.strip()):
                continue  # Several providers refuse an empty message.
            own = (message.echo or {}).get("by") == model
            ids = {c.id: c.id if own else _short_hash(f"{position} {c.id}") for c in message.calls}
            # Servers parse the history's arguments, and refuse a request with broken ones.
            calls = tuple(
                ToolCall(ids[c.id], portable_name(c.name), c.arguments if c.parsed() else "{}")
                for c in message.calls
            )
            message = Message("assistant", message.text, calls, echo=message.echo if own else None)
        elif message.role == "tool":
            call_id, tool = ids.get(message.call_id, message.call_id), portable_name(message.tool)
            message = Message("tool", message.text, call_id=call_id, tool=tool, images=message.images)
        messages.append(message)
    if messages and messages[-1].role == "assistant":
        # Claude refuses a history that ends with its own message.
        messages.append(Message("user", "Continue."))
    tools = [t if (name := portable_name(t.name)) == t.name else replace(t, name=name) for t in request.tools]
    return replace(request, messages=messages, tools=tools)


@lru_cache(maxsize=4096)
def portable_name(name: str) -> str:
    if re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name):
        return name
    return f"{re.sub(r'[^a-zA-Z0-9_-]+', '_', name)[:54]}_{_short_hash(name)}"


def _short_hash(text: str) -> str:
    """Nine letters and digits: Mistral takes no other call id, and everyone else takes these too."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:9]
