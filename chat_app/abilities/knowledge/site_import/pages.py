"""Turns what was downloaded into the file to save, and finds its links."""

import mimetypes
import re
from dataclasses import dataclass
from email.message import Message
from pathlib import PurePosixPath

import httpx
from lxml import etree, html
from w3lib.encoding import html_to_unicode

from chat_app.abilities.knowledge.readers import FORMATS
from chat_app.abilities.knowledge.site_import.addresses import resolve
from chat_app.abilities.knowledge.site_import.client import USER_AGENT, Skipped

HTML = ".html"
_ASSET_TYPES = (
    "image/",
    "video/",
    "audio/",
    "font/",
    "text/css",
    "text/javascript",
    "application/javascript",
)
_REFRESH = re.compile(r"\s*\d\s*[;,]\s*url\s*=\s*['\"]?([^'\"]+)", re.IGNORECASE)
_LONGEST_PLACEHOLDER = len("Loading, please wait...")


class NotADocument(Skipped):
    """A picture, an archive or the like, which nobody expects to be imported."""


@dataclass(frozen=True)
class Page:
    data: bytes
    """In UTF-8, with its address as the canonical link."""
    links: list[httpx.URL]
    only_redirects: bool
    noindex: bool
    has_scripts: bool
    is_placeholder: bool
    """It has no heading, and a few words at most."""


def is_asset(url: httpx.URL) -> bool:
    """Whether the address alone shows that it is not worth a request."""
    return (mimetypes.guess_type(PurePosixPath(url.path).name)[0] or "").startswith(_ASSET_TYPES)


def is_document(url: httpx.URL) -> bool:
    """Whether the address names a readable file that is not a web page."""
    suffix = PurePosixPath(url.path).suffix.lower()
    return suffix in FORMATS and FORMATS[suffix] != FORMATS[HTML]


def suffix_for(url: httpx.URL, headers: httpx.Headers) -> str:
    """The extension of the format that the server sent. Raises NotADocument."""
    message = Message()
    message["content-type"] = headers.get("content-type", "application/octet-stream")
    message["content-disposition"] = headers.get("content-disposition", "")
    kind = message.get_content_type()
    if kind in ("text/html", "application/xhtml+xml"):
        return HTML
    named = [PurePosixPath(name).suffix.lower() for name in (message.get_filename(""), url.path)]
    for suffix in (*named, mimetypes.guess_extension(kind)):
        # On a website, JSON is a script's data.
        if suffix in FORMATS and suffix != ".json":
            return HTML if suffix == ".htm" else suffix
    raise NotADocument(f"it is not a document ({kind})")


def document_bytes(suffix: str, headers: httpx.Headers, body: bytes) -> bytes:
    """A text's encoding may be named only in a header, which the file would lose."""
    kind = headers.get("content-type", "")
    if FORMATS[suffix].is_text and kind.startswith("text/") and "charset=" in kind.lower():
        return _text(headers, body).encode("utf-8-sig")
    return body


def read_page(url: httpx.URL, headers: httpx.Headers, body: bytes) -> Page:
    parser = html.HTMLParser(encoding="utf-8", remove_pis=True, huge_tree=True)
    root = etree.fromstring(_text(headers, body).encode(), parser)
    if root is None:
        raise Skipped("it is empty")
    base = resolve(url, root.xpath("string(//base/@href)")) or url
    refresh = [found[1] for each in _meta(root, "http-equiv", "refresh") if (found := _REFRESH.match(each))]
    links = [*refresh, *root.xpath("//a/@href | //area/@href | //frame/@src | //iframe/@src")]
    robots = [*_meta(root, "name", "robots"), *_meta(root, "name", USER_AGENT), *_robots_headers(headers)]
    rules = {rule.strip() for each in robots for rule in each.lower().split(",")}
    has_scripts = root.find(".//script") is not None
    # Scripts are most of a page's bytes, and hold tokens that change with each request.
    for script in root.xpath("//script[not(@type='application/ld+json')]"):
        script.clear(keep_tail=True)
    shown = root.xpath("//body//text()[not(ancestor::noscript|ancestor::style|ancestor::script)]")
    is_short = len(" ".join("".join(shown).split())) <= _LONGEST_PLACEHOLDER
    _label(root, url)
    return Page(
        data=html.tostring(root, encoding="utf-8", doctype="<!DOCTYPE html>"),
        links=[]
        if rules & {"nofollow", "none"}
        else [each for link in links if (each := resolve(base, link))],
        only_redirects=bool(refresh),
        noindex=bool(rules & {"noindex", "none"}),
        has_scripts=has_scripts,
        is_placeholder=is_short and not root.xpath("//h1 | //h2"),
    )


def _text(headers: httpx.Headers, body: bytes) -> str:
    return html_to_unicode(headers.get("content-type"), body)[1]


def _robots_headers(headers: httpx.Headers) -> list[str]:
    """Without those that are addressed to a crawler by name."""
    return [each for each in headers.get_list("x-robots-tag") if ":" not in each.partition(",")[0]]


def _meta(root: html.HtmlElement, attribute: str, value: str) -> list[str]:
    return [
        each.get("content", "")
        for each in root.xpath("//meta[not(ancestor::noscript)]")
        if each.get(attribute, "").lower() == value
    ]


def _label(root: html.HtmlElement, url: httpx.URL) -> None:
    """Replaces the page's own canonical link, since many sites point every page at their home."""
    for each in list(root.iter("meta", "link")):
        names_encoding = "charset" in each.attrib or each.get("http-equiv", "").lower() == "content-type"
        if names_encoding or "canonical" in each.get("rel", "").lower():
            each.drop_tree()
    if (head := root.find("head")) is None:
        root.insert(0, head := html.Element("head"))
    head[:0] = [html.Element("meta", charset="utf-8"), html.Element("link", rel="canonical", href=str(url))]
