"""Whatever is sent in any field of any route or socket event, the server does not fail.

Routes come from the table, which `test_routes.py` keeps complete. Their fields come from their rows, from
what they declare, and from the forms on their pages. TEST_SEED tries other values.
"""

import json
import os
import random
import re
from contextlib import ExitStack
from pathlib import Path
from string import Template
from types import SimpleNamespace
from urllib.parse import quote, urlencode

import httpx
import lxml.html
import pytest
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import chat_app.web
from chat_app.desk.config import Mode
from chat_app.web.app import create_app
from chat_app.web.chat.mount import mount_chat
from chat_app.web.guard import MAX_VALUES, has_too_many_values, without_lone_surrogates
from tests.web.access.conftest import _served, request_or_open
from tests.web.access.table import CHAT, EVENT_ROWS, ROWS, Row
from tests.web.access.test_routes import Things, attempt

SEED = os.environ.get("TEST_SEED", "18")
TEXTS = [
    *("\0", "a\0b", "\ud800", "x\udfff", "", " ", "\r\nx: y", "../..", "%", "{0}", "好😀", "x" * 3000),
    *("-1", "0", "²", "nan", "inf", "1e999", "9" * 19, "9" * 400, "9" * 5000, "0000-00-00", "9999-12-31"),
    *("[", "[]", "{}", "null", "//[", "en-" + "x" * 50, "es_ES_x_y_z;q=nan"),
]
NESTED = json.loads("[" * 200 + "]" * 200)
VALUES = [*TEXTS, None, True, -1, 2**63, -(10**90), 1.5, float("nan"), float("inf"), [], [None], {}, NESTED]
VALUES += [{"\ud800": "\0"}, [{"id": []}]]
BODIES = [b"\xff\xfe{", b'"\xed\xa0\x80"', b"[" * 40_000, b"9" * 5000, b"NaN", b"", b"--x\r\n\xff\r\n--x--"]
TYPES = ["application/json", "application/x-www-form-urlencoded", "multipart/form-data; boundary=x", ""]
TYPES += ["multipart/form-data; a*=b; a*0=c"]
HEADERS = ["accept", "accept-language", "content-type", "referer", "origin", "range", "if-modified-since"]
HEADERS += ["x-csrf-token", "authorization", "x-forwarded-for", "user-agent", "idempotency-key"]
HEADERS += ["last-event-id"]


def _named_in(pattern, suffix):
    files = Path(chat_app.web.__file__).parent.rglob(f"*.{suffix}")
    return sorted({name for file in files for name in re.findall(pattern, file.read_text(encoding="utf-8"))})


READ_BY_NAME = _named_in(r'\b(?:typed|query_params.get)\("([a-z_]+)"', "py")
COOKIES = _named_in(r'"(frontdesk_[a-z]+)"', "py")


def _fields(schema, definitions, path=()):
    """The path of each field that a JSON schema declares."""
    for each in schema.get("anyOf", [schema]):
        each = definitions[each["$ref"].rpartition("/")[2]] if "$ref" in each else each
        inner = {0: each["items"]} if "items" in each else each.get("properties", {})
        for name, child in inner.items():
            yield (*path, name)
            yield from _fields(child, definitions, (*path, name))


def _paths(value, path=()):
    yield path
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in inner:
        yield from _paths(child, (*path, key))


def _with(value, path, new):
    if not path:
        return new
    if path[0] == 0:
        return [_with(value[0] if isinstance(value, list) else None, path[1:], new)]
    value = value if isinstance(value, dict) else {}
    return value | {path[0]: _with(value.get(path[0]), path[1:], new)}


def _bytes(text):
    return text.encode(errors="surrogatepass")


