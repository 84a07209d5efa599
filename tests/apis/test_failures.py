"""Reads are retried. Writes run once, and say when their outcome is unknown."""

import socket

import pytest

from chat_app.abilities.openapi import calls as api_calls
from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.workspaces import converse, steps_of

OK = (200, {"ok": True})
CUT_SHORT = (200, b'{"ok": tr', {"Content-Length": 99, "Connection": "close"})


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The waits that were asked for, none of which is taken."""
    asked = []

    async def sleep(seconds):
        asked.append(seconds)

    retrying = api_calls.AsyncRetrying
    monkeypatch.setattr(api_calls, "AsyncRetrying", lambda **options: retrying(sleep=sleep, **options))
    return asked


async def test_a_read_is_retried_after_a_fault_or_a_lost_reply(api, service):
    service.replies = [(503, {}), "drop", CUT_SHORT, OK]

    assert (await api.write().call()).output == {"ok": True}
    assert "idempotency-key" not in service.received[0].headers


async def test_a_read_that_keeps_failing_gives_up(api, service):
    service.replies = [(500, {"error": "No database."})]

    step = await api.write().call()

    assert (step.error.message, len(service.received)) == ("The service had a fault (500). No database.", 4)


async def test_a_read_waits_as_long_as_it_is_asked_to(api, service, waits):
    service.replies = [(429, {}, {"Retry-After": "7"}), OK]

    assert ((await api.write().call()).output, waits) == ({"ok": True}, [7])


@pytest.mark.parametrize("until", ["120", "Fri, 01 Jan 2100 00:00:00 GMT"])
async def test_a_wait_beyond_the_timeout_is_not_begun(api, service, waits, until):
    service.replies = [(429, {}, {"Retry-After": until}), OK]

    assert ((await api.write().call()).error.code, waits) == ("http_429", [])
    assert "The service asks to wait" in api.model.seen_by("support")


async def test_a_silent_read_times_out(api, service):
    service.replies = ["hang"]

    assert (await api.write(options={"timeout": 0.5}).call()).error.code == "timeout"


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
@pytest.mark.parametrize("reply", ["drop", "hang", (500, {}), (503, {}, {"Retry-After": "0"})])
async def test_a_write_in_doubt_is_sent_once_even_if_the_model_asks_again(api, service, method, reply):
    service.replies = [reply, OK]
    api.write(f"{method} /things", options={"needs_approval": False, "timeout": 1 if reply == "hang" else 30})
    with FakeModel(support=[calls("act"), calls("act"), says("I cannot tell.")]) as model:
        first, second = steps_of(await (await converse(api.desk, api.folder, model)).ask("Do it."), "tool")

    assert (first.write, first.error.code, second.error.code) == ("unknown", *["outcome_unknown"] * 2)
    assert len(service.received) == 1


async def test_a_write_that_never_connected_plainly_failed(api):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        step = await api.write("POST /things", base_url=f"http://127.0.0.1:{unused.getsockname()[1]}").call()

    assert (step.write, step.error.code) == ("not_run", "unreachable")


async def test_a_write_that_was_accepted_is_done_though_its_reply_is_lost(api, service):
    service.replies = [CUT_SHORT]

    step = await api.write("POST /things").call()

    assert (step.write, step.output["incomplete"]) == (
        "done",
        "It was done, but the service’s reply was lost.",
    )


async def test_a_refusal_tells_the_model_what_to_correct(api, service):
    service.replies = [(422, {"detail": [{"loc": ["body", "size"], "msg": "Must be below 5"}]})]

    step = await api.write("POST /things").call()

    assert (step.write, step.error.code) == ("not_run", "http_422")
    assert "The service refused it (422). Must be below 5; loc: body, size" in api.model.seen_by("support")


async def test_an_error_page_is_reduced_to_its_title(api, service):
    service.replies = [
        (403, b"<html><title>Blocked</title><script>x()</script>", {"Content-Type": "text/html"})
    ]

    assert (await api.write().call()).error.message == "The service does not allow it (403). Blocked"


async def test_a_post_that_only_reads_needs_no_approval_and_is_never_in_doubt(api, service):
    service.replies = [(503, {})]

    step = await api.write("POST /search", options={"writes": False}).call()

    assert (api.asked_first, step.error.code, len(service.received)) == (False, "http_503", 1)


async def test_a_get_that_writes_asks_first_and_runs_once(api, service):
    service.replies = [(503, {})]

    step = await api.write(options={"writes": True}).call()

    assert (api.asked_first, step.write, len(service.received)) == (True, "unknown", 1)


async def test_a_read_follows_a_redirect_on_its_own_host(api, service):
    service.replies = [(307, b"", {"Location": "/things/"}), OK]

    assert (await api.write().sent()).target == "/things/"


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_no_redirect_leads_to_another_host(api, service, elsewhere, method):
    service.replies = [(307, b"", {"Location": f"{elsewhere.url}/things"})]

    assert ((await api.write(f"{method} /things").call()).error.code, elsewhere.received) == ("http_307", [])


async def test_the_descriptions_servers_are_not_used(api, elsewhere):
    servers = {"servers": [{"url": elsewhere.url}]}

    await api.write(operation=servers, document=servers).sent()

    assert elsewhere.received == []


async def test_one_persons_cookie_is_not_sent_for_another(api, service):
    service.replies = [(200, {}, {"Set-Cookie": "session=noor"})]
    await api.write().call("noor")

    await api.call("ivo")

    assert "cookie" not in service.received[1].headers
