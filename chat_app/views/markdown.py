"""A model's Markdown as safe HTML: raw HTML and images are shown as text."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2.utils import urlize
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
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
    return Markup(re.sub(r"<(/?)h[1-6]>", r"<\1h4>", html))


def linked_text(text: str) -> Markup:
    """Plain text, in which web and email addresses are links."""
    return Markup(urlize(text, target="_blank", rel=_REL))


@cache
def _parser() -> MarkdownIt:
    # The parser follows each unclosed bracket to `maxNesting`, and the preset's 100 is slow.
    parser = MarkdownIt("js-default", {"breaks": True, "maxNesting": 20}).disable(["image", "reference"])
    parser.core.ruler.push("products", _keep_products)
    parser.core.ruler.push("attributes", _add_attributes)
    parser.add_render_rule("text", _text)
    return parser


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
