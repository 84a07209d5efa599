"""Saved e-mail (.eml): its subject, sender, date and text, and the messages that it forwards."""

import email
import email.policy
import re
from collections.abc import Iterator
from email.message import Message
from typing import cast

import webencodings

from chat_app.abilities.knowledge.blocks import (
    Block,
    Heading,
    Metadata,
    Paragraph,
    Unreadable,
    left_out,
    tidy,
)
from chat_app.abilities.knowledge.formats.html.reader import html_blocks
from chat_app.abilities.knowledge.formats.plain import cleaned, text_blocks, text_of

_SHOWN_HEADERS = ("From", "To", "Cc", "Date")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read_eml(data: bytes) -> Iterator[Block | Metadata]:
    message = email.message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default
    )
    if not any(name in message for name in ("From", "Subject", "Content-Type")):
        raise Unreadable("knowledge.corrupt", format="EML")
    attachments: list[str] = []
    yield Metadata(str(message.get("Subject", "")))
    yield from _message(message, attachments)
    yield from left_out("knowledge.attachments_left_out", attachments)


def _message(message: Message, attachments: list[str]) -> Iterator[Block]:
    yield Heading(tidy(str(message.get("Subject", ""))), 0)
    if lines := [
        f"{name}: {value}" for name in _SHOWN_HEADERS if (value := tidy(str(message.get(name, ""))))
    ]:
        yield Paragraph("\n".join(lines))
    yield from _content(message, attachments)


def _content(part: Message, attachments: list[str]) -> Iterator[Block]:
    kind = part.get_content_type()
    if kind in _ENCRYPTED:
        raise Unreadable("knowledge.encrypted")
    if part.is_multipart():
        parts = cast("list[Message]", part.get_payload())
        if kind == "multipart/alternative":
            # A mail program shows the last that it can. Only HTML says what is struck out.
            versions = [list(_content(each, attachments)) for each in parts]
            yield from next(filter(None, reversed(versions)), [])
        else:
            for each in parts:
                yield from (_message if kind == "message/rfc822" else _content)(each, attachments)
    elif part.get_content_maintype() == "multipart":
        raise Unreadable("knowledge.corrupt", format="EML")
    elif kind in ("text/plain", "text/html") and part.get_content_disposition() != "attachment":
        yield from html_blocks(_text(part)) if kind == "text/html" else text_blocks(_text(part))
    elif not kind.endswith("-signature") and not (kind.startswith("image/") and "Content-ID" in part):
        attachments.append(part.get_filename() or kind)


def _text(part: Message) -> str:
    data = cast("bytes", part.get_payload(decode=True))
    # Mail programs, like browsers, take "iso-8859-1" and "gb2312" to mean their supersets.
    encoding = webencodings.lookup(part.get_content_charset("").replace("us-ascii", ""))
    text = cleaned(webencodings.decode(data, encoding)[0]) if encoding else text_of(data)
    if str(part.get_param("format", "")).lower() == "flowed":
        return re.sub(
            r"(?<!\n--) \n(?!\n)>* ?", "" if str(part.get_param("delsp", "")).lower() == "yes" else " ", text
        )
    return text
