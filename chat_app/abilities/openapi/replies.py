"""Turns a service's reply into a tool's result: decoded, masked, narrowed to `fields`, and bounded."""

import html
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import httpx
from pydantic_core import from_json

from chat_app.abilities.openapi.transport import Reply
from chat_app.engine.redaction import map_text
from chat_app.text.catalogue import t
from chat_app.workspace.mistakes import shorten
from chat_app.workspace.openapi.binding import spelling_key
from chat_app.workspace.openapi.endpoints import Endpoint

MAX_RESULT_CHARACTERS = 40_000
MAX_ERROR_CHARACTERS = 2000

Mask = Callable[[str], str]

_NOTE = "incomplete"
_TEXTUAL = re.compile(r"$|text/|.*(json|xml|yaml|csv|urlencoded)")
_MORE_PAGES = re.compile(
    r"has(more|next)\w*|more(results|items)\w*|(odata)?next(page)?(cursor|token|url|uri|link|offset)?"
)
_PAGING_HOLDERS = re.compile(r"(response)?meta(data)?|links|pages?|paging|pagination|pageinfo")
_POSITION = re.compile(r"(current)?page(number|size)?|perpage|totalpages|offset|skip|start(at|index)")
_TOTAL = re.compile(r"total(count|items|elements|entries|results|records|size)?|count")
_MESSAGE_KEYS = ("message", "detail", "error", "errors", "title", "description", "msg")
_SHORTEST_CUT = 200


def result_of(reply: Reply, endpoint: Endpoint, mask: Mask, language: str) -> Any:
    """The reply's JSON or text. If any is left out, an object whose `incomplete` says what."""
    media_type = _media_type(reply)
    if reply.ending == "broken":
        return {"status": reply.status, _NOTE: t("apis.reply_lost", language)}
    if not reply.body.strip():
        return t("apis.empty_reply", language)
    if (value := _decoded(reply)) is _NOT_TEXT:
        return {
            "status": reply.status,
            _NOTE: t("apis.not_text", language, type=mask(media_type[:100]) or "?"),
        }
    notes = [t("apis.reply_cut", language)] if reply.ending == "too_large" else []
    if following := dict(_next_page(reply, value, endpoint)):
        found = ", ".join(f"{key}={_text(item)}" for key, item in following.items())
        notes.append(t("apis.more_pages", language, next=shorten(mask(found), 1000)))
    if fields := endpoint.options.fields:
        value = _only(value, [name.replace("[]", "").split(".") for name in fields])
    # Masked before it is cut, as a cut may fall inside a secret.
    value = _masked(value, mask)
    if len(_text(value)) > MAX_RESULT_CHARACTERS:
        value, lists = _shortened(value)
        if lists and reply.ending == "whole":
            shown, total = max(lists, key=lambda counts: counts[1])
            notes.append(t("apis.items_cut", language, shown=shown, total=total))
        elif reply.ending == "whole":
            notes.append(t("apis.reply_cut", language))
    if not notes:
        return value
    is_open = isinstance(value, dict) and _NOTE not in value
    body = value if is_open else {"items" if isinstance(value, list) else "content": value}
    return {_NOTE: " ".join(notes), **body}


def error_text(reply: Reply, mask: Mask) -> str:
    """What the service said of a failure, on one line that a person can read too."""
    if not reply.body.strip() or (value := _decoded(reply)) is _NOT_TEXT:
        return ""
    value = _masked(value, mask)
    if isinstance(value, str) and "html" in _media_type(reply):
        title = re.search(r"<title[^>]{0,200}>([^<]{0,500})", value, re.IGNORECASE)
        value = mask(html.unescape(title[1])) if title else ""
    words = "; ".join(_statements("", value))[: 10 * MAX_ERROR_CHARACTERS]
    return shorten(" ".join(words.split()), MAX_ERROR_CHARACTERS)


