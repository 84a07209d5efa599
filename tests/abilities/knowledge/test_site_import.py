import gzip
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from chat_app.abilities.knowledge.readers import as_text, read_document
from chat_app.abilities.knowledge.site_import.record import RECORD, imported_links
from chat_app.cli.main import build
from tests.support.documents import pdf
from tests.support.workspaces import write_workspace


class Website(BaseHTTPRequestHandler):
    """`server.pages` maps a path to a page, or to (status, headers, body)."""

    def do_GET(self):
        self.server.asked.append(self.path)
        found = self.server.pages.get(self.path, (404, {}, ""))
        found = found.pop(0) if isinstance(found, list) else found
        status, headers, body = found if isinstance(found, tuple) else (200, {}, found)
        if "ETag" in headers and self.headers["If-None-Match"] == headers["ETag"]:
            status, body = 304, ""
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else body.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def website():
    with ThreadingHTTPServer(("127.0.0.1", 0), Website) as server:
        server.pages, server.asked, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def site():
    with website() as server:
        server.pages = {
            "/help/": page("Help", "Choose a topic.", "refunds", "parking#fees", "/shop", "logo.png"),
            "/help/refunds": page("Refunds", "Refunds take five days."),
            "/help/parking": page("Parking", "Parking costs 12 euros."),
            "/shop": page("Shop", "Buy a kettle."),
        }
        yield server


@pytest.fixture
def base(tmp_path):
    return write_workspace(tmp_path / "inn", {"clerk": {}}) / "knowledge" / "help"


@pytest.fixture
def run(site, base):
    def run(*options, path="/help/"):
        site.asked.clear()
        arguments = ["import", str(base.parent.parent), "help", site.url + path, *options]
        return CliRunner().invoke(build(), arguments, catch_exceptions=False)

    return run


def page(title, text, *links):
    anchors = "".join(f'<a href="{link}">More</a>' for link in links)
    return f"<html><head><title>{title}</title></head><body><nav>{anchors}</nav><h1>{title}</h1><p>{text}</p>"


def sitemap(kind, *urls):
    item = "url" if kind == "urlset" else "sitemap"
    items = "".join(f"<{item}><loc>\n{url}</loc></{item}>" for url in urls)
    return (
        f'<?xml version="1.0"?><{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{kind}>'
    )


def redirect(to, status=301):
    return status, {"Location": to}, ""


def files(base):
    return {path.name: path for path in base.rglob("*") if path.is_file() and path.name != RECORD}


def stamps(base):
    return {name: (path.stat().st_ino, path.stat().st_ctime_ns) for name, path in files(base).items()}


def read(path):
    return read_document(path.name, path.read_bytes())


def test_links_are_followed_under_the_address_and_each_page_keeps_its_own(site, base, run):
    site.pages["/help/refunds"] = f'<link rel="canonical" href="/">{site.pages["/help/refunds"]}'
    result = run()
    assert result.exit_code == 0
    assert "3 added" in result.stdout and "Importing: 1 of" in result.stderr
    assert set(files(base)) == {"index.html", "refunds.html", "parking.html"}
    assert read(files(base)["refunds.html"]).link == f"{site.url}/help/refunds"
    assert not {"/shop", "/help/logo.png"} & set(site.asked)


def test_a_search_links_to_the_imported_page_or_document(site, base, run):
    site.pages["/help/refunds"] = page("Refunds", "See the terms.", "get?id=7")
    site.pages["/help/get?id=7"] = 200, {"Content-Type": "application/pdf"}, pdf(["Hail is covered."])
    run()
    found = CliRunner().invoke(
        build(), ["search", str(base.parent.parent), "help", "hail", "parking", "--json"]
    )
    links = [json.loads(line)["hits"][0]["link"] for line in found.stdout.splitlines()]
    assert links == [f"{site.url}/help/get?id=7", f"{site.url}/help/parking"]


def test_sitemaps_are_found_through_robots_an_index_and_gzip(site, base, run):
    listed = sitemap("urlset", f"{site.url}/help/unlinked", f"{site.url}/shop", f"{site.url}/helpers")
    site.pages |= {
        "/robots.txt": f"Sitemap: {site.url}/all.xml",
        "/all.xml": sitemap("sitemapindex", f"{site.url}/one.xml.gz", f"{site.url}/all.xml"),
        "/one.xml.gz": gzip.compress(listed.encode()),
        "/help/unlinked": page("Pets", "Dogs are welcome."),
    }
    assert run(path="/help").exit_code == 0
    assert set(files(base)) == {"unlinked.html"}
    assert not {"/shop", "/helpers"} & set(site.asked)


