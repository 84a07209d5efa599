"""Finds a tool call that a model wrote into its text, because the server did not parse it as one.

Nothing here reads a call in order to run it. Servers' parsers each know one family's form and need its
tokenizer, so this looks for what the forms share: markup that opens a call, or an offered tool's name in
the place of a callee.
"""

import ast
import json
import re
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from chat_app.models.portable import portable_name
from chat_app.models.protocol import ToolSchema

_CALL_WORD = r"(?:tool|function)s?[_▁ -]?(?:calls?|use|request|code)"
_MARKUP = (
    rf"<[^<>\s/]{{0,20}}?(?:{_CALL_WORD}|python_(?:tag|start)|action_start|start_action|tools_prefix|use_mcp_tool)"
    r"[^<>\n]{0,80}>"
    r"|<(?:[^<>\s/]{0,20}[:｜])?(?:function|invoke|tool)(?:=|\s+name\s*=)\s*"
    rf"|\[{_CALL_WORD}\]|```{_CALL_WORD}|\bfunctools(?=\[)|<tools>(?=\s*\{{|\s*\Z)"
    r"|(?:<\|\w+\|>\w*\s*){0,3}(?:(?:assistant)?(?:commentary|analysis) )?\bto=functions\."
)
_PAYLOAD = re.compile(
    r"""\s*(?:<(?!/)[^<>\n]{1,80}>\s*){0,4}(?:```\w*\s*)?(?:[{\[]|[\w.:-]+["']?\s*[({\[<>]|["']\w)|\s*\w+\n"""
)
_NAMESPACE = r"(?:(?:functions?|tools?|default_api|call)[.:])?"
_NAME_KEY = re.compile(r"(?i:(?:tool|function|recipient)_?(?:name|call)?|name|action|method)")
_ARGUMENTS_KEY = re.compile(r"(?i:(?:\w+_|tool)?(?:(?:kw)?args|arguments?|param(?:eter)?s?|inputs?))")
_CLOSES_A_CALL = re.compile(r"(?:\}\s*\]?|</[^<>]+>)\Z")

_LEAD_IN = re.compile(r"(?:`++\w*+|>>>|<[^<>\n]{1,40}>|\w+\(\Z|[\[\s])*+\Z")
"""What belongs to a call, though it comes before the part that shows it to be one."""
_UNFINISHED = re.compile(
    r"(?:<(?! )[^<>\n]{0,100}|\[[A-Za-z_ ]{0,20}|\{\s*\w*|>{1,3}|`+\w*|\bAction:[^\n]{0,80})\Z"
)
_STARTS_A_STATEMENT = re.compile(r"(?:\A|[\n.!?。！？>])[ \t]*\Z")
_LOOK_BACK = 120
_LOOK_AHEAD = 20_000
_DEEPEST_WRAPPER = 4
_MOST_OPENINGS = 200
_SIGNS = ("<", "{", "[T", "[t", "[F", "[f", "```", "functools", "to=")
_DECODER = json.JSONDecoder(strict=False)


@lru_cache(maxsize=256)
def _patterns(names: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str], frozenset[str]]:
    """Any of the names; anything that may open a call; and the beginnings of the words among those."""
    name = f"{_NAMESPACE}(?:{'|'.join(map(re.escape, names)) or '(?!)'})(?![\\w-])"
    opening = (
        rf"(?P<markup>(?i:{_MARKUP}))|(?P<json>\{{\s*(?:[\"']|\w+:))"
        rf"|(?P<tagged>(?:<|>>>|\bAction:\s*|\bto=){name})"
        rf"|(?<![\w.-])(?P<callee>{name})(?=\(|\[(?i:args)\]|\s*[{{<]|\s*```)"
        r"|(?P<token><[|｜]\w+[|｜]>)"
    )
    spaces = ("", "function.", "functions.", "tool.", "tools.", "default_api.", "call:", "to=")
    words = [space + each for each in names for space in spaces]
    words += ["print(", "functools", "Action:", "to=functions.", "assistantcommentary", "commentary"]
    prefixes = frozenset(word[:end] for word in words for end in range(1, len(word) + 1))
    return re.compile(rf"(?<![\w-]){name}"), re.compile(opening), prefixes


