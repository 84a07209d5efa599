"""What site generators add to Markdown: MDX components, shortcodes, admonitions, tabs and attributes.

Nothing is run. Each becomes the plain HTML that a reader would have seen, as far as the file itself says.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from html import escape, unescape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from chat_app.abilities.knowledge.formats.html.folds import LABEL
from chat_app.abilities.knowledge.formats.html.tree import BLOCKS, TAGS
from chat_app.abilities.knowledge.formats.markdown.tags import ONLY_MENTIONED

ADMONITIONS = {
    "note",
    "tip",
    "info",
    "important",
    "warning",
    "caution",
    "danger",
    "hint",
    "attention",
    "error",
}
MODULE_CODE = re.compile(r"""import (?:.* from )?["']|import \{|export (?:const|default|function|let|\{)""")
_CALLOUTS = {*ADMONITIONS, "aside", "callout", "admonition", "alert", "notice", "success", "check"}
_LABELS = ("title", "label", "question", "summary", "header", "heading", "name", "tabname", "value", "0")
_LOOKS = re.compile(
    r"class\w*|style|id|key|src\w*|href|to|url|link|icon\w*|\w*(?:width|height|size|color|colour|variant)"
    r"|align|alt|img|image|cols|type|lang\w*|slot|target|file|path|\w+id|\w+key"
)
_INCLUDES = {"include", "include_relative", "include_cached", "render", "partial", "readfile", "snippet"}
_TEXTS = {"title", "text", "label", "caption", "description"}
_PICTURE_OR_SETTING = re.compile(
    "icon|image|img|figure|video|youtube|spacer|divider|toc|assign", re.IGNORECASE
)
_LOGIC = {"if", "elsif", "elif", "else", "unless", "for", "case", "when", "ifversion"}

_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\})*+\}"
_VALUE = rf""""[^"]*+"|'[^']*+'|{_BRACES}"""
_JSX = re.compile(
    rf"<(/?)([A-Za-z][\w.]*+|(?=>))((?:\s++(?:[\w:-]++(?:=(?:{_VALUE}))?|{_BRACES}))*+)\s*+(/?)>"
)
_SHORTCODE = re.compile(
    r"\{(?:\{[<%]|%-?)\s*(/|end(?=\w))?\s*([\w/.-]+)([^{}]{0,2000}?)(/?)\s*(?:[>%]\}|-?%)\}"
)
_ARGUMENT = re.compile(rf"(?:([\w:-]+)=)?({_VALUE}|[^\s=]+)")
_LITERAL = re.compile(r"""\{\s*(?:"([^"]*)"|'([^']*)'|`([^`$]*)`|(-?[\d.]+))\s*\}""")
_COMMENT = re.compile(r"\{\s*/\*|\{%-?\s*comment\s*-?%\}")
_COMMENT_END = re.compile(r"\*/\s*\}|\{%-?\s*endcomment\s*-?%\}")
_ATTRIBUTE = r"""(?:[#.][\w:-]+|[\w-]+=(?:"[^"\n]*"|'[^'\n]*'|[^\s{}]+))"""
_ATTRIBUTES = re.compile(rf"\{{(:?) *+(?:toc|(?:{_ATTRIBUTE}[ ,]*+)++)\}}")
_COLONS = re.compile(r":{3,}\s*(?:\{?\.?([\w-]+)\}?(?:\[(.*)\])?(.*))?")
_INDENTED = re.compile(r"""(!!!|\?\?\?\+?|===[+!]?) +([\w-]*)[\w -]*?(?:"(.*)")?""")


@dataclass
class Page:
    """What the rules know, and find out, about one file."""

    is_mdx: bool
    closed: set[str]
    """The names of the components and shortcodes that have an end."""
    constants: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    open_colons: int = 0


def page_of(text: str, *, is_mdx: bool) -> Page:
    closed = re.findall(r"(?:</|\{[{%][<%-]?\s*(?:/|end)\s*)([\w/.-]+)", text)
    return Page(is_mdx, set(closed))


def components_plugin(markdown: MarkdownIt) -> None:
    interrupts = {"alt": ["paragraph", "reference", "blockquote", "list"]}
    for rule in (_module_code, _comment_block, _tag_line, _colon_line, _indented_block):
        markdown.block.ruler.before("table", rule.__name__, rule, interrupts)  # type: ignore[arg-type]
    markdown.inline.ruler.before("autolink", "components", _inline)


def component(name: str, arguments: dict[str, str]) -> str:
    """The opening tag of a component that has content."""
    name = name.lower()
    label = next((arguments[each] for each in _LABELS if arguments.get(each)), "")
    if name in _CALLOUTS:
        kind = arguments.get("type") or arguments.get("style") or name
        title = label or (kind if kind in ADMONITIONS else "note").capitalize()
        return f'<{_tag(name)}><p class="admonition-title">{escape(title)}</p>'
    if name in ("comment", "todo"):
        return f"<{_tag(name)} hidden>"
    if name in ("sup", "sub", "del", "strike"):
        return f"<{name}>"
    if re.search("tab(?!le|s)|accordion|detail|expand|collaps|step|card|faq|question|dropdown|toggle", name):
        rest = _shown({key: value for key, value in arguments.items() if key not in _LABELS})
        return f'<{_tag(name)} {LABEL}="{escape(label)}">{rest} '
    shown = _shown({key: value for key, value in arguments.items() if not key.isdigit()})
    return f"<{_tag(name)}>" + (shown and f"{shown}: ")


