"""What an A2A caller's message holds: words for the assistant, or a decision on a card."""

import json
import re
from typing import Literal

from a2a.types import Message, Part, Role
from a2a.utils.errors import ContentTypeNotSupportedError
from google.protobuf.json_format import MessageToDict
from pydantic import BaseModel, ValidationError

from chat_app.desk.errors import Refused
from chat_app.text.catalogue import t

# A typed decision names its card, so a repeated or stray "approve" cannot settle another one.
_TYPED_DECISION = re.compile(r"(approve|reject)\s+([0-9a-f]{24}\S*?)\.?", re.IGNORECASE)


class CardDecision(BaseModel, extra="forbid"):
    approval: str
    decision: Literal["approve", "reject"]
    reason: str | None = None


def text_of(message: Message, language: str) -> str:
    """Data is read as its JSON. Files are refused, so no address in a message is ever fetched."""
    if message.role != Role.ROLE_USER:
        raise Refused("invalid", "a2a.not_from_user")
    if any(part.WhichOneof("content") not in ("text", "data") for part in message.parts):
        raise ContentTypeNotSupportedError(t("a2a.no_files", language))
    return "\n".join(
        part.text if part.HasField("text") else json.dumps(_data(part), ensure_ascii=False)
        for part in message.parts
    )


def decision_in(message: Message, *, typed_too: bool) -> CardDecision | None:
    for data in (_data(part) for part in message.parts if part.HasField("data")):
        if isinstance(data, dict) and {"approval", "decision"} <= data.keys():
            try:
                return CardDecision.model_validate(data)
            except ValidationError:
                raise Refused("invalid", "a2a.bad_decision") from None
    typed = _TYPED_DECISION.fullmatch(message.parts[0].text.strip())
    if typed and typed_too and len(message.parts) == 1:
        return CardDecision.model_validate({"approval": typed[2], "decision": typed[1].lower()})
    return None


def agent_in(message: Message) -> str | None:
    """The specialist that a new conversation is with, from `{"frontdesk": {"agent": ID}}` in the metadata."""
    options = MessageToDict(message.metadata).get("frontdesk")
    return str(options["agent"]) if isinstance(options, dict) and options.get("agent") else None


def _data(part: Part) -> object:
    try:
        return MessageToDict(part.data)
    except ValueError:  # NaN or infinity.
        raise Refused("invalid", "a2a.bad_data") from None