class WrittenCalls:
    def __init__(self, tools: Sequence[ToolSchema]) -> None:
        self._tools = {name: tool for tool in tools for name in (tool.name, portable_name(tool.name))}
        self._name, self._opening, self._prefixes = _patterns(tuple(self._tools))

    def find(self, text: str) -> int | None:
        """Where the first written call begins in a whole reply, if there is one."""
        if not self._may_hold_one(text):
            return None
        names = [name.start() for name in self._name.finditer(text)]

        def could_name_a_tool(opening: re.Match[str]) -> bool:
            following = bisect_left(names, opening.start())
            return not opening["json"] or (following < len(names) and names[following] - opening.end() < 4000)

        for opening in islice(filter(could_name_a_tool, self._opening.finditer(text)), _MOST_OPENINGS):
            if not _is_quoted(text, opening.start()) and self._is_call(text, opening):
                return _with_lead_in(text, opening.start())
        return None

    def clear_length(self, text: str) -> tuple[int, bool]:
        """How much of a reply that is still arriving can be no part of a call, and whether one may follow."""
        if opening := self._may_hold_one(text) and self._opening.search(text):
            return _with_lead_in(text, opening.start()), True
        end = len(text)
        while (earlier := self._without_last_piece(text, end)) < end and len(text) - end < _LOOK_BACK:
            end = earlier
        return end, False

    def _may_hold_one(self, text: str) -> bool:
        """A quick test, which most answers fail."""
        return any(sign in text for sign in (*_SIGNS, *self._tools))

    def _without_last_piece(self, text: str, end: int) -> int:
        start = max(0, end - _LOOK_BACK)
        if unfinished := _UNFINISHED.search(text, start, end):
            return unfinished.start()
        tail = text[start:end]
        word = re.search(r"[\w.:=-]+\(?(?=\s*\Z)", tail, re.ASCII)
        if word and (
            word[0] in self._tools or word[0].endswith("commentary") or tail[word.start() :] in self._prefixes
        ):
            return start + word.start()
        return _with_lead_in(text, end) if tail.rstrip().endswith((">", "[")) or "```" in tail else end

    def _is_call(self, text: str, opening: re.Match[str]) -> bool:
        before = text[max(0, opening.start() - _LOOK_BACK) : opening.start()]
        after = text[opening.end() : opening.end() + _LOOK_AHEAD]
        if opening["token"]:
            return False  # It shows that the server is not parsing, so it is enough to stop the stream.
        if opening["json"]:
            opens_the_reply = not text[: _with_lead_in(text, opening.start())].strip()
            return self._is_json_call(opening[0] + after, opens_the_reply)
        if opening["tagged"]:
            return bool(re.match(r"\s*(?:/>|>\s*[<{]|\{|<\||Action Input:|\w+=[\"'])", after))
        if opening["callee"]:
            lead = text[: _with_lead_in(text, opening.start())][-_LOOK_BACK:]
            stands_alone = before.endswith(("[", ">")) or re.search(r"(?:\A|[\n.!?:：。！？>\]])\W*\Z", lead)
            return bool(stands_alone) and self._has_arguments(opening["callee"], after)
        in_code = text.count("```", 0, opening.start()) % 2 == 1
        alone = bool(_STARTS_A_STATEMENT.search(before)) and not in_code
        if not after.strip():
            return alone  # The reply ended where the call would have begun.
        if self._name.match(after.lstrip(" \n\"'")) and not re.match(r"\s*[\w.]+ +\w+ +\w", after):
            return True
        # A model may invent a tool, so markup that no sentence or code block holds needs no known name.
        ends_the_reply = not in_code and bool(_CLOSES_A_CALL.search(text.rstrip()[-_LOOK_BACK:]))
        if _PAYLOAD.match(after):
            return alone or ends_the_reply or bool(self._name.search(after[:200]))
        return alone and ends_the_reply and after.startswith(("\n", "</"))

    def _has_arguments(self, callee: str, after: str) -> bool:
        """Whether what follows the name is the tool's own arguments, and not a remark in brackets."""
        if not after.startswith("("):
            return bool(
                re.match(r"\[(?i:args)\]|\s*(?:```\w*\s*)?\{\s*[\"'}]|\s*<(?:arg|param|[|｜])", after)
            )
        if keyword := re.match(r"\(\s*(\w+)\s*[=:]", after):
            return keyword[1] in self._parameters(callee) or "_" in callee
        return bool(
            re.match(r"""\(\s*(?:[{"'\d][^\n]*)?\)[\])`;]*[ \t]*(?:\n|\Z|<|,\s*\w+\()|\(\s*\{""", after)
        )

    def _is_json_call(self, text: str, opens_the_reply: bool) -> bool:
        if (value := _leading_object(text)) is not None:
            if opens_the_reply and isinstance(value, dict) and value.keys() == {"name"}:
                return bool(self._name.fullmatch(str(value["name"])))
            return self._holds_a_call(value, _DEEPEST_WRAPPER)
        # Broken or cut off. Any object inside it that is whole is judged by itself.
        head = text[:400]
        named = re.search(rf"\b{_NAME_KEY.pattern}[\"']?\s*:\s*[\"']", head)
        name = named and self._name.match(head, named.end())
        return bool(name and not re.match(r"\W*description", head[name.end() :]))

    def _holds_a_call(self, value: Any, depth: int) -> bool:
        if isinstance(value, dict) and self._is_call_object(value):
            return True
        inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return depth > 0 and any(self._holds_a_call(each, depth - 1) for each in inner)

    def _is_call_object(self, value: dict[Any, Any]) -> bool:
        name_keys = [key for key in value if _NAME_KEY.fullmatch(str(key))]
        for key in name_keys:
            if isinstance(name := value[key], str) and self._name.fullmatch(name):
                others = value.keys() - {*name_keys, "type", "id"}
                if given := [value[each] for each in others if _ARGUMENTS_KEY.fullmatch(str(each))]:
                    is_schema = isinstance(given[0], dict) and bool({"type", "properties"} & given[0].keys())
                    return not (is_schema and "description" in others)  # That describes the tool.
                # With no key for its arguments, `{"name": "search"}` may be anything that has that name.
                fits = others <= self._parameters(name)
                return fits and (key != "name" or "_" in name or bool(others))
        return len(value) == 1 and any(
            name in self._tools and isinstance(arguments, dict) and arguments.keys() <= self._parameters(name)
            for name, arguments in value.items()
        )

    def _parameters(self, name: str) -> set[str]:
        tool = self._tools.get(name) or self._tools[re.sub(_NAMESPACE, "", name, count=1)]
        return set(tool.parameters.get("properties", ()))


def _leading_object(text: str) -> Any:
    """The JSON object or Python dictionary that the text starts with, if it is whole."""
    with suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(text)[0]
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(text[: text.rindex("}", 0, 2000) + 1])
    return None


def _is_quoted(text: str, position: int) -> bool:
    """Whether it is in inline code within a sentence."""
    line = text[max(0, position - _LOOK_AHEAD) : position].rpartition("\n")[2]
    before, _, _ = line.rpartition("`")
    is_closed = "`" in text[position : position + _LOOK_AHEAD]
    return "```" not in line and line.count("`") % 2 == 1 and bool(before.strip()) and is_closed


def _with_lead_in(text: str, position: int) -> int:
    lead_in = _LEAD_IN.search(text, max(0, position - _LOOK_BACK), position)
    return lead_in.start() if lead_in else position