def _tag(name: str) -> str:
    name = name.lower()
    return name if name in ("sup", "sub", "del", "strike") else "x-" + re.sub(r"\W", "-", name)


def _shown(arguments: dict[str, str]) -> str:
    return escape(", ".join(value for key, value in arguments.items() if value and not _LOOKS.fullmatch(key)))


def _arguments(source: str, *, by_position: bool) -> dict[str, str]:
    """Those that are written out. One that only code could work out is empty."""
    found: dict[str, str] = {}
    for key, value in _ARGUMENT.findall(source):
        if value.startswith("{"):
            value = _literal(value) or ""
        if key or by_position:
            found[key.lower() or str(len(found))] = unescape(
                value[1:-1] if value[:1] in ("'", '"') else value
            )
    return found


def _literal(expression: str) -> str | None:
    found = _LITERAL.fullmatch(expression)
    return "".join(found.groups("")) if found else None


def _match_tag(page: Page, source: str, at: int) -> re.Match[str] | None:
    """A component's or a shortcode's tag. <Order number> is neither, since nothing closes it."""
    if tag := _SHORTCODE.match(source, at):
        return None if tag[2] in _LOGIC else tag
    if not (tag := _JSX.match(source, at)):
        return None
    if _is_html(tag[2]):
        is_element = tag[2] not in ONLY_MENTIONED and (tag[2] in page.closed or tag[4])
        return tag if page.is_mdx and is_element else None
    is_component = tag[2][:1].isupper() and (tag[4] or tag[2] in page.closed)
    return tag if is_component or (page.is_mdx and not tag[2]) else None


def _is_html(name: str) -> bool:
    return name in TAGS or (name.isupper() and name.lower() in TAGS)


def _as_html(page: Page, tag: re.Match[str]) -> str:
    closing, name, source, is_empty = tag.groups()
    is_jsx = tag.re is _JSX
    arguments = _arguments(source, by_position=not is_jsx)
    if is_jsx and _is_html(name):
        return tag[0] if closing else f"<{name} {_html_attributes(source)}{is_empty}>"
    if closing:
        return f"</{_tag(name)}>"
    if not name or (not is_empty and name in page.closed):
        return component(name, arguments)
    return _stand_in(page, name, arguments, is_jsx=is_jsx, has_data=bool(re.search(r"=\{\s*\[", source)))


def _stand_in(page: Page, name: str, arguments: dict[str, str], *, is_jsx: bool, has_data: bool) -> str:
    """For a component with no content: the text that it is given, or a gap where only its code knows."""
    # A shortcode's arguments mostly name something: {{< param phone >}} does not show "phone".
    shown = _shown({key: value for key, value in arguments.items() if is_jsx or key in _TEXTS})
    if not (name.lower() in _INCLUDES or has_data) and (shown or _PICTURE_OR_SETTING.search(name)):
        return f" {shown} " if shown else ""
    page.left_out.append(
        arguments.get("file") or arguments.get("0", name) if name.lower() in _INCLUDES else name
    )
    return '<img alt="…">'


def _html_attributes(source: str) -> str:
    """JSX's className="a" style={{textDecoration: 'none'}} colSpan={2}, as HTML writes them."""
    written = []
    for key, value in _ARGUMENT.findall(source):
        if key == "style" and value.startswith("{"):
            value = re.sub("[A-Z]", r"-\g<0>", re.sub("[{}'\"]", "", value).replace(",", ";"))
        elif value.startswith("{"):
            value = _literal(value) or ""
        name = "class" if key == "className" else key
        written.append(f'{name}="{escape(unescape(value.strip(chr(34) + chr(39))))}"' if key else value)
    return " ".join(written)


def _comment_end(source: str, at: int) -> int | None:
    if not (start := _COMMENT.match(source, at)):
        return None
    following = _COMMENT.search(source, start.end())
    end = _COMMENT_END.search(source, start.end(), following.start() if following else len(source))
    return end.end() if end else None


