"""The headers by which one Frontdesk tells another about a consultation."""

import hashlib
import re
from collections.abc import Mapping

from chat_app.abilities.remote.call import RemoteCall, RemoteFailure

CHAIN_HEADER = "frontdesk-chain"
"""One opaque id for each remote consultation that led to the request."""
DRY_RUN_HEADER = "frontdesk-dry-run"
THREAD_HEADER = "frontdesk-thread"
"""On a streamed reply: its conversation, so that the caller can stop the turn."""
CHAIN_LIMIT = 3


def headers_for(call: RemoteCall) -> dict[str, str]:
    """Raises RemoteFailure if the question has already been to this specialist, or through too many.

    A consultation is known by where it goes, which is the same in every replica.
    """
    target = f"{call.address.rstrip('/')} {call.expanded(call.remote.model or '')}"
    link, chain = hashlib.sha256(target.encode()).hexdigest()[:16], call.question.chain
    if link in chain or len(chain) >= CHAIN_LIMIT:
        raise RemoteFailure("loop")
    dry_run = {DRY_RUN_HEADER: "true"} if call.question.ctx.dry_run else {}
    return {CHAIN_HEADER: ", ".join([*chain, link])} | dry_run


def chain_of(headers: Mapping[str, str]) -> list[str]:
    """For `Incoming.chain`."""
    return re.findall(r"[0-9a-f]{16}", headers.get(CHAIN_HEADER, ""))[:CHAIN_LIMIT]


def is_dry_run(headers: Mapping[str, str]) -> bool:
    return headers.get(DRY_RUN_HEADER, "false").strip().lower() not in ("false", "0")