def _header(text):
    return re.sub(rb"[\0\r\n]", b"%00", _bytes(text)).strip()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its own, since these tests leave odd things in it."""
    with _served(tmp_path_factory.mktemp("site")) as served:
        yield served


@pytest.fixture(scope="module")
def declared():
    """By route: its query's names, and its JSON body's fields."""
    app = create_app(SimpleNamespace(mode=Mode()))
    mount_chat(app)
    found = {}
    for route in iter_route_contexts(app.routes):
        if (dependant := getattr(route.original_route, "dependant", None)) is None:
            continue
        kinds = [each.field_info.annotation for each in dependant.body_params]
        schemas = [k.model_json_schema() for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)]
        fields = [path for schema in schemas for path in _fields(schema, schema.get("$defs", {}))]
        for method in route.methods or ():
            found[f"{method} {route.path}"] = [each.alias for each in dependant.query_params], fields
    return found


def _changes(row, query_names, body_fields, chance):
    """Each is where to put a bad value, and the value. Any field gets the two that no database takes."""
    method, path = row.route.split()

    def some(values, count=4):
        return ["a\0", "\ud800", *chance.sample(values, count)]

    for name in re.findall(r"{(\w+)}", path):
        yield from (("path", {name: text}) for text in some(TEXTS, 2))
    for name in {*query_names, *re.findall(r"(\w+)=", row.query)}:
        yield from (("query", {name: text}) for text in some(TEXTS))
    for name in row.form or ():
        yield from (("form", {name: text}) for text in some(TEXTS))
    for field in dict.fromkeys([*body_fields, *(_paths(row.json) if row.json else ())]):
        yield from (("json", (field, value)) for value in some(VALUES))
    for text in some(TEXTS, 1):
        others = [name for name in READ_BY_NAME if name != "workspace"]
        yield "query", dict.fromkeys(others, text[: 30_000 // len(others)])
        yield "header", dict.fromkeys(chance.sample(HEADERS, 3), text)
        yield "cookie", dict.fromkeys([name for name in COOKIES if name != "frontdesk_login"], text)
    yield "query", {"workspace": chance.choice(TEXTS)}
    yield "cookie", {"frontdesk_login": chance.choice(TEXTS)}
    if method not in ("GET", "SOCKET"):
        yield from (("body", (kind, chance.choice(BODIES))) for kind in TYPES)
        for charset, file in (("; charset=utf-7", ""), ("", '; filename="a"')):
            part = '--x\r\nContent-Disposition: form-data; name="{}"' + file + "\r\n\r\n+2AA-\r\n"
            yield "body", (TYPES[2] + charset, "".join(map(part.format, row.form or ["file"])) + "--x--")
        yield "body", ("application/json", json.dumps(row.json or {"a": "\ud800"}).encode("utf-16"))


def _client(site):
    """The server hangs up after a 500, which must not be mistaken for the next request's fault."""
    fresh = httpx.Limits(max_keepalive_connections=0)
    return httpx.Client(base_url=site.server.url, limits=fresh, verify=False, trust_env=False, timeout=120)


def _send(site, http, row, who, things, where, change):
    def changed(place, usual):
        return usual | (change if where == place else {})

    def filled(value):
        return json.loads(Template(json.dumps(value)).substitute(things))

    method, path = row.route.split()
    names = {name: who if name == "acting_as" else things[name] for name in re.findall(r"{(\w+)}", path)}
    address = path.format_map({k: quote(_bytes(v), safe="") for k, v in changed("path", names).items()})
    query = changed("query", {"workspace": "shop"} | filled(dict(re.findall(r"(\w+)=([^&]*)", row.query))))
    address += "?" + urlencode(query, errors="surrogatepass")
    secret = site.token(who, "key" if path.startswith(("/v1", "/a2a")) else "login")[1]
    cookies = changed("cookie", {"frontdesk_login": secret, "frontdesk_csrf": "token"})
    cookie = "; ".join(map("=".join, cookies.items()))
    if method == "SOCKET":
        url, headers = site.server.url.replace("http", "ws", 1) + address, {"cookie": ascii(cookie)[1:-1]}
        try:
            with connect(url, additional_headers=headers, proxy=None, open_timeout=120):
                return 200
        except InvalidStatus as refusal:
            return refusal.response.status_code
    if where == "body":
        kind, body = change
    elif row.json or where == "json":
        given = filled(row.json)
        kind, body = TYPES[0], json.dumps(_with(given, *change) if where == "json" else given)
    else:
        kind, body = TYPES[1], urlencode(changed("form", filled(row.form or {})), errors="surrogatepass")
    headers = {"cookie": cookie, "authorization": f"Bearer {secret}", "x-csrf-token": "token"}
    headers = changed("header", headers | {"content-type": kind, "accept": "text/html"})
    http.cookies.clear()
    sent = {name: _header(value) for name, value in headers.items()}
    return request_or_open(http, method, address, headers=sent, content=body).status_code


