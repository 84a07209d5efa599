"""Which addresses belong to the site being imported, and the file name for each."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote

import httpx

_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".php", ".asp", ".aspx", ".jsp")
_SITEMAP_SUFFIXES = (".xml", ".xml.gz")
_TRACKING = re.compile(rb"(utm_\w+|gclid|fbclid|msclkid)=")
_ESCAPE = re.compile(rb"%[0-9a-fA-F]{2}")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_NAME_BYTES = 80
_MOST_FOLDERS = 6


class ImportFailed(Exception):
    """The import cannot go on. The text gives the cause and the fix."""


@dataclass
class Site:
    start: httpx.URL
    folder: str
    """The path that pages must be under, with its closing slash."""

    @classmethod
    def at(cls, address: str) -> "Site":
        url = resolve(httpx.URL(), address if "://" in address else f"https://{address}")
        if url is None:
            raise ImportFailed(f'"{address}" is not a web address. Give one like https://shop.example/help.')
        if url.userinfo:
            raise ImportFailed("The address holds a user name or password. Only public pages are imported.")
        names_file = url.path.lower().endswith(_PAGE_SUFFIXES + _SITEMAP_SUFFIXES)
        path = url.path.rpartition("/")[0] if names_file else url.path
        return cls(url, f"{path.rstrip('/')}/")

    @property
    def starts_at_sitemap(self) -> bool:
        return self.start.path.lower().endswith(_SITEMAP_SUFFIXES)

    def on_host(self, url: httpx.URL) -> httpx.URL | None:
        """The address with the site's own scheme, or None if it is on another host or port."""
        if (url.host, url.port) != (self.start.host, self.start.port):
            return None
        return self.start.copy_with(raw_path=url.raw_path)

    def holds(self, url: httpx.URL) -> bool:
        # A server may read an escaped ".." as a step out of the folder.
        climbs = ".." in re.split(r"[/\\]", url.path)
        return self.on_host(url) is not None and f"{url.path}/".startswith(self.folder) and not climbs


def resolve(base: httpx.URL, link: str) -> httpx.URL | None:
    """A link as a web address in one spelling, without its fragment and tracking parameters."""
    try:
        url = base.join(re.sub(r"[\t\r\n]", "", link.strip()))
        if url.scheme not in ("http", "https") or not url.host:
            return None
        path, _, query = _ESCAPE.sub(lambda found: found[0].upper(), url.raw_path).partition(b"?")
        query = b"&".join(part for part in query.split(b"&") if part and not _TRACKING.match(part))
        return url.copy_with(raw_path=path + b"?" + query if query else path, fragment=None)
    except (httpx.InvalidURL, ValueError):
        return None


def file_name(url: httpx.URL, suffix: str) -> PurePosixPath:
    """A relative path that is safe on any system. Two addresses may get the same one."""
    *folders, last = url.path.split("/")
    if last.lower().endswith((*_PAGE_SUFFIXES, suffix)):
        last = last.rpartition(".")[0]
    stem = _safe(f"{last or 'index'} {unquote(url.query.decode())}")
    host = ".".join(map(_safe, url.host.split(".")))
    return PurePosixPath(host, *[_safe(each) for each in folders if each][:_MOST_FOLDERS], stem + suffix)


def _safe(text: str) -> str:
    """Letters, digits and hyphens only. With no dot, a folder never takes a file's name."""
    kept = (char if unicodedata.category(char)[0] in "LMN" else " " for char in text)
    name = unicodedata.normalize("NFC", "-".join("".join(kept).split()))
    name = name.encode()[:_NAME_BYTES].decode(errors="ignore") or "page"
    return f"{name}_" if _WINDOWS_DEVICE.fullmatch(name) else name