def _inline(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "<{":
        return False
    page: Page = state.env["page"]
    source, at = state.src, state.pos
    if end := _comment_end(source, at):
        html = ""
    elif tag := _match_tag(page, source, at):
        end, html = tag.end(), "" if silent else _as_html(page, tag)
    elif (attributes := _ATTRIBUTES.match(source, at)) and _are_attributes(attributes):
        end, html = attributes.end(), ""
    elif page.is_mdx and (code := re.compile(r"\{([^{}\n]*)\}").match(source, at)):
        if (value := page.constants.get(code[1].strip(), _literal(code[0]))) is None:
            return False
        end, html = code.end(), escape(value)
    else:
        return False
    if end > state.posMax:
        return False
    if not silent:
        state.push("component", "", 0).content = html
    state.pos = end
    return True


def _are_attributes(found: re.Match[str]) -> bool:
    """They follow a link or the like, or end a line. "Order {#123} is late" has none."""
    source = found.string
    follows_markup = source[found.start() - 1 : found.start()] in tuple(")]`*_>")
    ends_line = source[found.end() : found.end() + 1] in ("", "\n")
    return bool(found[1]) or follows_markup or (ends_line and found[0][1:].lstrip()[0] in "#.")


def _line(state: StateBlock, line: int) -> str:
    """Empty for a line of indented code."""
    start = state.bMarks[line] + state.tShift[line]
    return "" if state.is_code_block(line) else state.src[start : state.eMarks[line]].rstrip()


def _line_holding(state: StateBlock, line: int, position: int) -> int:
    return bisect_left(state.eMarks, position, line)


def _module_code(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """MDX's imports and exports, up to the first blank line outside their brackets."""
    page: Page = state.env["page"]
    if silent or not page.is_mdx or state.level or not MODULE_CODE.match(_line(state, line)):
        return False
    depth = 0
    while line < end and (depth > 0 or not state.isEmpty(line)):
        text = _line(state, line)
        if (constant := re.fullmatch(r"export const (\w+) = (.*?);?", text)) and (
            value := _literal(f"{{{constant[2]}}}")
        ):
            page.constants[constant[1]] = value
        code = re.sub(r""""[^"]*"|'[^']*'""", "", text)
        depth += sum(map(code.count, "{[(")) - sum(map(code.count, "}])"))
        if depth > 0 and re.match("#+ ", text):  # A bracket in a comment must not swallow the page.
            break
        line += 1
    state.line = line
    return True


def _comment_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A comment may span paragraphs."""
    start = state.bMarks[line] + state.tShift[line]
    if not _line(state, line).startswith("{") or not (stop := _comment_end(state.src, start)):
        return False
    last = _line_holding(state, line, stop)
    if last >= end or state.src[stop : state.eMarks[last]].strip():
        return False
    if not silent:
        state.line = last + 1
    return True


def _tag_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A line that starts and ends with a tag is no paragraph, and what follows it is Markdown again."""
    start = state.bMarks[line] + state.tShift[line]
    if not _line(state, line).startswith(("<", "{")) or not (
        tag := _match_tag(state.env["page"], state.src, start)
    ):
        return False
    last = _line_holding(state, line, tag.end())
    rest = state.src[tag.end() : state.eMarks[last]].strip()
    if last >= end or (rest and not rest.endswith((">", "}}", "%}"))):
        return False
    # Within a paragraph, <Kbd>Esc</Kbd> may happen to have a line to itself.
    if silent:
        return tag[2] in BLOCKS or not (rest or tag[4])
    if tag[2] == "pre":
        return False
    token = state.push("inline", "", 0)
    token.content, token.children = state.src[start : state.eMarks[last]], []
    state.push("component", "", 0).content = (
        "<div></div>" if tag[2] not in ("table", "thead", "tbody", "tr", "td", "th") else ""
    )
    state.line = last + 1
    return True


def _colon_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """:::tip[Title] opens a block, and ::: ends it."""
    page: Page = state.env["page"]
    found = _COLONS.fullmatch(_line(state, line))
    if not found or not (found[1] or page.open_colons):
        return False
    if silent:
        return True
    page.open_colons += 1 if found[1] else -1
    if found[1]:
        braced = re.search(r"\{(.*)\}\s*$", found[3])
        title = (found[2] or re.sub(r"\{.*\}\s*$", "", found[3])).strip(" :}")
        arguments = _arguments(braced[1] if braced else "", by_position=False) | {
            "0": re.sub("[`*]", "", title)
        }
        name = found[1].removeprefix("callout-")
        html = "<div>" + component(
            name if not title or re.search("tab|detail|dropdown", name) else "note", arguments
        )
    state.push("component", "", 0).content = html if found[1] else "</div>"
    state.line = line + 1
    return True


def _indented_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """MkDocs' !!! note "Title", ??? question "Title" and === "Tab", with the lines indented under them."""
    found = _INDENTED.fullmatch(_line(state, line)[:300])
    if not found or not (found[2] or found[3]):
        return False
    indent, last = state.sCount[line] + 4, line + 1
    while last < end and (state.isEmpty(last) or state.sCount[last] >= indent):
        last += 1
    if all(map(state.isEmpty, range(line + 1, last))):
        return False
    if silent:
        return True
    title = re.sub("[`*]", "", found[3] or found[2].capitalize())
    state.push("component", "", 1).content = "<div>" + component(
        "note" if found[1] == "!!!" else "tab", {"title": title}
    )
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, last
    state.md.block.tokenize(state, line + 1, last)
    state.blkIndent, state.lineMax = outer
    state.push("component", "", -1).content = "</div>"
    state.line = last
    return True
