"""EPUB books: their chapters in reading order. Only what is inside the book is opened."""

import posixpath
from collections.abc import Iterator
from itertools import chain
from urllib.parse import unquote

from chat_app.abilities.knowledge.blocks import Block, Heading, Metadata, Omission, Unreadable, left_out
from chat_app.abilities.knowledge.formats.html.reader import html_blocks
from chat_app.abilities.knowledge.formats.html.tree import parse, text_in
from chat_app.abilities.knowledge.formats.package import Package
from chat_app.abilities.knowledge.formats.plain import text_of


def read_epub(data: bytes) -> Iterator[Block | Metadata]:
    book = Package(data)
    root = book.xml("META-INF/container.xml").findall(".//rootfile")[0].attrib["full-path"]
    package = book.xml(root)
    items = {item.get("id"): item for item in package.iterfind("manifest/item")}
    paths = {name: _path(root, item.attrib["href"]) for name, item in items.items()}
    spine = list(dict.fromkeys(paths[each.get("idref")] for each in package.iterfind("spine/itemref")))
    inside = set(filter(book.has, paths.values()))
    locked = book.optional_xml("META-INF/encryption.xml").iter("CipherReference")  # It may only list fonts.
    if not set(spine).isdisjoint(unquote(each.get("URI", "")) for each in locked):
        raise Unreadable("knowledge.encrypted")
    yield Metadata(
        package.findtext("metadata//title", ""),
        None,
        text_in(parse(package.findtext("metadata//description", ""))),
        tuple(each.text or "" for each in package.iterfind("metadata//subject")),
    )
    titles: dict[str, str] = {}
    for name, item in items.items():
        if paths[name] in inside and (
            "nav" in item.get("properties", "").split() or paths[name].endswith(".ncx")
        ):
            titles |= _contents(book, paths[name])
    pages = [
        path for path in spine if path in inside and not path.endswith((".jpg", ".jpeg", ".png", ".gif"))
    ]
    chapters = [list(_chapter(book, path, titles.get(path, ""))) for path in pages]
    yield from chain.from_iterable(chapters)
    if len(inside.intersection(spine)) > 2 * sum(map(bool, chapters)) + 1:  # One may be the cover.
        yield Omission("knowledge.mostly_pictures")
    yield from left_out("knowledge.not_included", [path for path in spine if path not in inside])


def _chapter(book: Package, path: str, title: str) -> Iterator[Block]:
    markup = text_of(book.read(path))
    links = [each for each in parse(markup).iter("link") if each.get("rel") == "stylesheet"]
    sheets = dict.fromkeys(_path(path, each.get("href", "")) for each in links)
    blocks = list(html_blocks(markup, [text_of(book.read(each)) for each in sheets if book.has(each)]))
    # Many books set a chapter's title in a picture or a styled paragraph.
    if title and blocks and not any(isinstance(block, Heading) for block in blocks[:3]):
        yield Heading(title)
    yield from blocks


def _contents(book: Package, path: str) -> dict[str, str]:
    """The title that the table of contents gives each file, from an NCX or a navigation page."""
    page = parse(text_of(book.read(path)))
    entries = [(point.find("content"), "src", point.find("navlabel")) for point in page.iter("navpoint")]
    entries += [(link, "href", link) for menu in list(page.iter("nav"))[:1] for link in menu.iter("a")]
    return {
        _path(path, target.get(attribute, "")): text_in(label)
        for target, attribute, label in reversed(entries)
        if target is not None and label is not None
    }


def _path(beside: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(beside), unquote(address.partition("#")[0])))
