"""reStructuredText, by way of docutils' HTML. Sphinx's own roles and directives are read as their text."""

import re
from collections.abc import Iterator
from html import escape
from textwrap import dedent

from docutils import core, nodes

from chat_app.abilities.knowledge.blocks import Block, Metadata, left_out
from chat_app.abilities.knowledge.formats.html.folds import LABEL
from chat_app.abilities.knowledge.formats.html.reader import html_blocks
from chat_app.abilities.knowledge.formats.plain import text_of

_SETTINGS = {
    # A document reads no other file or address, and no docutils.conf turns that back on.
    "file_insertion_enabled": False,
    "_disable_config": True,
    "stylesheet_path": [],
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "syntax_highlight": "none",
    "math_output": "latex",
    "output_encoding": "unicode",
}
_DIRECTIVE = re.compile(r"\.\. +([\w:+.-]+?) ?::(.*)((?:\n +:[\w-]+:(?: .*)?$)*)((?s:.*))", re.MULTILINE)
_ROLE = re.compile(r":([\w:+.-]+):`[~!]?(.+?)(?:\s*(?<=\s)<[^<>]*>)?`", re.DOTALL)
_NOT_SHOWN = {"toctree", "index", "highlight", "currentmodule", "module", "todo", "tabularcolumns", "image"}
_CODE = {"code", "code-block", "sourcecode", "doctest", "prompt", "math"}
_FOLDS = {"tab", "tab-item", "group-tab", "dropdown", "collapse", "card", "grid-item-card"}
_LEAD_INS = {"versionadded": "Added in", "versionchanged": "Changed in", "deprecated": "Deprecated since"}


def read_rst(data: bytes) -> Iterator[Block | Metadata]:
    missing: list[str] = []
    tree = _parse(text_of(data), missing)
    said = {each.get("name"): each["content"] for each in tree.findall(nodes.meta)}
    yield Metadata(
        tree.get("title", ""), None, said.get("description", ""), tuple(said.get("keywords", "").split(","))
    )
    yield from html_blocks(core.publish_from_doctree(tree, writer="html5", settings_overrides=_SETTINGS))
    yield from left_out("knowledge.not_included", missing)


def _parse(text: str, missing: list[str]) -> nodes.document:
    longest = max(10_000, *map(len, text.expandtabs().split("\n")))
    # At this level its messages, which hold what it could not read, stay in the tree.
    settings = _SETTINGS | {"line_length_limit": longest, "report_level": 2, "warning_stream": False}
    tree: nodes.document = core.publish_doctree(text, settings_overrides=settings)
    tree.transform_messages.clear()
    for image in list(tree.findall(nodes.image)):  # The writer would open it.
        image.parent.replace(
            image, nodes.Text(image.get("alt", "") if isinstance(image.parent, nodes.TextElement) else "")
        )
    for mark in list(tree.findall(nodes.problematic)):
        role = _ROLE.fullmatch(source := mark.astext())
        words = (
            re.sub(r"`(.+)`_+", r"\1", source)
            if not role
            else ""
            if role[1] in ("strike", "del")
            else role[2]
        )
        mark.parent.replace(mark, nodes.Text(words))
    for message in list(tree.findall(nodes.system_message)):
        sources = [each.astext() for each in message.findall(nodes.literal_block)]
        is_repeated = message["level"] < 3 and not any(map(_DIRECTIVE.match, sources))
        message.parent.replace(
            message, [] if is_repeated else [node for each in sources for node in _unread(each, missing)]
        )
    return tree


def _unread(source: str, missing: list[str]) -> list[nodes.Node]:
    """What stands for a directive that docutils does not know, or for text that it could not parse."""
    if not (found := _DIRECTIVE.match(source)):
        return [nodes.literal_block(text=source)]
    name, argument, options, body = found[1].lower(), found[2].strip(), found[3], dedent(found[4]).strip("\n")
    if name in _NOT_SHOWN:
        return []
    if name.endswith("include") or name.startswith("auto") or re.search(":(?:file|url):", options):
        missing.append(argument or name)
        return []
    if name in _CODE:
        return [nodes.literal_block(text=body)]
    content = list(_parse(body, missing).children)
    if name in _FOLDS:
        opening = f'<div {LABEL}="{escape(argument)}">'
        return [nodes.raw(text=opening, format="html"), *content, nodes.raw(text="</div>", format="html")]
    if argument and name not in ("only", "ifconfig", "grid"):
        lead_in = f"{_LEAD_INS[name]} {argument}" if name in _LEAD_INS else argument
        return [*_parse(lead_in, missing).children, *content]
    return content
