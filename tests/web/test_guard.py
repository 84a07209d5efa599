import pytest
from fastapi import FastAPI, Request, WebSocket
from fastapi.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from chat_app.web.guard import BODY_LIMIT, Guard


@pytest.fixture
def client():
    app = FastAPI()
    app.add_middleware(Guard, hosts=["desk.example"])

    @app.api_route("/", methods=["GET", "POST"])
    async def measure(request: Request):
        return len(await request.body())

    @app.websocket("/socket")
    async def greet(socket: WebSocket):
        await socket.accept()
        await socket.send_text("hello")

    return TestClient(app, base_url="http://localhost:8000")


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000", "Desk.Example"])
def test_it_answers_to_loopback_and_to_the_names_it_was_given(client, host):
    assert client.get("/", headers={"host": host}).status_code == 200


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.other.example", ""])
def test_another_name_is_refused_with_the_fix(client, host):
    response = client.get("/", headers={"host": host})

    assert response.status_code == 400
    assert "--allow-host" in response.json()["detail"]


@pytest.mark.parametrize("origin", ["http://other.example", "http://localhost:9000", "null"])
def test_another_site_can_neither_post_nor_open_a_socket(client, origin):
    assert client.post("/", headers={"origin": origin}).status_code == 403
    with (
        pytest.raises(WebSocketDisconnect),
        client.websocket_connect("ws://localhost:8000/socket", headers={"origin": origin}),
    ):
        pass


def test_our_own_pages_can_do_both(client):
    own = {"origin": "http://localhost:8000"}

    assert client.post("/", headers=own).status_code == 200
    with client.websocket_connect("ws://localhost:8000/socket", headers=own) as socket:
        assert socket.receive_text() == "hello"


@pytest.mark.parametrize("as_sent", [bytes, lambda body: iter([body])], ids=["declared", "chunked"])
def test_a_body_over_the_limit_is_refused_in_the_readers_language(client, as_sent):
    assert client.post("/", content=as_sent(bytes(BODY_LIMIT))).json() == BODY_LIMIT

    response = client.post("/", content=as_sent(bytes(BODY_LIMIT + 1)), headers={"accept-language": "es-AR"})

    assert response.status_code == 413
    assert "admite 4 MB" in response.json()["detail"]


def test_a_reply_may_load_nothing_from_another_host(client):
    assert client.get("/").headers["content-security-policy"].startswith("default-src 'self';")
