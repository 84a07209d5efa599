"""What of Chainlit can be reached, and by whom."""

import re

import httpx
import pytest

from chat_app.web.chat.mount import CHAINLIT_ROUTES, chainlits_router
from chat_app.web.chat.socket import EVENTS
from tests.support.model_server import calls
from tests.support.server import ChatSocket

OUR_OWN = {"/auth/config", "/login", "/project/settings", "/project/translations"}
OUR_OWN |= {"/project/file", "/{full_path:path}"}
LIST = {"pagination": {"first": 50}, "filter": {}}


@pytest.fixture
def chat_user(shop):
    return lambda person: f"{shop.url}/chat/shop/{person}"


@pytest.fixture
def http():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client


def test_chainlits_other_routes_do_not_exist(chat_user, http):
    others = [
        (method, re.sub(r"\{.*?\}", "x", route.path))
        for route in chainlits_router.routes
        for method in route.methods
        if (method, route.path) not in CHAINLIT_ROUTES and route.path not in OUR_OWN and route.path != "/"
    ]

    assert ("POST", "/mcp") in others
    for method, path in others:
        assert http.request(method, chat_user("ana") + path).status_code in (404, 405), path


def test_chainlits_other_events_and_malformed_ones_do_nothing(chat_user, shop, model):
    model.script("Hello.")
    asked = len(model.requests)
    message = {"message": {"id": "m", "type": "user_message", "output": "Hi"}}
    with ChatSocket(chat_user("ana")) as socket:
        for event in ("edit_message", "message_favorite", "audio_start", "audio_end", "chat_settings_change"):
            socket.emit(event, message)
        for event in EVENTS:
            for payload in (None, "text", {"message": {"id": 1, "output": None}}):
                socket.emit(event, payload)

        assert socket.ask("Hi")["news"] == "Hello."
    assert len(model.requests) == asked + 1
    assert "Traceback" not in shop.output


def test_nobody_reaches_another_persons_conversation(chat_user, http, model):
    model.script(calls("ask_billing", question="Refund 88"), calls("refund", number=88))
    with ChatSocket(chat_user("ana")) as socket:
        state = socket.ask("A secret refund")
    thread, turn = state["thread"], state["turn"]
    [approval] = set(re.findall(r'data-approval="(\w+)"', str(socket.events)))
    attempts = [
        ("GET", f"/thread/{thread}", None),
        ("GET", f"/thread/{thread}/summary", None),
        ("PUT", "/feedback", {"sessionId": "", "feedback": {"forId": turn, "value": 1}}),
        ("DELETE", "/feedback", {"feedbackId": turn}),
        ("PUT", "/project/thread", {"threadId": thread, "name": "Renamed"}),
        ("POST", f"/approvals/{approval}", {"approve": False}),
        ("DELETE", "/project/thread", {"threadId": thread}),
    ]

    with ChatSocket(chat_user("ben"), thread) as other:
        other.until("resume_thread_error")
        other.say("Hi")
        other.until("new_message", '"isError": true')
    assert (
        "secret" not in str(other.events) + http.post(chat_user("ben") + "/project/threads", json=LIST).text
    )
    assert "secret" in http.post(chat_user("ana") + "/project/threads", json=LIST).text
    model.script("Very well.")
    for method, path, body in attempts:
        assert http.request(method, chat_user("ben") + path, json=body).status_code == 404, path
        assert http.request(method, chat_user("ana") + path, json=body).status_code == 200, path


def test_nobody_attaches_a_file_to_another_persons_message(chat_user, http):
    with ChatSocket(chat_user("ana")) as socket:
        path, file = f"/project/file?session_id={socket.session_id}", {"file": ("a.txt", b"text")}

        assert http.post(chat_user("ben") + path, files=file).status_code == 404
        assert http.post(chat_user("ana") + path, files=file).status_code == 200


def test_the_page_names_no_other_host_and_the_server_writes_nothing_where_it_runs(shop, http):
    page = http.get(shop.url, follow_redirects=True)

    assert page.url.path == "/chat/shop/ana"
    assert not re.search(r'(src|href)="(https?:)?//', page.text)
    assert list(shop.folder.iterdir()) == []
