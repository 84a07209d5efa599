"""Markdown and MDX, by way of HTML."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from chat_app.abilities.knowledge.blocks import Block, Metadata, left_out
from chat_app.abilities.knowledge.formats.html.reader import html_blocks
from chat_app.abilities.knowledge.formats.markdown.components import (
    ADMONITIONS,
    component,
    components_plugin,
    page_of,
)
from chat_app.abilities.knowledge.formats.markdown.front_matter import split_front_matter
from chat_app.abilities.knowledge.formats.markdown.tags import tags_plugin
from chat_app.abilities.knowledge.formats.plain import text_of

_IMPORTS_A_COMPONENT = re.compile(r"""^import (?:[A-Z]\w*|\{[\w ,]+\}) from ["']""", re.MULTILINE)
_FENCED_CODE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL)
_COMPUTED_ADDRESS = re.compile(r"(?<=\]\()\{[{%][^()\n]{0,300}(?=\))")
_OTHER_ALERT = re.compile(r"(<blockquote>\n<p>)\[!([A-Za-z]+)\][+-]?")


def read_markdown(data: bytes) -> Iterator[Block | Metadata]:
    text = text_of(data)
    # Docusaurus reads its .md files as MDX.
    return _read(text, is_mdx=bool(_IMPORTS_A_COMPONENT.search(_FENCED_CODE.sub("", text))))


def read_mdx(data: bytes) -> Iterator[Block | Metadata]:
    return _read(text_of(data), is_mdx=True)


def _read(text: str, *, is_mdx: bool) -> Iterator[Block | Metadata]:
    about, omissions, text = split_front_matter(text)
    yield about
    yield from omissions
    page = page_of(text, is_mdx=is_mdx)
    markup = _parser(is_mdx).render(_COMPUTED_ADDRESS.sub("#", text), {"page": page})
    markup = _OTHER_ALERT.sub(lambda alert: f"{alert[1]}{alert[2].capitalize()}:", markup)
    yield from html_blocks(markup, link=about.link)
    yield from left_out("knowledge.not_included", page.left_out)


@cache
def _parser(is_mdx: bool) -> MarkdownIt:
    options = {"alerts": True, "tasklists": True, "maxNesting": 100}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=False)
    parser.use(deflist_plugin).use(tags_plugin).use(components_plugin)
    for name, rule in _RENDERED.items():
        parser.add_render_rule(name, rule)
    return parser.disable("code") if is_mdx else parser


def _fence(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: dict[str, Any]) -> str:
    """MyST writes an admonition as a fence: ```{note}."""
    found = re.fullmatch(r"\{(\w+)\}(.*)", tokens[at].info.strip())
    if not found or found[1] not in (*ADMONITIONS, "admonition"):
        return f"<pre>{escape(tokens[at].content)}</pre>"
    inner = _parser(False).render(tokens[at].content, {"page": env["page"]})
    return f"<div>{component(found[1], {'title': found[2].strip()})}{inner}</div>"


def _note_mark(renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    label = escape(tokens[at].meta["label"])
    return f'<a role="doc-noteref" href="#note-{label}">{label}</a>'


def _note(renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    label = escape(tokens[at].meta["label"])
    return f'<dl id="note-{label}"><dt class="label">{label}</dt><dd>'


_RENDERED: dict[str, Any] = {
    "component": lambda renderer, tokens, at, *_: tokens[at].content,
    "fence": _fence,
    "footnote_ref": _note_mark,
    "footnote_reference_open": _note,
    "footnote_reference_close": lambda *_: "</dd></dl>",
}