@pytest.mark.parametrize("path", ["/help-sitemap.xml", "/maps/help.xml", "/help/sitemap.xml"])
def test_a_sitemap_as_the_address_gives_its_pages_and_their_documents(site, base, run, path):
    site.pages |= {
        path: sitemap("urlset", f"{site.url}/help/refunds"),
        "/help/refunds": page("Refunds", "See the terms.", "terms.pdf", "parking", "/shop"),
        "/help/terms.pdf": (200, {"Content-Type": "application/pdf"}, pdf(["Hail is covered."])),
    }
    assert run(path=path).exit_code == 0
    assert set(files(base)) == {"refunds.html", "terms.pdf"}
    del site.pages[path]
    assert "leads to no pages" in run(path=path).stderr


def test_a_site_on_this_machine_is_reached_without_the_proxy(site, run, monkeypatch):
    with website() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "fd00::/8")
        assert "3 added" in run().stdout
        assert proxy.asked == []


def test_robots_is_obeyed_with_wildcards_after_redirects_and_at_its_pace(site, base, run):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /*/park*\nCrawl-delay: 0.1"
    site.pages["/help/refunds"] = redirect("/help/parking")
    began = time.monotonic()
    result = run()
    assert time.monotonic() - began >= 0.1 * (len(site.asked) - 1)
    assert "/help/parking" not in site.asked
    assert "robots.txt does not allow it" in result.stderr


def test_no_link_redirect_or_sitemap_leads_to_another_host(site, base, run):
    with website() as other:
        site.pages |= {
            "/robots.txt": f"Sitemap: {other.url}/sitemap.xml",
            "/sitemap.xml": sitemap("urlset", f"{other.url}/help/a"),
            "/help/refunds": redirect(f"{other.url}/help/b"),
            "/help/parking": page("Parking", "Parking costs 12 euros.", f"{other.url}/help/c"),
        }
        assert run().exit_code == 0
        assert other.asked == []


def test_a_second_run_touches_only_what_changed_and_removes_what_is_gone(site, base, run):
    site.pages["/help/"] = 200, {"ETag": '"1"'}, page("Help", "Topics.", *"abcde", "refunds", "parking")
    site.pages |= {f"/help/{name}": page(name, f"All about {name}.") for name in "abcd"}
    site.pages["/help/b"] = page("b", "All about b.", "orphan")
    site.pages["/help/orphan"] = page("Orphan", "Nothing will link here.")
    run()
    before = stamps(base)
    del site.pages["/help/parking"]
    site.pages |= {
        "/help/a": page("a", "All about a.") + '<input type="hidden" value="a new token">',
        "/help/b": page("b", "All about b."),
        "/help/c": redirect("/help/moved"),
        "/help/moved": site.pages["/help/c"],
        "/help/d": redirect("/sign-in", 302),
        "/help/e": page("e", "Linked from a page that answers 304."),
        "/help/refunds": page("Refunds", "Refunds take two days."),
    }
    assert "2 added, 1 updated, 4 unchanged, 2 removed" in run().stdout
    assert {name for name, _ in before.items() ^ stamps(base).items()} == {
        *("parking.html", "c.html", "moved.html", "e.html", "refunds.html")
    }
    assert "two days" in as_text(read(files(base)["refunds.html"]))
    assert set(imported_links(base)) == {str(path.relative_to(base)) for path in files(base).values()}


@pytest.mark.parametrize(
    "fault",
    [
        {"/help/refunds": (500, {}, "")},
        {"/help/refunds": (403, {}, "")},
        {"/help/refunds": (200, {"Content-Length": "9999"}, "<h1>Cut short")},
        {"/help/refunds": redirect("/help/refunds")},
        {"/robots.txt": (500, {}, "")},
        {"/robots.txt": "User-agent: *\nDisallow: /"},
        {"/sitemap.xml": (500, {}, "")},
        {"/help/": (404, {}, ""), "/help/refunds": (404, {}, "")},
    ],
)
def test_a_failed_run_removes_nothing(site, base, run, fault):
    run()
    before = stamps(base)
    site.pages |= {"/help/parking": (404, {}, "")} | fault
    assert run().exit_code == 1
    assert stamps(base) == before


def test_a_busy_site_is_asked_again(site, base, run):
    site.pages["/help/refunds"] = [(429, {"Retry-After": "0"}, ""), site.pages["/help/refunds"]]
    assert "3 added" in run().stdout


def test_limits_name_their_option_and_a_run_cut_short_removes_nothing(site, base, run):
    assert "Raise --max-pages" in run("--max-pages", "2").stderr
    assert len(files(base)) == 2
    assert "Raise" not in run("--max-pages", "3").stderr
    site.pages["/help/refunds"] = page("Refunds", "Long. " * 1000, "more")
    assert "larger than 0.002 MB" in run("--max-file-mb", "0.002").stderr
    site.pages["/help/parking"] = 404, {}, ""
    assert "Raise --max-total-mb" in run("--max-total-mb", "0.001").stderr
    assert len(files(base)) == 3


def test_files_that_someone_else_wrote_or_edited_are_never_touched(site, base, run):
    (own := base / "127.0.0.1/help/index.html").parent.mkdir(parents=True)
    own.write_text("Mine.")
    run()
    for name in ("refunds.html", "parking.html"):
        files(base)[name].write_text("Mine.")
    site.pages |= {"/help/refunds": page("Refunds", "Changed."), "/help/parking": (410, {}, "")}
    assert run().stderr.count("was edited here") == 2
    assert [files(base)[f"{name}.html"].read_text() for name in ("index", "refunds", "parking")] == [
        "Mine."
    ] * 3
    assert "index-2.html" in files(base)


def test_importing_one_address_leaves_the_pages_of_another(site, base, run):
    run()
    assert "1 added, 0 updated, 0 unchanged, 0 removed" in run(path="/shop").stdout
    assert len(files(base)) == 4


def test_any_address_gets_a_safe_name_of_its_own(site, base, run):
    names = ["Case", "case", "a", "a/b", "a.html/c", ".hidden", "CON", "x" * 400, "x" * 401, "q?a=../../b"]
    names += ["a%2Fb", "a%5Cb%3A%2A", "%00", "%E9%80%80%E6%AC%BE", "~$draft", "%FF"]
    site.pages = {f"/help/{name}": page("Page", f"Number {number}.") for number, name in enumerate(names)}
    site.pages["/help/"] = page("Help", "Topics.", *names, "%2e%2e/shop", "http://[", "mailto:a@b.example")
    assert run().exit_code == 0
    saved = imported_links(base)
    assert len({name.casefold() for name in saved}) == len(names) + 1
    assert "127.0.0.1/help/退款.html" in saved and "127.0.0.1/help/CON_.html" in saved
    assert not any(
        part.startswith((".", "~")) or len(part) > 100 for name in saved for part in name.split("/")
    )
    assert "17 unchanged" in run().stdout


@pytest.mark.parametrize(
    ("text", "encoding", "header", "meta"),
    [
        ("Café: 5 €", "cp1252", "; charset=iso-8859-1", ""),
        ("退款需要五天", "gbk", "", '<meta charset="gb2312">'),
        ("Возврат", "koi8-r", "; charset=koi8-r", '<meta charset="windows-1252">'),
        ("Año: 5 €", "utf-8", "", ""),
    ],
)
def test_a_page_keeps_its_letters_however_its_encoding_was_given(
    site, base, run, text, encoding, header, meta
):
    body = (meta + page("Refunds", text)).encode(encoding)
    site.pages["/help/refunds"] = 200, {"Content-Type": f"text/html{header}"}, body
    run()
    assert text in as_text(read(files(base)["refunds.html"]))


def test_copies_redirecting_pages_and_noindex_pages_are_left_out(site, base, run):
    site.pages |= {
        "/help/": page("Help", "Topics.", "refunds?sort=1", "refunds?utm_source=x", "old", "search"),
        "/help/refunds?sort=1": site.pages["/help/refunds"],
        "/help/old": '<meta http-equiv="refresh" content="0; url=parking"><p>This page has moved elsewhere.',
        "/help/search": '<meta name="ROBOTS" content="noindex, follow">' + page("Search", "No results."),
    }
    run()
    assert set(files(base)) == {"index.html", "refunds.html", "parking.html"}


@pytest.mark.parametrize(
    ("home", "advice"),
    [
        (
            '<title>Help</title><noscript>Turn it on.</noscript><div>Loading…</div><script src="a.js">',
            "JavaScript",
        ),
        (redirect("/shop"), "import that address"),
        ((404, {}, ""), "404 Not Found. Check the address"),
    ],
)
def test_an_import_that_gets_nothing_says_why(site, base, run, home, advice):
    site.pages["/help/"] = home
    result = run()
    assert result.exit_code == 1 and advice in result.stderr
    assert not base.exists()


def test_a_maintenance_notice_on_every_page_replaces_no_copy(site, base, run):
    run()
    before = stamps(base)
    site.pages = dict.fromkeys(site.pages, page("Back soon", "We are mending the site."))
    done = run()
    assert (done.exit_code != 0, stamps(base)) == (True, before)
    assert "several pages now say the same" in done.output
