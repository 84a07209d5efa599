"""Rewrites an agent's file after a change, keeping its comments, encoding and line ends."""

import codecs
import re
from collections import Counter
from difflib import SequenceMatcher
from typing import Any

from chat_app.text.encoding import decode, encoding_of
from chat_app.workspace.changes import written
from chat_app.workspace.definitions import Agent
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.yaml.document import parse_yaml
from chat_app.workspace.yaml.edits import YamlEditor
from chat_app.workspace.yaml.positions import Positions
from chat_app.workspace.yaml.style import Style
from chat_app.workspace.yaml.validation import validate

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def new_file(agent: Agent) -> str:
    return "".join(f"{Style().entry(key, value, 0)}\n" for key, value in _file_values(agent).items())


def rewrite(name: str, text: str, before: Agent, after: Agent) -> str:
    """Edits only the values that differ, and keeps every comment. Raises WorkspaceError if it cannot."""
    old, new = _file_values(before), _file_values(after)
    whole = text.removesuffix("\n") + "\n"
    changed = YamlEditor(whole).change(old, new)
    if not _parses_to(changed, new):
        changed = YamlEditor(YamlEditor(whole).without_aliases()).change(old, new)
    if not _parses_to(changed, new) or _comments(whole) - _comments(changed):
        problem = "the Studio's edit cannot be written into this file as it is laid out."
        fix = f"Give the file these values yourself, and pull again:\n\n{new_file(after)}"
        raise WorkspaceError([Mistake(name, None, problem, fix)])
    return changed if text.endswith("\n") else changed.removesuffix("\n")


def _file_values(agent: Agent) -> dict[str, Any]:
    data: dict[str, Any] = written(agent)
    if agent.instructions_file:
        data.pop("instructions", None)
    return data


def _parses_to(text: str, wanted: dict[str, Any]) -> bool:
    try:
        agent, mistakes = validate(parse_yaml(text, ""), Agent)
    except WorkspaceError:
        return False
    return agent is not None and not mistakes and _file_values(agent) == wanted


def _comments(text: str) -> Counter[str]:
    return Counter(comment.rstrip() for comment in Positions(text).comments.values())


def encode_like(before: bytes, text: str) -> bytes:
    """Encodes `text` with the encoding, BOM and line endings of `before`. Unchanged lines stay identical."""
    if not before:
        return text.encode()
    text = _restore_unchanged_lines(decode(before).removeprefix("\ufeff"), text)
    if mark := next((mark for mark in _BYTE_ORDER_MARKS if before.startswith(mark)), None):
        return mark + text.encode(_BYTE_ORDER_MARKS[mark])
    # ASCII becomes UTF-8. A legacy encoding is kept only if the new text survives a round trip.
    is_ascii = before.isascii() and b"\0" not in before
    saved = text.encode("utf-8" if is_ascii else encoding_of(before), "replace")
    return saved if is_ascii or decode(saved) == text else text.encode()


def _restore_unchanged_lines(before: str, text: str) -> str:
    ending = next(iter(re.findall(r"\r+\n?|\n", before)), "\n")
    raw = re.findall(r"[^\r\n]*(?:\r+\n?|\n)|[^\r\n]+", before)
    old = [re.sub(r"\r+\n?", "\n", line).replace("\xa0", " ") for line in raw]
    new = re.findall(r".*\n|.+", text)
    lines = [line.replace("\n", ending) for line in new]
    for old_start, new_start, size in SequenceMatcher(None, old, new).get_matching_blocks():
        lines[new_start : new_start + size] = raw[old_start : old_start + size]
    return "".join(lines)
