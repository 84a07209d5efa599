"""Credentials reach the service, and nothing else."""

import base64
import logging
from itertools import count

import pytest

from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.apis.parts import INTEGER, parameter, takes
from tests.support.workspaces import converse

SECRET = "plain words"
ENV = f'SHOP="{SECRET}"\nDOOR=tulip'


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def echo(status):
    return lambda request: (
        status,
        {"saw": [request.target, *request.headers.values()]},
        {"X-Saw": request.target},
    )


def oauth(server):
    credentials = {"client_id": "desk", "client_secret": "${SHOP}", "scopes": ["read", "write"]}
    return {"env": ENV, "auth": {"oauth": {"token_url": f"{server.url}/token"} | credentials}}


def issuing(seconds=3600):
    numbers = count(1)
    return [lambda _: (200, {"access_token": f"Zq8w{next(numbers)}Lp4Xv7", "expires_in": seconds})]


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({"headers": {"X-Shop": "${SHOP}"}}, SECRET),
        ({"headers": {"Authorization": "Token token=${SHOP}"}}, SECRET),
        ({"headers": {"X-Shop": "id_${SHOP}"}}, SECRET),
        ({"headers": {"X-Region": "${SHOP}"}}, SECRET),
        ({"headers": {"X-Shop": "${DOOR}"}}, "tulip"),
        ({"query": {"k": "${SHOP}"}}, "plain%20words"),
        ({"auth": {"bearer": "${SHOP}"}}, SECRET),
        ({"auth": {"basic": {"username": "desk", "password": "${SHOP}"}}}, encoded(f"desk:{SECRET}")),
        ({"auth": {"basic": {"username": "${SHOP}", "password": "X"}}}, encoded(f"{SECRET}:X")),
    ],
)
async def test_a_credential_is_sent_and_masked_when_echoed(api, service, caplog, settings, sent, status):
    caplog.set_level(logging.DEBUG)
    service.replies = [echo(status)]

    await api.write(env=ENV, **settings).call()

    [request] = service.received
    assert sent in f"{request.target} {request.headers}"
    assert "[secret]" in api.model.seen_by("support")
    assert sent not in f"{api.model.seen_by('support')} {api.turn} {caplog.text}"


async def test_a_header_that_is_no_secret_is_not_masked(api, service):
    service.replies = [(200, {"since": "2024-06-20", "channel": "chat", "count": 12})]
    api.write(
        env="STORE=12",
        headers={"Shop-Version": "2024-06-20", "X-Channel": "chat", "X-Store": "${STORE}"},
    )

    assert (await api.call()).output == {"since": "2024-06-20", "channel": "chat", "count": 12}


async def test_a_short_value_with_a_plain_name_is_an_ordinary_word_outside_the_replies(api, desk):
    api.write(env=ENV, headers={"X-Shop": "${DOOR}"})
    with FakeModel(support=[says("A tulip is a flower.")]) as model:
        turn = await (await converse(desk, api.folder, model)).ask("What is a tulip?")

    assert turn.answer == "A tulip is a flower."


async def test_a_model_is_offered_no_credential(api):
    headers = (
        "Authorization",
        "X-Api-Key",
        "Cookie",
        "Host",
        "X-Door",
        "X-Shop",
        "X-HTTP-Method-Override",
        "X-Note",
    )
    schemes = {
        name: {"type": "apiKey", "name": name, "in": at}
        for name, at in (("x-door", "header"), ("k", "query"))
    }
    operation = takes(parameter("k"), *(parameter(name, "header") for name in headers))
    api.write(
        operation=operation, document={"components": {"securitySchemes": schemes}}, headers={"x-shop": "1"}
    )

    assert list(api.tool.parameters["properties"]) == ["X-Note"]


def test_a_required_credential_must_be_in_the_settings(api):
    operation = takes(parameter("X-Api-Key", "header", required=True))

    assert 'headers: {X-Api-Key: "${KEY}"}' in api.write(operation=operation).mistakes
    assert api.write(operation=operation, headers={"x-api-key": "1"}).mistakes == ""


@pytest.mark.parametrize("settings", [{"auth": {"basic": "desk:${SHOP}"}}, {"headers": "X-Key ${SHOP}"}])
def test_a_mistake_does_not_quote_a_credential(api, settings):
    assert "must be a block" in api.write(env=ENV, **settings).mistakes
    assert SECRET not in api.mistakes


async def test_calls_made_together_share_one_token(api, service, elsewhere):
    elsewhere.replies, service.replies = issuing(), [echo(200)]
    api.write(operation=takes(parameter("n", schema=INTEGER)), **oauth(elsewhere))
    together = sum((calls("act", n=n) for n in range(1, 6)), calls("act", n=0))
    with FakeModel(support=[together, calls("act"), says("Done.")]) as model:
        turn = await (await converse(api.desk, api.folder, model)).ask("Go on.")

    [asked] = elsewhere.received
    assert asked.form == [("grant_type", "client_credentials"), ("scope", "read write")]
    assert asked.headers["authorization"] == f"Basic {encoded('desk:plain%20words')}"
    assert [each.headers["authorization"] for each in service.received] == ["Bearer Zq8w1Lp4Xv7"] * 7
    assert "Zq8w1Lp4Xv7" not in f"{model.seen_by('support')} {turn}"


async def test_an_expired_token_is_renewed(api, elsewhere):
    elsewhere.replies = issuing(seconds=0)
    api.write(**oauth(elsewhere))

    sent = [(await api.sent()).headers["authorization"] for _ in range(2)]

    assert sent == ["Bearer Zq8w1Lp4Xv7", "Bearer Zq8w2Lp4Xv7"]


async def test_a_read_renews_a_token_that_is_refused(api, service, elsewhere):
    elsewhere.replies, service.replies = issuing(), [(401, {}), (200, {})]

    assert (await api.write(**oauth(elsewhere)).sent()).headers["authorization"] == "Bearer Zq8w2Lp4Xv7"


async def test_a_write_with_a_refused_token_is_not_resent_but_the_next_has_a_new_one(api, service, elsewhere):
    elsewhere.replies, service.replies = issuing(), [echo(401), (200, {})]

    step = await api.write("POST /things", **oauth(elsewhere)).call()

    assert (step.write, len(service.received), "Zq8w" in step.error.message) == ("not_run", 1, False)
    assert (await api.sent()).headers["authorization"] == "Bearer Zq8w2Lp4Xv7"


async def test_a_server_that_wants_the_secret_in_the_form_gets_it_there(api, elsewhere):
    elsewhere.replies = [(401, {"error": "invalid_client"}), *issuing()]

    await api.write(**oauth(elsewhere)).sent()

    assert ("client_secret", SECRET) in elsewhere.received[1].form


@pytest.mark.parametrize("reply", [(401, {"error": "invalid_client"}), (500, {}), (200, []), "drop", "hang"])
async def test_a_write_without_a_token_plainly_failed(api, service, elsewhere, reply):
    elsewhere.replies = [reply]

    step = await api.write("POST /things", options={"timeout": 1}, **oauth(elsewhere)).call()

    assert (step.error.code, step.write, service.received) == ("sign_in_failed", "not_run", [])
