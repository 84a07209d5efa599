"""What a person attaches, checked and read before anything is stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from chat_app.abilities.files.contents import AS_WRITTEN, PICTURES, picture_type, suffix_of, text_in
from chat_app.abilities.files.folder import plain_name
from chat_app.abilities.guardrails.stored_text import Screened, screen
from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.engine.guardrail import Guardrail

DOCUMENT_MEGABYTES = 20
PICTURE_MEGABYTES = 5
MOST_AT_ONCE = 10


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes


@dataclass(frozen=True)
class Received:
    name: str
    data: bytes
    text: str | None = None
    picture_type: str | None = None


def receive(upload: Upload, guardrails: Sequence[Guardrail]) -> Received:
    """Raises Unreadable. What the guardrails mask in a message, they mask in a file."""
    is_picture = suffix_of(plain_name(upload.name)) in PICTURES
    limit = PICTURE_MEGABYTES if is_picture else DOCUMENT_MEGABYTES
    if len(upload.data) > limit * 2**20:
        raise Unreadable("knowledge.too_large", limit=limit)
    try:
        name = plain_name(screen(upload.name, guardrails, "input"))
        if is_picture:
            if not (kind := picture_type(upload.data)):
                raise Unreadable("knowledge.corrupt", format=suffix_of(name)[1:].upper())
            return Received(name, upload.data, picture_type=kind)
        text = text_in(name, upload.data)
        masked = screen(text, guardrails, "input")
    except Screened:
        raise Unreadable("files.refused") from None
    if masked == text:
        return Received(name, upload.data, text)
    # The original holds what was masked, so only its text is kept.
    return Received(name if suffix_of(name) in AS_WRITTEN else f"{name}.txt", masked.encode(), masked)
