"""Reading a turn's `expect`."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from chat_app.scenarios.call_checks import TOTALS
from chat_app.scenarios.file_format import ConversationExpect, Expect, ExpectedCall, ExpectedGuardrail
from chat_app.scenarios.names import NameChecker
from chat_app.scenarios.scenario import CallPattern, Expectation, GuardrailPattern
from chat_app.scenarios.values import as_written
from chat_app.workspace.mistakes import KeyPath
from chat_app.workspace.yaml.document import Node

_NONE_AT_ALL = {"consults": "consultations", "calls": "tool_calls"}


def expectations(expect: Expect, path: KeyPath, names: NameChecker) -> Iterator[Expectation]:
    """In the order of the file, one for each item that can be checked by itself."""
    for key in names.file.find(path).entries or ():
        value, here = getattr(expect, key), (*path, key)
        line = names.line(here)
        if value == [] and key in _NONE_AT_ALL:
            yield Expectation("counts", line, 0, _NONE_AT_ALL[key])
        elif key in ("calls", "in_parallel", "form"):
            patterns = [_item(key, item, (*here, place), names) for place, item in enumerate(value)]
            if key == "in_parallel" and len(patterns) < 2:
                names.add(
                    here, '"in_parallel" needs two calls or more.', "Name a tool twice for two calls of it."
                )
            yield Expectation(key, line, patterns)
        elif key == "outcome":
            if not value:
                names.add(
                    here, '"outcome" is empty, so no turn would meet it.', "Name one, such as answered."
                )
            yield Expectation(key, line, value)
        elif key in ("may_change", "new_source"):
            yield Expectation(key, line, value)
        elif isinstance(value, dict):
            for subject, inner in value.items():
                yield from _about(key, subject, inner, (*here, subject), names)
        elif isinstance(value, list):
            for place, item in enumerate(value):
                yield Expectation(key, names.line((*here, place)), _item(key, item, (*here, place), names))
        elif value is not None:
            yield Expectation(key, line, value)


def conversation_expectations(expect: ConversationExpect, names: NameChecker) -> list[Expectation]:
    """With `data`, nothing else may change unless `may_change` says so."""
    found = list(expectations(expect, ("expect",), names))
    if "data" in expect.model_fields_set and "may_change" not in expect.model_fields_set:
        found.append(Expectation("may_change", names.line(("expect", "data")), []))
    return found


def report_likely_typos(expect: Node, path: KeyPath, names: NameChecker) -> None:
    """Reports YAML that is valid, but would check something else or nothing."""
    for inner, node in expect.walk(path):
        below = inner[len(path) :]
        exact = "with" in below or "returns" in below or (below[:1] == ("data",) and len(below) > 1)
        if below and not exact and node.text is not None and (node.is_empty or not node.text.strip()):
            name = next(key for key in reversed(inner) if isinstance(key, str))
            fix = "Give it a value, indented below it or in quotes, or remove it."
            names.add(inner, f'"{name}" has no value, so it would check nothing.', fix)
        for left, right in pairwise(node.items or ()):
            glued = left.line == right.line and left.end == right.start - 1 and not (left.quoted or exact)
            if glued and (left.text or " ")[-1].isdigit() and re.match(r"\d{2,3}(?!\d)", right.text or ""):
                whole = f"{left.text},{right.text}"
                fix = f'For one value, use quotes: "{whole}". For two, put a space after the comma.'
                names.add(inner, f"YAML reads {whole} as two values.", fix)


def _about(key: str, subject: str, value: Any, path: KeyPath, names: NameChecker) -> Iterator[Expectation]:
    line = names.line(path)
    if key == "data":
        yield Expectation(key, line, as_written(value), subject)
    elif key == "counts":
        names.tool(path, subject, also=[*TOTALS, *names.workspace.agents])
        if value < 0:
            names.add(path, "a count cannot be negative.", "Write 0 for none.")
        yield Expectation(key, line, value, subject)
    else:
        names.agent(path, subject)
        yield from (Expectation(key, line, phrase, subject) for phrase in value)


def _item(key: str, item: Any, path: KeyPath, names: NameChecker) -> Any:
    if isinstance(item, ExpectedCall):
        return _call(item, path, names, by_agent_id=key == "in_parallel")
    if isinstance(item, ExpectedGuardrail):
        names.agent((*path, "by"), item.by)
        return GuardrailPattern(item.kind, item.by, item.at, item.action)
    if key.endswith("consults"):
        names.agent(path, item)
    elif key.endswith("cites") and not names.is_stored:
        # A stored one was checked when it was saved. If its document has gone since, it fails by itself.
        names.document(path, item)
    elif key == "matches":
        try:
            re.compile(item)
        except (re.error, OverflowError) as error:
            names.add(path, f"this is not a regular expression: {error}.", "For plain words, use `says`.")
    return item


def _call(call: ExpectedCall, path: KeyPath, names: NameChecker, *, by_agent_id: bool) -> CallPattern:
    if call.error != "unknown_tool":
        names.tool((*path, "tool"), call.tool, also=names.workspace.agents if by_agent_id else ())
    names.agent((*path, "by"), call.by)
    tool = names.workspace.tools_by_name.get(call.tool)
    if tool and call.error != "invalid_fields" and (declared := tool.parameters.get("properties")):
        for name in call.arguments:
            names.among((*path, "with", name), name.split(".")[0], declared, f"argument of {call.tool}")
    arguments = {name: as_written(node) for name, node in call.arguments.items()}
    returns = as_written(call.returns) if call.returns else None
    return CallPattern(call.tool, names.line(path), arguments, call.by, returns, call.error)
