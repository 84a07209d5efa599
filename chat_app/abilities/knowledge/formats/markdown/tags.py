"""Tells HTML in Markdown from words in angle brackets, and emphasis from asterisks that are text."""

import re
from collections import defaultdict
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from chat_app.abilities.knowledge.formats.html.tree import TAGS

_TAG = re.compile(
    r"""<!--.*?-->|<(script|style)\b[^<>]*>.*?</\1>|<(/?)([a-z][\w.:@-]*)((?:"[^"<]*"|[^<>])*)>""",
    re.I | re.S,
)
_ALWAYS_MARKUP = {"br", "hr", "wbr"}
_END_IS_OPTIONAL = {
    "p",
    "li",
    "dt",
    "dd",
    "tr",
    "td",
    "th",
    "thead",
    "tbody",
    "tfoot",
    "col",
    "colgroup",
    "div",
}
ONLY_MENTIONED = {"script", "style", "head", "body", "html", "title", "textarea", "template", "noscript"}
ONLY_MENTIONED |= {"meta", "link", "iframe", "select", "nav"}
_RUNS_TO_ITS_END = re.compile(r"<(script|style|pre|textarea)\b|<!--|<\?|<!\[CDATA\[", re.IGNORECASE)


def tags_plugin(markdown: MarkdownIt) -> None:
    markdown.block.ruler.at("html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]})
    markdown.core.ruler.push("mentioned_tags", _escape_mentioned_tags)
    markdown.core.ruler.push("literal_marks", _restore_literal_marks)


def _html_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """CommonMark lets a line that starts with <script> swallow the rest of the file."""
    start = state.bMarks[line] + state.tShift[line]
    if opening := _RUNS_TO_ITS_END.match(state.src, start):
        if name := opening[1]:
            first = re.compile(f"(</{name}>)|<{name}\\b|```|`</|\n\n#+ ", re.IGNORECASE).search(
                state.src, opening.end()
            )
            if name.lower() != "pre" and not (first and first[1]):
                return False
        closing = f"</{name}" if name else {"<!--": "-->", "<?": "?>"}.get(opening[0], "]]>")
        if closing not in (last := state.env.setdefault("last_closings", {})):
            last[closing] = state.src.rfind(closing)
        if last[closing] < start:
            return False
    return html_block(state, line, end, silent)


def _escape_mentioned_tags(state: StateCore) -> None:
    tokens = [
        each for token in state.tokens for each in token.children or [token] if each.type.startswith("html_")
    ]
    tags = [(token, tag) for token in tokens for tag in _TAG.finditer(token.content) if tag[3]]
    paired: set[tuple[int, int]] = set()
    still_open = defaultdict(list)
    for token, tag in tags:
        if not tag[2]:
            still_open[tag[3].lower()].append((id(token), tag.start()))
        elif openings := still_open[tag[3].lower()]:
            paired |= {openings.pop(), (id(token), tag.start())}
    for token in tokens:
        pieces, done = [], 0
        for tag in _TAG.finditer(token.content):
            if tag[3] and not _is_markup(
                tag, (id(token), tag.start()) in paired, token.type == "html_inline"
            ):
                pieces += [token.content[done : tag.start()], escape(tag[0], quote=False)]
                done = tag.end()
        token.content = "".join(pieces) + token.content[done:]


def _is_markup(tag: re.Match[str], is_paired: bool, in_a_sentence: bool) -> bool:
    name = tag[3].lower()
    if in_a_sentence and name in ONLY_MENTIONED:
        return False
    if name not in TAGS:  # A custom element, or a part of an SVG or MathML drawing.
        return tag[4].endswith("/") or (
            is_paired and ("-" in name or ":" in name or not in_a_sentence or name[0] == "m")
        )
    return (
        is_paired
        or name in _ALWAYS_MARKUP
        or "=" in tag[4]
        or (not in_a_sentence and (bool(tag[2]) or (name in _END_IS_OPTIONAL and not tag[4].strip())))
    )


def _restore_literal_marks(state: StateCore) -> None:
    """20*30*40 is three measures, and *123*1# is something to dial."""
    for token in state.tokens:
        children = [each for each in token.children or [] if each.content or each.type != "text"]
        openings = []
        for at, child in enumerate(children):
            if child.tag not in ("em", "strong", "s"):
                continue
            if child.nesting > 0:
                openings.append(at)
            elif openings and _is_literal(children, start := openings.pop(), at):
                for mark in (children[start], child):
                    mark.type, mark.content = "text", mark.markup


def _is_literal(children: list[Token], start: int, end: int) -> bool:
    def text(at: int) -> str:
        return children[at].content if 0 <= at < len(children) and children[at].type == "text" else ""

    before, after = text(start - 1)[-1:], text(end + 1)[:1]
    if children[start].tag == "em":
        return before.isalnum() or after.isdigit() or after == "#"
    opens_in_a_number = before.isdigit() and text(start + 1)[:1].isdigit()
    return opens_in_a_number and after.isdigit()
