"""A model's Markdown as safe HTML: raw HTML is shown as text, and an image as a link to it."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2.utils import urlize
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine, table
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from markupsafe import Markup, escape

from chat_app.engine.turn import Turn
from chat_app.views.citations import citation_spans

# A noncharacter. It goes before a citation's digits, where it cannot change how emphasis is read.
_CITES = "\ufdd0"
_CITATION = re.compile(rf"\[\^?{_CITES}(\d+)\]|{_CITES}(\d+)")
_BEFORE_TIMES = re.compile(r"[0-9A-Za-z)]")
_AFTER_TIMES = re.compile(r"[0-9A-Za-z(]")
_REL = "noopener noreferrer"
_CJK_MARKS = "\u3000-\u303f\uff00-\uffef“”"
_CJK = re.compile(f"[\u2e80-\u9fff{_CJK_MARKS}]+")
# Of bold text. So the stars of a masked name stay: 张**，李**。
_NEVER_FIRST, _NEVER_LAST = re.compile(r"$|[\s，。、；：！？）】》」”]"), re.compile(r"$|[\s（【《「“]")
# Chinese has no spaces to set an address apart. Its characters may be in a web address, but not its marks.
_SET_APART = re.compile(rf"((?<![!-~])\(?https?://[^\s{_CJK_MARKS}]+|{_CJK.pattern})")
_MAY_BE_ADDRESS = re.compile(r"[.:@]\S")


def markdown_html(text: str, cited_in: Turn | None = None) -> Markup:
    """Links open in a new tab. With `cited_in`, citation n links to `#source-TURN-n`."""
    spans = citation_spans(text, cited_in) if cited_in else []
    text = text.replace(_CITES, "\N{REPLACEMENT CHARACTER}")
    for start, end, _ in reversed(spans):
        text = text[:start] + re.sub(r"(?=\d)", _CITES, text[start:end], count=1) + text[end:]
    html = _parser().render(text, {"turn": cited_in and cited_in.id}).replace(_CITES, "")
    # A narrow page can then scroll a table sideways, by keyboard too.
    html = html.replace("<table>", '<div class="fd-wide" tabindex="0"><table>')
    html = html.replace("</table>", "</table></div>")
    # An answer's own headings must not take over the outline of the page around it.
    return Markup(re.sub(r"<(/?)h[1-6]>", r"<\1h3>", html))


def linked_text(text: str) -> Markup:
    """Plain text, in which web and email addresses are links."""
    if not _MAY_BE_ADDRESS.search(text):  # `urlize` is slow, and a streaming answer is drawn many times.
        return escape(text)
    return Markup("".join(urlize(piece, target="_blank", rel=_REL) for piece in _SET_APART.split(text)))


@cache
def _parser() -> MarkdownIt:
    # The parser follows each unclosed bracket to `maxNesting`, and the preset's 100 is slow.
    parser = MarkdownIt("js-default", {"breaks": True, "maxNesting": 20}).disable("reference")
    parser.block.ruler.at("table", _whole_table, {"alt": ["paragraph"]})
    parser.inline.ruler.at("emphasis", _emphasis)
    parser.core.ruler.push("products", _keep_products)
    parser.core.ruler.push("attributes", _add_attributes)
    parser.add_render_rule("text", _text)
    parser.add_render_rule("image", _image)
    return parser


def _whole_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Markdown drops a row's cells past the heading's last."""
    before = len(state.tokens)
    found = table(state, start, end, silent)
    tokens, state.tokens[before:] = state.tokens[before:], []
    cells: list[str] = []
    for token in tokens:
        if token.type == "tr_open" and token.map:
            cells = escapedSplit(getLine(state, token.map[0]).strip().removeprefix("|"))
        elif token.type == "inline":
            cells = cells[1:]
        elif token.type == "tr_close":
            for cell in filter(None, map(str.strip, cells)):
                state.push("td_open", "td", 1)
                state.push("inline", "", 0).content = cell
                state.push("td_close", "td", -1)
        state.tokens.append(token)
    return found


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Markdown wants a space outside stars with punctuation inside. Chinese has none: **注意：**请."""
    start, known = state.pos, len(state.delimiters)
    found = emphasis.tokenize(state, silent)
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if found and state.src[start : state.pos] in ("**", "***") and _CJK.search(before + after):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = not _NEVER_FIRST.match(after), not _NEVER_LAST.match(before)
    return found


def _keep_products(state: StateCore) -> None:
    """2*3*4 is not 234: stars with a digit or letter on both outer sides stay as text."""
    for tokens in (block.children for block in state.tokens if block.children):
        opened = []
        for at, token in enumerate(tokens):
            if token.type in ("em_open", "strong_open"):
                opened.append(at)
            elif token.type in ("em_close", "strong_close"):
                start = opened.pop()
                before = tokens[start - 1].content if start else ""
                after = tokens[at + 1].content if at + 1 < len(tokens) else ""
                if "*" in token.markup and _BEFORE_TIMES.match(before[-1:]) and _AFTER_TIMES.match(after):
                    for place in (start, at):
                        tokens[place] = Token("text", "", 0, content=token.markup)


def _add_attributes(state: StateCore) -> None:
    for token in state.tokens:
        # Markdown counts on from the first number. That suits "1. 1. 1.", but not "2019. 2024.".
        if token.type == "list_item_open" and token.info not in ("", "1"):
            token.attrSet("value", token.info)
        in_link = False
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs |= {"target": "_blank", "rel": _REL}
            in_link = child.type == "link_open" or (in_link and child.type != "link_close")
            child.meta["in_link"] = in_link


def _image(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, _env: Any) -> str:
    """Fetching it would tell its host who is reading."""
    image = tokens[index]
    name = image.content or image.attrs["src"]
    if image.meta.get("in_link"):
        return str(escape(name))
    return str(Markup('<a href="{}" target="_blank" rel="{}">{}</a>').format(image.attrs["src"], _REL, name))


def _text(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, env: dict[str, Any]) -> str:
    text = tokens[index].content
    if tokens[index].meta.get("in_link"):
        return str(escape(text))
    pieces, kept_from = [], 0
    for cited in _CITATION.finditer(text):
        link = Markup('<a class="fd-citation" href="#source-{}-{}">{}</a>')
        pieces += [
            linked_text(text[kept_from : cited.start()]),
            link.format(env["turn"], cited[1] or cited[2], cited[0]),
        ]
        kept_from = cited.end()
    return "".join([*pieces, linked_text(text[kept_from:])])
