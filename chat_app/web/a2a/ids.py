"""The ids of threads and turns, derived from those that an A2A caller chose.

Each holds a digest of the caller, so two callers who choose the same id never meet.
"""

import json
import re
from hashlib import sha256

from chat_app.desk.errors import Refused

CONTEXT_ID_LENGTH = 128
_CONTEXT_ID = re.compile(rf"[A-Za-z0-9_.:-]{{1,{CONTEXT_ID_LENGTH}}}")
_PREFIX = re.compile(r"^a2a-[0-9a-f]{24}-")


def digest(*parts: object) -> str:
    return sha256(json.dumps(["a2a", *parts]).encode()).hexdigest()[:24]


def thread_id_for(caller: str, context_id: str) -> str:
    """It ends with the context's id, which every later reply must repeat."""
    if not _CONTEXT_ID.fullmatch(context_id):
        raise Refused("invalid", "a2a.bad_context", limit=CONTEXT_ID_LENGTH)
    return f"a2a-{digest(caller, context_id)}-{context_id}"


def context_id_of(thread_id: str) -> str:
    return _PREFIX.sub("", thread_id)
