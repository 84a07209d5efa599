"""Walks a site, and brings a base's copy of it up to date."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import httpx
from filelock import FileLock, Timeout

from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.readers import read_document
from chat_app.abilities.knowledge.site_import import pages
from chat_app.abilities.knowledge.site_import.addresses import ImportFailed, Site, resolve
from chat_app.abilities.knowledge.site_import.client import (
    MEGABYTE,
    USER_AGENT,
    Client,
    Denied,
    FetchFailed,
    Gone,
    MovedAway,
    Reply,
    Skipped,
)
from chat_app.abilities.knowledge.site_import.copies import Copies, sha256
from chat_app.abilities.knowledge.site_import.record import Entry
from chat_app.abilities.knowledge.site_import.sitemaps import listed_pages
from chat_app.models.certificates import ssl_context
from chat_app.models.wire.connections import proxy_for

_NEEDS_JAVASCRIPT = "it has no text until JavaScript runs, and the import runs none"
_SAME_NOTICE = "several pages now say the same, as when a site is down, so their copies were kept"
_ALIKE_IN_AN_OUTAGE = 2
_MOST_FAILURES_IN_A_ROW = 10
_REQUESTS_PER_PAGE = 5
"""Bounds a site that makes up endless addresses for the same few pages."""


@dataclass(frozen=True)
class Limits:
    pages: int
    file_megabytes: float
    total_megabytes: float


@dataclass
class Report:
    """Each list holds addresses, and each dictionary the reason for each."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    stopped: str = ""
    """Why the walk ended early, and what to do."""

    @property
    def pages(self) -> int:
        return len(self.added) + len(self.updated) + len(self.unchanged)

    @property
    def is_whole(self) -> bool:
        return not self.failed and not self.stopped


def import_site(address: str, folder: Path, limits: Limits, progress: Callable[[int, int], None]) -> Report:
    """Raises ImportFailed if nothing can be imported. `progress` gets addresses done, and known so far."""
    site = Site.at(address)
    lock = Path(tempfile.gettempdir(), f"frontdesk-import-{sha256(bytes(folder.resolve()))[:16]}.lock")
    try:
        with (
            FileLock(lock, timeout=0),
            httpx.Client(
                headers={"user-agent": USER_AGENT},
                verify=ssl_context(),
                proxy=proxy_for(site.start),
                trust_env=False,
            ) as http,
        ):
            copies = Copies(folder)
            try:
                return _Import(site, Client(site, http), copies, limits).run(progress)
            finally:
                copies.compact_record()
    except Timeout:
        raise ImportFailed(f"Another import into {folder} is running. Wait until it ends.") from None