@pytest.mark.parametrize(
    "row", [row for row in ROWS if row.allowed], ids=lambda r: r.route.replace(CHAT, "/…")
)
def test_no_field_of_a_route_can_make_it_fail(site, declared, row):
    chance, logged = random.Random(SEED + row.route), len(site.server.output)
    who = next(each for each in ("admin", "owner", "builder") if each in row.allowed)
    with ExitStack() as stack, _client(site) as http:
        things = Things(site, stack, row.uses)
        changes = _changes(row, *declared.get(row.route, ((), ())), chance)
        usual = _send(site, http, row, who, things, "query", {})
        things = things if row.route.startswith("GET") else Things(site, stack, row.uses)
        failed = [ascii(each)[-150:] for each in changes if _send(site, http, row, who, things, *each) >= 500]

    assert usual not in (401, 403), "These requests do not reach the route."
    assert not failed, site.server.output[logged:][-1500:]
    assert "Traceback" not in site.server.output[logged:]


@pytest.mark.parametrize("event", EVENT_ROWS)
def test_no_field_of_a_socket_event_can_make_it_fail(site, event):
    chance, logged, payload = random.Random(SEED + event), len(site.server.output), EVENT_ROWS[event][0]
    for path in [*_paths(payload), ("fileReferences",), ("fileReferences", 0), ("fileReferences", 0, "id")]:
        for value in ["a\0", "\ud800", *chance.sample(VALUES, 3)]:
            with site.socket("owner") as socket:
                socket.emit(event, _with(payload, path, value))
                socket.emit("window_message", {"depth": "simple"})

    with site.socket("owner", "\0\ud800"), site.socket("owner") as socket:
        assert socket.ask("Hello")["status"] == "completed"
    assert "Traceback" not in site.server.output[logged:], site.server.output[logged:][-1500:]


def test_half_an_emoji_is_replaced_and_the_rest_of_the_json_is_untouched():
    chance = random.Random(18)
    for _ in range(3000):
        text = "".join(chance.choices(["\ud83d", "\ude00", "\\", "ud83d", '"', "é", ","], k=6))
        whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        expected = re.sub("[\ud800-\udfff]", "\ufffd", whole)
        assert json.loads(without_lone_surrogates(json.dumps([text]))) == [expected]


def test_too_many_values_are_refused_and_commas_in_text_do_not_count(site):
    many = [0] * (MAX_VALUES + 1)
    assert not has_too_many_values(json.dumps(['",[{' * MAX_VALUES]))

    reply = site.request("owner", "POST", "/v1/chat/completions", json={"model": "shop", "messages": many})
    assert (reply.status_code, "50,000 JSON values" in reply.json()["error"]["message"]) == (413, True)
    with site.socket("owner") as socket, pytest.raises(ConnectionClosed, match="1009"):
        socket.emit("window_message", many)
        socket.until("no such event")


def _forms_on(page, address):
    """One of each kind, as a row that submits it untouched."""
    found = {}
    for form in lxml.html.fromstring(page).forms:
        path, _, query = (form.get("action") or address).partition("#")[0].partition("?")
        fields = dict.fromkeys(filter(None, (each.name for each in form.inputs)), "") | dict(
            form.form_values()
        )
        fields |= {each.get("name"): each.get("value", "") for each in form.xpath("(.//button[@name])[1]")}
        fields = {name: value.replace("$", "$$") for name, value in fields.items()}
        found[path, *fields] = Row(f"{form.method} {path or address}", set(), query, fields)
    return found.values()


# Last, and the people's page last of all, since its forms shut people out.
PAGES = [row for row in ROWS if row.allowed and re.match("GET /(?!v1|a2a|chat)", row.route)]


@pytest.mark.parametrize("row", sorted(PAGES, key=lambda row: "people" in row.route), ids=lambda r: r.route)
def test_no_control_of_a_form_can_make_it_fail(site, row):
    chance, logged, failed = random.Random(SEED + row.route), len(site.server.output), []
    who = next(each for each in ("admin", "owner", "builder") if each in row.allowed)
    with ExitStack() as stack, _client(site) as http:
        things = Things(site, stack, row.uses)
        page = attempt(site, row, who, things)[1]
        for form in _forms_on(page, row.route.split()[1].format_map(things)) if "<form" in page else ():
            where = "query" if form.route.startswith("GET") else "form"
            form.query += "&" + urlencode(form.form) * (where == "query")
            for name in [name for name in form.form if name != "csrf"]:
                for text in ["a\0", *chance.sample(TEXTS, 2)]:
                    if _send(site, http, form, who, things, where, {name: text}) >= 500:
                        failed.append((form.route, name, ascii(text[:30])))

    assert not failed, site.server.output[logged:][-1500:]
