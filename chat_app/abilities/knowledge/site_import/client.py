"""Fetches from one host, one request at a time, as its robots.txt allows."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import httpx
from protego import Protego

from chat_app.abilities.knowledge.site_import.addresses import ImportFailed, Site, resolve

USER_AGENT = "frontdesk"
MEGABYTE = 1024 * 1024
_SILENT_SECONDS = 30
_LONGEST_DOWNLOAD_SECONDS = 300
_LONGEST_WAIT_SECONDS = 120
_MOST_REDIRECTS = 10
_ATTEMPTS = 3
_BUSY = (429, 502, 503, 504)


class FetchFailed(Exception):
    """An address could not be fetched this time."""


class Denied(FetchFailed):
    """The site refuses this request, and would again."""


class Skipped(Exception):
    """An address is left out on purpose."""


class Gone(Exception):
    """The site says that the page is no longer at this address."""


class MovedAway(Skipped):
    def __init__(self, target: httpx.URL, for_good: bool) -> None:
        super().__init__(f"it redirects to {target}, outside the address")
        self.for_good = for_good


@dataclass(frozen=True)
class Reply:
    url: httpx.URL
    """Where the redirects ended."""
    moved_for_good: bool
    headers: httpx.Headers
    body: bytes | None
    """None if it has not changed."""


class Client:
    def __init__(self, site: Site, http: httpx.Client) -> None:
        self._site, self._http = site, http
        self._robots = Protego.parse("")
        self._next_request = 0.0
        self.downloaded = 0

    @property
    def crawl_delay(self) -> float:
        return self._robots.crawl_delay(USER_AGENT) or 0

    def read_robots(self) -> list[str]:
        """Returns its sitemaps. As in RFC 9309, a missing file allows all, and a server error nothing."""
        url = self._site.start.join("/robots.txt")
        try:
            body = self.get(url, MEGABYTE, anywhere_on_host=True).body or b""
        except (Gone, Denied, MovedAway):
            return []
        except (FetchFailed, Skipped) as error:
            raise ImportFailed(
                f"{url} could not be read: {error}. Check the address, or try again later."
            ) from None
        self._robots = Protego.parse(body.decode("utf-8-sig", "replace"))
        if self.crawl_delay > _LONGEST_WAIT_SECONDS:
            raise ImportFailed(
                f"{url} asks for {self.crawl_delay:g} seconds between pages, too slow to import. "
                f'Give it a shorter Crawl-delay under "User-agent: {USER_AGENT}".'
            )
        self._next_request = time.monotonic() + self.crawl_delay
        return list(self._robots.sitemaps)

    def get(
        self,
        url: httpx.URL,
        most_bytes: int,
        *,
        anywhere_on_host: bool = False,
        headers: Mapping[str, str] | None = None,
        check: Callable[[httpx.URL, httpx.Headers], object] = lambda url, headers: None,
    ) -> Reply:
        """Raises Gone, Skipped or FetchFailed. `check` may raise Skipped before the body is downloaded."""
        for_good = True
        for _ in range(_MOST_REDIRECTS):
            if not self._robots.can_fetch(str(url), USER_AGENT):
                raise Skipped("robots.txt does not allow it")
            try:
                response = self._send(url, headers or {})
                try:
                    if not response.has_redirect_location:
                        return Reply(url, for_good, response.headers, self._body(response, most_bytes, check))
                finally:
                    response.close()
            except httpx.HTTPStatusError as error:
                raise _status_error(error.response.status_code, for_good) from None
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise FetchFailed(str(error).rstrip(".") or type(error).__name__) from error
            for_good = for_good and response.status_code in (301, 308)
            url, headers = self._redirected(response, for_good, anywhere_on_host), None
        raise FetchFailed("it redirects in a circle")

    def _redirected(self, response: httpx.Response, for_good: bool, anywhere_on_host: bool) -> httpx.URL:
        site = self._site
        if (target := resolve(response.url, response.headers["location"])) is None:
            raise FetchFailed("it redirects to something that is not a web address")
        if site.on_host(target) and target.scheme == "https":
            site.start = site.start.copy_with(scheme="https")
        if (url := site.on_host(target)) is None or not (anywhere_on_host or site.holds(url)):
            raise MovedAway(target, for_good)
        return url

    def _send(self, url: httpx.URL, headers: Mapping[str, str]) -> httpx.Response:
        request = self._http.build_request("GET", url, headers=headers, timeout=_SILENT_SECONDS)
        for attempt in range(1, _ATTEMPTS + 1):
            time.sleep(max(0, self._next_request - time.monotonic()))
            self._next_request = time.monotonic() + self.crawl_delay
            response = self._http.send(request, stream=True, follow_redirects=False)
            if response.status_code not in _BUSY or attempt == _ATTEMPTS:
                break
            response.close()
            asked = response.headers.get("retry-after", "")
            wait = min(float(asked) if asked.isdecimal() else attempt, _LONGEST_WAIT_SECONDS)
            self._next_request = max(self._next_request, time.monotonic() + wait)
        return response

    def _body(
        self, response: httpx.Response, most_bytes: int, check: Callable[[httpx.URL, httpx.Headers], object]
    ) -> bytes | None:
        if response.status_code == 304:
            return None
        response.raise_for_status()
        check(response.url, response.headers)
        body = bytearray()
        deadline = time.monotonic() + _LONGEST_DOWNLOAD_SECONDS
        for chunk in response.iter_bytes():
            body += chunk
            self.downloaded += len(chunk)
            if len(body) > most_bytes:
                raise Skipped(f"it is larger than {most_bytes / MEGABYTE:.3g} MB")
            if time.monotonic() > deadline:
                raise FetchFailed(f"it took more than {_LONGEST_DOWNLOAD_SECONDS} seconds")
        return bytes(body)


def _status_error(status: int, for_good: bool) -> Exception:
    answer = f"the site answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
    if status in (404, 410) and for_good:
        return Gone(answer)
    return (
        Denied(answer) if httpx.codes.is_client_error(status) and status not in _BUSY else FetchFailed(answer)
    )