def _statements(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name in sorted(value, key=lambda name: name.lower() not in _MESSAGE_KEYS):
            yield from _statements(key if name.lower() in _MESSAGE_KEYS else name, value[name])
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value:
            yield from _statements(key, item)
    elif value not in (None, "", []):
        text = ", ".join(map(_text, value if isinstance(value, list) else [value]))
        yield f"{key}: {text}" if key else text


_NOT_TEXT = object()


def _media_type(reply: Reply) -> str:
    return str(reply.headers.get("content-type", "")).partition(";")[0].strip().lower()


def _decoded(reply: Reply) -> Any:
    media_type = _media_type(reply)
    headers = [pair for pair in reply.headers.raw if pair[0].lower() == b"content-type"]
    text = httpx.Response(200, headers=headers, content=reply.body).text.removeprefix("\ufeff")
    if "json" in media_type or text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            if reply.ending == "whole":  # Half a surrogate pair is valid JSON, but cannot be stored.
                return json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace"))
            return _without_unfinished_item(from_json(text, allow_partial=True))
    return text if _TEXTUAL.match(media_type) and "\x00" not in text else _NOT_TEXT


def _without_unfinished_item(value: Any) -> Any:
    """A reply that was cut ends inside its last list, whose last item may lack fields or digits."""
    last = value
    while isinstance(last, dict) and last:
        last = next(reversed(last.values()))
    if isinstance(last, list) and len(last) > 1:
        last.pop()
    return value


def _masked(value: Any, mask: Mask) -> Any:
    known: dict[str, str] = {}
    return map_text(value, lambda _, text: known.get(text) or known.setdefault(text, mask(text)))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _next_page(reply: Reply, value: Any, endpoint: Endpoint) -> Iterator[tuple[str, Any]]:
    """What says that there is another page: a Link header, or one of the usual fields."""
    if link := httpx.Response(200, headers={"link": reply.headers.get("link", "").encode()}).links.get(
        "next"
    ):
        given = httpx.QueryParams(link["url"].partition("?")[2])
        in_query = {name: each.name for name, each in endpoint.arguments.items() if each.location == "query"}
        found = [(name, given[written]) for name, written in in_query.items() if written in given]
        yield from found or [("has_more", "true")]
    elif isinstance(value, dict):
        # Outside such a holder, a bare `next` may be anything, unless it is an address.
        outside = {key: item for key, item in value.items() if key != "next" or "?" in str(item)}
        holders = [
            outside,
            *(item for key, item in value.items() if _PAGING_HOLDERS.fullmatch(spelling_key(key))),
        ]
        pairs = [pair for holder in holders if isinstance(holder, dict) for pair in holder.items()]
        marks = [(key, item) for key, item in pairs if _MORE_PAGES.fullmatch(spelling_key(key))]
        if not marks:
            yield from _numbered_page(pairs)
        # Some services give a cursor on the last page too, beside `has_more: false`.
        elif _holds_a_list(value) and not any(item is False for _, item in marks):
            yield from ((key, item) for key, item in marks if item)


def _numbered_page(pairs: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Its position and total, if the total is more than it holds. A total alone may be an order's price."""
    lengths = [len(item) for _, item in pairs if isinstance(item, list)]
    numbers = [(key, item) for key, item in pairs if type(item) is int]
    position = [pair for pair in numbers if _POSITION.fullmatch(spelling_key(pair[0]))]
    totals = [pair for pair in numbers if _TOTAL.fullmatch(spelling_key(pair[0]))]
    is_part = position and lengths and any(total > max(lengths) for _, total in totals)
    return [*position, *totals] if is_part else []


def _holds_a_list(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, dict) and any(map(_holds_a_list, value.values())))


def _only(value: Any, paths: list[list[str]]) -> Any:
    if isinstance(value, list):
        return [_only(item, paths) for item in value]
    if not isinstance(value, dict) or [] in paths:
        return value
    below = {key: [path[1:] for path in paths if path[0] == key] for key in value}
    return {key: _only(value[key], rest) for key, rest in below.items() if rest}


def _shortened(value: Any) -> tuple[Any, list[tuple[int, int]]]:
    """Within the limit and still JSON, with how many items each shortened list has and had."""
    lists: list[tuple[int, int]] = []

    def fit(part: Any, room: int) -> Any:
        if len(_text(part)) <= room or not isinstance(part, str | list | dict):
            return part
        if isinstance(part, str):
            return shorten(part, max(room, 1))
        if isinstance(part, list):
            items = []
            for item in part:
                if (room := room - len(_text(item)) - 4) < 0:
                    break
                items.append(item)
            items = items or [fit(part[0], room + len(_text(part[0])))]
            if len(items) < len(part):
                lists.append((len(items), len(part)))
            return items
        # Small fields, such as totals and cursors, are kept whole. The large ones share what is left.
        sizes = {key: len(key) + len(_text(item)) + 8 for key, item in part.items()}
        kept = {}
        for place, key in enumerate(sorted(part, key=sizes.__getitem__)):
            share = max(room // (len(part) - place), _SHORTEST_CUT)
            if min(sizes[key], share) > room:
                break
            kept[key] = fit(part[key], share - len(key) - 8) if sizes[key] > share else part[key]
            room -= len(key) + len(_text(kept[key])) + 8
        if len(kept) < len(part):
            lists.append((len(kept), len(part)))
        return {key: kept[key] for key in part if key in kept}

    return fit(value, MAX_RESULT_CHARACTERS), lists
