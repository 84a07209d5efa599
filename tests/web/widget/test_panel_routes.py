"""The frame's own routes, over HTTP."""

import json
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from tests.support.model_server import calls
from tests.support.visitors import bearer, sign


def send(http, token, text, **fields):
    data = {"id": uuid4().hex, "text": text} | fields
    return http.post("/widget/bikes/messages", data=data, headers=bearer(token))


def events_in(lines):
    return (json.loads(line[5:]) for line in lines if line.startswith("data:"))


def receipt(reply):
    return next(events_in(reply.iter_lines()))


def changes(http, token, thread, **query):
    address = f"/widget/bikes/threads/{thread}/events"
    with http.stream("GET", address, params=query, headers=bearer(token)) as reply:
        reply.raise_for_status()
        yield from events_in(reply.iter_lines())


def test_the_page_is_the_same_for_everyone_and_only_listed_sites_may_frame_it(http, site):
    plain, signed_in = (http.get("/widget/bikes", headers=headers) for headers in ({}, bearer(site.token)))

    assert plain.text == signed_in.text and "Bike &lt;Shop&gt;" in plain.text
    assert plain.headers["content-security-policy"].endswith(f"frame-ancestors 'self' {site.url}")
    assert http.get("/widget/nowhere").status_code == 404


def test_a_conversation_and_its_card_are_closed_to_every_other_caller(http, site, model, customer):
    model.script(calls("hire", size="large", bikes=2))
    thread = receipt(send(http, site.token, "Two bikes"))["thread"]
    card = http.get(f"/v1/threads/{thread}", headers=bearer(site.token)).json()["turns"][0]["approvals"][0][
        "id"
    ]
    guest = http.post("/v1/guests", json={"workspace": "bikes"}).json()["token"]
    attempts = [
        ("GET", f"threads/{thread}/events", {}),
        ("POST", "messages", {"data": {"id": uuid4().hex, "text": "Hi", "thread": thread}}),
        ("POST", f"threads/{thread}/form", {"json": {"turn": "", "tool": "", "entries": {}}}),
        ("POST", f"approvals/{card}", {"json": {"decision": "approve"}}),
        ("GET", f"approvals/{card}/edit", {}),
        ("POST", f"approvals/{card}/edit", {"json": {"entries": {}}}),
    ]
    callers = [
        ("bikes", {}, 401),
        ("bikes", bearer(sign("bikes", customer, seconds=-3600)), 401),
        ("bikes", bearer(sign("club", customer)), 401),
        ("club", bearer(sign("club", customer)), 404),
        ("bikes", bearer(sign("bikes", "someone-else")), 404),
        ("bikes", bearer(guest), 404),
    ]

    for method, path, body in attempts:
        for workspace, headers, status in callers:
            reply = http.request(method, f"/widget/{workspace}/{path}", headers=headers, **body)
            assert reply.status_code == status, (path, workspace, headers)
    assert "hire" in http.get(f"/widget/bikes/approvals/{card}/edit", headers=bearer(site.token)).text.lower()


def test_the_stream_holds_nothing_that_a_customer_may_not_see(http, site, model):
    asks = calls("ask_workshop", question="SPECIALIST-QUESTION")
    model.script(asks, calls("stock", code="TOOL-ARGUMENT"), "SPECIALIST-ANSWER", "Two are left.")

    reply = send(http, site.token, "Any tandems?")
    followed = next(changes(http, site.token, receipt(reply)["thread"], shown_to="member", depth="detailed"))
    sent = json.dumps([*events_in(reply.iter_lines()), followed], ensure_ascii=False)

    assert "Used Agent · Workshop" in sent and "Two are left." in sent
    assert [word for word in ("SPECIALIST", "TOOL-", "PLAIN-SENTENCE", "$", "house") if word in sent] == []


def test_copies_of_a_message_that_arrive_together_or_after_signing_in_run_once(http, site, model):
    guest, id = http.post("/v1/guests", json={"workspace": "bikes"}).json()["token"], uuid4().hex

    with ThreadPoolExecutor() as pool:
        receipts = list(pool.map(lambda _: receipt(send(http, guest, "One\r\nTwo", id=id)), range(4)))
    http.post("/v1/guests/merge", json={"token": guest}, headers=bearer(site.token)).raise_for_status()
    receipts.append(receipt(send(http, site.token, "One\r\nTwo", id=id)))

    assert receipts == [receipts[0]] * 5
    assert [request.question for request in model.requests] == ["One\nTwo"]
    assert send(http, sign("bikes", "someone-else"), "Mine", id=id).status_code == 404


@pytest.mark.parametrize("fields", [{"text": " "}, {"text": "x" * 100_001}, {"id": "1"}, {"files": "text"}])
def test_a_bad_message_is_refused_with_its_reason(http, site, model, fields):
    reply = send(http, site.token, **{"text": "Hello"} | fields)

    assert reply.status_code == 400 and reply.json()["error"]["message"]
    assert model.requests == []


def test_a_stream_ends_when_its_token_expires(http, site, customer):
    thread = receipt(send(http, site.token, "Hello"))["thread"]
    brief = sign("bikes", customer, seconds=4)

    assert list(changes(http, brief, thread))
    assert http.get("/widget/bikes/session", headers=bearer(brief)).status_code == 401
