"""The last look at a reply's tool calls, whichever protocol brought them."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from chat_app.models.protocol import ToolCall
from chat_app.models.wire.visible_text import mended


def settled(written: Sequence[tuple[str, str, str]], *, cut_off: bool) -> tuple[ToolCall, ...]:
    """Calls from (id, name, arguments), each with an id of its own."""
    calls: dict[str, ToolCall] = {}
    for number, (call_id, name, arguments) in enumerate(written, 1):
        if not (call_id and call_id.isprintable()) or call_id in calls:
            call_id = secrets.token_hex(5)[:9]
        call = ToolCall(call_id, mended(name), mended(arguments))
        # No arguments mean {}, unless the reply stopped just where they would have begun.
        if cut_off and (call.parsed() is None or (number == len(written) and not arguments.strip())):
            call = replace(call, cut_off=True)
        calls[call_id] = call
    return tuple(calls.values())