class _Import:
    def __init__(self, site: Site, client: Client, copies: Copies, limits: Limits) -> None:
        self._site, self._client, self._copies, self._limits = site, client, copies, limits
        self._report = Report()
        self._waiting: deque[httpx.URL] = deque()
        self._waiting_with_query: deque[httpx.URL] = deque()
        """These come last: most are a sorted or filtered view of another page."""
        self._queued: set[httpx.URL] = set()
        self._fetched: set[httpx.URL] = set()
        self._first_with_content: dict[str, httpx.URL] = {}
        self._gone: list[Entry] = []
        self._rewritten: dict[str, list[tuple[httpx.URL, bytes, httpx.Headers]]] = {}
        """By what they now say, the pages whose text has changed. They are saved after the walk."""
        self._failures_in_a_row = 0

    def run(self, progress: Callable[[int, int], None]) -> Report:
        site, report = self._site, self._report
        progress(0, 1)
        listed = list(listed_pages(site, self._client, self._client.read_robots(), self._fail))
        if site.starts_at_sitemap and not listed:
            raise ImportFailed(self._why_nothing())
        if site.starts_at_sitemap and not any(map(site.holds, listed)):
            site.folder = "/"  # Sitemaps are often kept in a folder of their own.
        # Earlier pages are all asked for again: one that is merely unlisted now is not gone.
        self._queue(filter(None, (resolve(site.start, entry.url) for entry in self._copies.entries())))
        self._queue(listed if site.starts_at_sitemap else [site.start, *listed])
        done = 0
        while waiting := self._waiting or self._waiting_with_query:
            if (url := waiting.popleft()) not in self._fetched:
                report.stopped = self._reason_to_stop(done)
                if report.stopped:
                    break
                self._visit(url)
            progress(done := done + 1, len(self._queued))
        self._save_rewritten()
        if not report.pages:
            raise ImportFailed(self._why_nothing())
        if report.is_whole:
            self._remove_gone()
        return report

    def _queue(self, urls: Iterable[httpx.URL]) -> None:
        for each in urls:
            url = self._site.on_host(each)
            if url and url not in self._queued and self._site.holds(url) and not pages.is_asset(url):
                self._queued.add(url)
                (self._waiting_with_query if url.query else self._waiting).append(url)

    def _reason_to_stop(self, done: int) -> str:
        limits = self._limits
        if self._report.pages >= limits.pages or done >= _REQUESTS_PER_PAGE * limits.pages:
            return f"Stopped at the limit of {limits.pages} pages. Raise --max-pages for the rest."
        if self._client.downloaded >= limits.total_megabytes * MEGABYTE:
            return (
                f"Stopped at the limit of {limits.total_megabytes:g} MB. Raise --max-total-mb for the rest."
            )
        if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            return f"Stopped after {_MOST_FAILURES_IN_A_ROW} failures in a row. Try again later."
        return ""

    def _visit(self, url: httpx.URL) -> None:
        entry = self._copies.entry(url)
        try:
            reply = self._fetch(url, entry)
            self._failures_in_a_row = 0
            if reply.url != url and entry and reply.moved_for_good and self._copies.entry(reply.url) != entry:
                self._gone.append(entry)
            if reply.url not in self._fetched:
                self._fetched.add(url := reply.url)
                self._save(reply)
        except (Gone, Skipped) as why:
            if entry and (isinstance(why, Gone) or (isinstance(why, MovedAway) and why.for_good)):
                self._gone.append(entry)
            if not isinstance(why, pages.NotADocument) or url == self._site.start:
                self._report.skipped[str(url)] = str(why)
        except FetchFailed as why:
            if isinstance(why, Denied) and not entry:  # A link to a page for members only.
                self._report.skipped[str(url)] = str(why)
            else:
                self._fail(url, str(why))

    def _fail(self, url: httpx.URL, why: str) -> None:
        self._report.failed[str(url)] = why
        self._failures_in_a_row += 1

    def _fetch(self, url: httpx.URL, entry: Entry | None) -> Reply:
        conditions = {}
        if entry and entry.url == str(url) and self._copies.read(entry) is not None:
            # An ETag is exact, where a date misses a second change within one second.
            conditions = (
                {"if-none-match": entry.etag} if entry.etag else {"if-modified-since": entry.last_modified}
            )
        return self._client.get(
            url,
            int(self._limits.file_megabytes * MEGABYTE),
            headers={name: value for name, value in conditions.items() if value and value.isascii()},
            check=pages.suffix_for,
        )

    def _save(self, reply: Reply) -> None:
        url, entry = reply.url, self._copies.entry(reply.url)
        old = self._copies.read(entry) if entry else None
        if reply.body is not None:
            suffix, body = pages.suffix_for(url, reply.headers), reply.body
        elif entry and old is not None:
            suffix, body = PurePosixPath(entry.file).suffix, old
            reply = replace(reply, headers=httpx.Headers())
        else:
            raise FetchFailed("the site answered 304 Not Modified, though there is no copy")
        if suffix == pages.HTML:
            data, content = self._read_page(reply, body)
        else:
            data = pages.document_bytes(suffix, reply.headers, body)
            content = sha256(data)
        if (first := self._first_with_content.setdefault(content, url)) != url and not entry:
            raise Skipped(f"it is the same as {first}")
        if entry and self._copies.is_edited(entry):
            self._report.unchanged.append(str(url))
            raise Skipped(f"{entry.file} was edited here. Delete it to import it again")
        # A new date in the footer, or a new token in a form, is no change.
        is_same_page = entry and entry.url == str(url) and suffix == pages.HTML
        headers = reply.headers
        if is_same_page and old and old != data:
            if _content(old) != content:
                self._rewritten.setdefault(content, []).append((url, data, headers))
                self._report.updated.append(str(url))
                return
            # Its ETag is not the old copy's, whose links a 304 would have us follow.
            data, headers = old, httpx.Headers()
        if reply.body is not None:
            self._copies.write(url, suffix, data, headers)
        report = self._report
        is_same = data == old or reply.body is None
        (report.unchanged if is_same else report.updated if entry else report.added).append(str(url))

    def _save_rewritten(self) -> None:
        for alike in self._rewritten.values():
            for url, data, headers in alike:
                if len(alike) < _ALIKE_IN_AN_OUTAGE:
                    self._copies.write(url, pages.HTML, data, headers)
                else:
                    self._report.updated.remove(str(url))
                    self._report.failed[str(url)] = _SAME_NOTICE

    def _read_page(self, reply: Reply, body: bytes) -> tuple[bytes, str]:
        """The file to save, and a digest of what it says. Queues its links."""
        page = pages.read_page(reply.url, reply.headers, body)
        # The sitemap of one section often lies at the root, from where links would lead everywhere.
        follows_all = page.only_redirects or not self._site.starts_at_sitemap
        self._queue(link for link in page.links if follows_all or pages.is_document(link))
        if page.only_redirects:
            raise Gone("it only redirects to another page")
        if page.noindex:
            raise Skipped("it is marked noindex")
        content = _content(page.data)
        if page.has_scripts and (page.is_placeholder or not content):
            raise Skipped(_NEEDS_JAVASCRIPT)
        if not content:
            raise Skipped("it has no text")
        return page.data, content

    def _remove_gone(self) -> None:
        for entry in self._gone:
            if self._copies.is_edited(entry):
                self._report.skipped[entry.url] = f"it is gone, but {entry.file} was edited here, and stays"
            else:
                self._copies.remove(entry)
                self._report.skipped.pop(entry.url, None)
                self._report.removed.append(entry.url)

    def _why_nothing(self) -> str:
        start, reasons = str(self._site.start), self._report.skipped | self._report.failed
        url = start if start in reasons else next(iter(reasons), None)
        if url is None:
            return (
                f"Nothing was imported: {start} leads to no pages. Give the address of the site's first page."
            )
        fix = "Check the address."
        if reasons[url] == _NEEDS_JAVASCRIPT:
            fix = "Export the articles from the help site's own tool, and put the files in the base."
        elif "robots.txt" in reasons[url]:
            fix = f'If the site is yours, allow "User-agent: {USER_AGENT}" there.'
        elif "redirects to" in reasons[url]:
            fix = "If that is the help site, import that address."
        return f"Nothing was imported from {url}: {reasons[url]}. {fix}"


def _content(page: bytes) -> str:
    """A digest of a page as the base would read it, whatever its address. Empty if it has no text."""
    try:
        return sha256(repr(replace(read_document("page.html", page), link=None)).encode())
    except Unreadable:
        return ""
