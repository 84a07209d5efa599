"""Applies a change of values to YAML text with minimal edits, keeping every comment."""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from chat_app.workspace.merge import name_of
from chat_app.workspace.yaml.positions import Positions, Span
from chat_app.workspace.yaml.style import Style, folded, literal, suits_a_block

_CUT = "\0"
"""Marks removed text, so that a line left empty can be deleted. Valid YAML never contains it."""
_SHORTHANDS = {"collaborators": "agent", "guardrails": "kind", "mcp": "server"}
_MIN_SIMILARITY = 0.6

Added = dict[int, list[tuple[str | None, Any]]]
"""New keys and values, or items, by the index of the child that they follow. -1 is the beginning."""


class YamlEditor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._outline = Positions(text)
        self._style = Style.of(self._outline)
        self._splices: list[tuple[int, int, str]] = []

    def change(self, old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
        """The text edited to hold the values `new`. `old` are the values that it holds now."""
        self._edit_mapping(self._outline.root, old, new)
        return self._result()

    def without_aliases(self) -> str:
        """The text with aliases expanded, so that editing one place changes no other."""
        anchors: dict[str | None, Any] = {}

        def value(span: Span) -> Any:
            found: Any = span.text
            if span.kind == "alias":
                found = anchors[span.text]
                self._splice(span.start, span.end, self._style.inline(found, flow=True))
            elif span.kind == "list":
                found = [value(child) for child in span.children]
            elif span.kind == "mapping":
                found = {key: value(child) for key, child in span.entries.items()}
            anchors[span.anchor] = found
            return found

        value(self._outline.root)
        return self._result()

    def _result(self) -> str:
        parts, done = [], 0
        for start, end, text in sorted(self._splices, key=lambda splice: splice[:2]):
            parts += [self._text[done:start], text]
            done = max(done, end)
        whole = re.sub(rf"(?m)^ *{_CUT}[ \t{_CUT}]*\n", "", "".join(parts) + self._text[done:])
        return re.sub(rf"{_CUT}[ \t{_CUT}]*(?=#)|{_CUT}", "", whole)

    def _edit_value(self, span: Span, parent: Span, old: Any, new: Any) -> None:
        if old == new:
            return
        shorthand = _SHORTHANDS.get(parent.key.text if parent.key and parent.kind == "list" else "")
        before, after = ({shorthand: each} if isinstance(each, str) else each for each in (old, new))
        if span.kind == "mapping" and span.children and before and after and "<<" not in span.entries:
            self._edit_mapping(span, before, after)
        elif span.kind == "list" and old and new and len(span.children) == len(old):
            self._edit_list(span, old, new)
        else:
            self._replace(span, parent, new)

    def _edit_mapping(self, span: Span, old: Mapping[Any, Any], new: Mapping[Any, Any]) -> None:
        entries, removed = span.entries, set()
        for index, (key, child) in enumerate(entries.items()):
            if key in new:
                self._edit_value(child, span, old.get(key), new[key])
            elif key in old:
                removed.add(index)
        wanted = {key for key in new if new[key] != old.get(key)}
        if "kind" in new and wanted & {"at", "action"}:  # Each takes its default from the other.
            wanted |= {"at", "action"}
        last = max(set(range(len(entries))) - removed, default=-1)
        added = [(key, new[key]) for key in new if key in wanted and key not in entries]
        self._add_and_remove(span, removed, {last: added})

    def _edit_list(self, span: Span, old: Sequence[Any], new: Sequence[Any]) -> None:
        pairs = _match_items(old, new)
        if not pairs and span.flow:
            pairs = {0: 0}
        added: Added = {}
        last = -1
        for index, item in enumerate(new):
            if index in pairs:
                last = pairs[index]
                self._edit_value(span.children[last], span, old[last], item)
            else:
                added.setdefault(last, []).append((None, item))
        self._add_and_remove(span, set(range(len(old))) - set(pairs.values()), added)

    def _add_and_remove(self, span: Span, removed: set[int], added: Added) -> None:
        last_kept = max(set(range(len(span.children))) - removed, default=-1)
        for index in sorted(removed):
            child = span.children[index]
            self._splice(child.opening, child.end, _CUT)
            if span.flow:
                self._cut_comma(span, index if index < last_kept or self._ends_in_comma(span) else index - 1)
        for index, values in added.items():
            if values and span.flow:
                self._add_in_brackets(span, index, values, is_last=index == last_kept)
            elif values:
                self._add_lines(span, index, values)

    def _comma_after(self, span: Span, index: int) -> int | None:
        following = span.children[index + 1].opening if index + 1 < len(span.children) else span.end
        return next((at for at in self._outline.commas if span.children[index].end <= at < following), None)

    def _ends_in_comma(self, span: Span) -> bool:
        return self._comma_after(span, len(span.children) - 1) is not None

    def _cut_comma(self, span: Span, index: int) -> None:
        if index >= 0 and (comma := self._comma_after(span, index)) is not None:
            rest = self._text[comma + 1 : self._outline.line_end(comma)]
            spaces = 0 if rest.lstrip().startswith("#") else len(rest) - len(rest.lstrip())
            # `_CUT` would swallow the space that a comment needs before it.
            self._splice(comma, comma + 1 + spaces, "" if rest[spaces:].startswith((" ", "#")) else _CUT)

    def _add_in_brackets(
        self, span: Span, index: int, values: list[tuple[str | None, Any]], *, is_last: bool
    ) -> None:
        outline, style, neighbour = self._outline, self._style, span.children[max(index, 0)]
        texts = [
            style.flow_entry(key, value)
            if key
            else style.inline(value, quote=neighbour.style, item=True, flow=True)
            for key, value in values
        ]
        own_line = "\n" + " " * outline.column(neighbour.opening)
        gap = "," + (own_line if outline.starts_line(neighbour.opening) else " ")
        end = outline.line_end(neighbour.end)
        if index < 0:
            self._splice(neighbour.opening, neighbour.opening, gap.join(texts) + ("" if is_last else gap))
        elif not re.fullmatch(r",?\s+#.*", self._text[neighbour.end : end]):
            self._splice(neighbour.end, neighbour.end, gap + gap.join(texts))
        else:  # The comment stays beside the item that it is about.
            has_comma = self._text[neighbour.end] == "," and (not is_last or self._ends_in_comma(span))
            self._splice(neighbour.end, neighbour.end, "" if has_comma else ",")
            self._splice(end, end, own_line + f",{own_line}".join(texts) + ("," if has_comma else ""))

    def _add_lines(self, span: Span, index: int, values: list[tuple[str | None, Any]]) -> None:
        outline, style, neighbour = self._outline, self._style, span.children[max(index, 0)]
        column = outline.column(neighbour.opening)
        inner = (
            outline.column(neighbour.start)
            if "\n" not in self._text[neighbour.opening : neighbour.start]
            else 0
        )
        dash = "-".ljust(max(2, inner - column))
        lines = [
            " " * column
            + (
                style.entry(key, value, column)
                if key
                else dash + style.item(value, column + len(dash), neighbour.style)
            )
            for key, value in values
        ]
        if index >= 0:
            at = self._below_inner_comments(outline.line_end(neighbour.end), column)
        else:
            at = self._above_comments(outline.line_start(neighbour.opening))
        self._splice(at, at, "".join(f"\n{line}" for line in lines))

    def _above_comments(self, start: int) -> int:
        """The end of the line before this one, and before the comments that introduce it."""
        above = self._outline.line_start(start - 1)
        line = self._text[above:start]
        is_comment = above + len(line) - len(line.lstrip()) in self._outline.comments
        return self._above_comments(above) if is_comment else start - 1

    def _below_inner_comments(self, end: int, column: int) -> int:
        """Skips the comments indented deeper than `column`, which belong to the value above them."""
        inner = re.compile(rf"(?:\n+ {{{column + 1},}}#.*)*").match(self._text, end)
        return inner.end() if inner else end

    def _replace(self, span: Span, parent: Span, new: Any) -> None:
        outline, style = self._outline, self._style
        is_text = isinstance(new, str)
        if is_text and span.style in ("|", ">") and suits_a_block(new) and self._replace_block(span, new):
            return
        is_one_line = is_text and "\n" not in new and span.text and span.kind == "scalar"
        if parent.flow or (span.flow and span.children) or is_one_line:
            text = style.inline(new, quote=span.style, item=span.key is None, flow=parent.flow)
            self._splice(span.start, span.end, text if span.start < span.end else f" {text}")
            return
        if span.key:
            start, text = outline.after_colon(span.key), style.after_key(new, outline.column(span.opening))
        else:
            start, text = span.opening + 1, f" {style.item(new, outline.column(span.opening) + 2)}"
        # A comment at the end of the line stays on the first line.
        first, _, rest = text.partition("\n")
        self._splice(start, span.end, first)
        if rest:
            end = outline.line_end(span.end)
            self._splice(end, end, f"\n{rest}")
            self._outdent_comments(end, outline.column(span.opening))

    def _outdent_comments(self, end: int, column: int) -> None:
        """Outdents the comments below a new block scalar, which would otherwise become part of its text."""
        for found in re.compile(r"\n( +)#").finditer(
            self._text, end, self._below_inner_comments(end, column)
        ):
            self._splice(found.start(1), found.end(1), " " * column)

    def _replace_block(self, span: Span, new: str) -> bool:
        """Replaces only the body of a `|` or `>` scalar. False if that style cannot hold the new text."""
        start = self._outline.line_end(span.start) + 1
        body = self._text[start : span.end]
        if not (first := re.search(r"(?m)^( +)\S", body)) or re.match(r".[-+]?\d", self._text[span.start :]):
            return False
        column = len(first[1])
        if (lines := folded(new, column, body) if span.style == ">" else literal(new, column)) is None:
            return False
        self._splice(start, span.end, lines)
        return True

    def _splice(self, start: int, end: int, text: str) -> None:
        """Queues a replacement. Comments inside the replaced range move to their own lines above it."""
        outline = self._outline
        if comments := [comment for at, comment in outline.comments.items() if start <= at < end]:
            above = outline.line_start(start)
            margin = re.split(r"\S", self._text[above:start], maxsplit=1)[0]
            self._splices.append((above, above, "".join(f"{margin}{comment}\n" for comment in comments)))
        self._splices.append((start, end, text))


def _match_items(old: Sequence[Any], new: Sequence[Any]) -> dict[int, int]:
    """Maps the index of each new item to that of the old item that it equals or is an edit of."""
    pairs: dict[int, int] = {}
    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for index in range(new_start, new_end):
            places = range(old_start, old_end)
            place = next((at for at in places if kind == "equal" or _is_edit(old[at], new[index])), None)
            if place is not None:
                pairs[index], old_start = place, place + 1
    return pairs


def _is_edit(old: Any, new: Any) -> bool:
    if isinstance(old, str) and isinstance(new, str):
        return SequenceMatcher(None, old, new).ratio() >= _MIN_SIMILARITY
    return bool(name_of(old) == name_of(new))
