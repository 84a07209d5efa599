"""The pages that sitemaps list. Parsed here, since sitemap libraries fetch for themselves, from any host."""

import gzip
import io
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence

import httpx
from lxml import etree

from chat_app.abilities.knowledge.site_import.addresses import Site, resolve
from chat_app.abilities.knowledge.site_import.client import (
    MEGABYTE,
    Client,
    Denied,
    FetchFailed,
    Gone,
    Skipped,
)

_LARGEST_SITEMAP = 50 * MEGABYTE  # The protocol's own limit.
_MOST_SITEMAPS = 200


def listed_pages(
    site: Site, client: Client, named: Sequence[str], on_failure: Callable[[httpx.URL, str], None]
) -> Iterator[httpx.URL]:
    """`named` are the sitemaps in robots.txt. The usual places are tried too."""
    usual = [site.start.copy_with(path=f"{folder}sitemap.xml", query=None) for folder in (site.folder, "/")]
    given = [site.start] if site.starts_at_sitemap else [resolve(site.start, each) for each in named]
    guessed = [] if site.starts_at_sitemap else [url for url in usual if url not in given]
    waiting, seen = deque([*given, *guessed]), set[httpx.URL]()
    while waiting:
        if (url := waiting.popleft()) is None or (url := site.on_host(url)) is None or url in seen:
            continue
        seen.add(url)
        if len(seen) > _MOST_SITEMAPS:
            on_failure(url, f"the site has more than {_MOST_SITEMAPS} sitemaps")
            return
        try:
            is_index, links = _parse(client.get(url, _LARGEST_SITEMAP, anywhere_on_host=True).body or b"")
        except (Gone, Skipped, Denied):
            continue
        except (FetchFailed, ValueError) as error:
            # Many sites answer any address with a page, so a guess that is no sitemap is no fault.
            if isinstance(error, FetchFailed) or url not in guessed:
                on_failure(url, str(error))
            continue
        urls = filter(None, (resolve(url, link) for link in links))
        if is_index:
            waiting.extend(urls)
        else:
            yield from urls


def _parse(data: bytes) -> tuple[bool, list[str]]:
    """Whether it is an index of other sitemaps, and its addresses. Raises ValueError."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_LARGEST_SITEMAP)
        if data.lstrip().startswith(b"http"):  # The text form: one address a line.
            return False, data.decode().splitlines()
        root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False))
    except (OSError, EOFError, zlib.error, etree.XMLSyntaxError):
        raise ValueError("it is not a well-formed sitemap") from None
    return etree.QName(root).localname == "sitemapindex", [
        each.text or "" for each in root.iterfind("*/{*}loc")
    ]
