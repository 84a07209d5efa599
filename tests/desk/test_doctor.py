"""The checks of a model, against a provider on loopback."""

import json
import socket
from decimal import Decimal

import pytest
from sqlalchemy import select

from chat_app.models.endpoints import find_endpoint
from chat_app.store.spending import charges
from tests.models.native.test_client import TRAFFIC
from tests.support.model_server import Answer, refuses
from tests.support.provider_server import KEY, ProviderServer, capable
from tests.support.workspaces import write_workspace

HOUSE = "openai-chat:house"
PRICES = {HOUSE: {"input": 1, "output": 5}}
WHOLE = json.dumps({"choices": [{"message": {"content": "1, 2, 3"}, "finish_reason": "stop"}]}).encode()


@pytest.fixture
def provider():
    with ProviderServer(key=KEY) as server:
        yield server


@pytest.fixture
def diagnose(desk, provider, tmp_path):
    async def run(model=HOUSE, url=provider.url, key=KEY, **settings):
        files = {
            ".env": f"OPENAI_BASE_URL={url}\nOPENAI_API_KEY={key}\nVLLM_BASE_URL={url}\nVLLM_API_KEY={key}"
        }
        folder = write_workspace(
            tmp_path / "shop", {"front": {}}, files=files, **{"prices": PRICES} | settings
        )
        workspace = await desk.add_workspace(folder)
        return await desk.connector.diagnose(find_endpoint(model, workspace), workspace)

    return run


def problems(diagnosis):
    return {
        check: (finding.status, finding.sentence("en"))
        for check, finding in diagnosis.findings.items()
        if finding.status in ("failed", "warning")
    }


async def test_a_good_model_passes_every_check_and_its_cost_is_recorded(diagnose, desk):
    diagnosis = await diagnose()
    assert {finding.status for finding in diagnosis.findings.values()} == {"passed"}
    assert diagnosis.usd == Decimal("0.0004")
    query = select(charges.c.person, charges.c.nano_usd)
    rows = await desk.db.read(lambda connection: connection.execute(query).all())
    assert rows == [("(model checks)", 200_000)] * 2


@pytest.mark.parametrize(
    ("replies", "check", "status", "fix"),
    [
        ([refuses(402, "Insufficient credits")], "key", "failed", "Add some"),
        ([refuses(429)], "streams", "failed", "Wait a minute"),
        ([refuses(404, "model_not_found")], "model", "failed", "Check its name"),
        ([Answer(raw=b"<html>Welcome</html>")], "streams", "failed", "the address is the API's"),
        ([Answer("1, 2, 3", cut_after=1)], "streams", "failed", "No whole reply"),
        (["1, 2", "It is sunny."], "tools", "failed", "--jinja"),
        (["1, 2", refuses(400, "house does not support tools")], "tools", "failed", "made for tool calling"),
        (["1, 2", '<tool_call>{"name": "get_weather"}</tool_call>'], "tools", "failed", "call as text"),
        (["1, 2", Answer(calls=[("get_weather", "{city")])], "tools", "failed", "made for tool calling"),
        ([Answer("1, 2", usage=None), capable], "usage", "warning", "include_usage"),
    ],
)
async def test_each_fault_is_found_by_its_own_check_with_a_fix(
    diagnose, provider, replies, check, status, fix
):
    provider.script(*replies)
    [(found, (found_status, sentence))] = problems(await diagnose()).items()
    assert (found, found_status) == (check, status)
    assert fix in sentence


async def test_a_reply_that_comes_whole_is_not_streaming(diagnose, provider):
    provider.script(Answer(raw=WHOLE, headers={"content-type": "application/json"}), capable)
    assert "Turn on streaming" in problems(await diagnose())["streams"][1]


async def test_a_refused_key_names_its_variable_and_costs_nothing(diagnose):
    diagnosis = await diagnose(key="sk-wrong-0123456789")
    assert "OPENAI_API_KEY" in problems(diagnosis)["key"][1]
    assert "sk-wrong" not in repr(diagnosis)
    assert (diagnosis.findings["tools"].status, diagnosis.usd) == ("skipped", 0)


async def test_a_server_that_is_away_names_the_address_variable(diagnose):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        diagnosis = await diagnose(url=f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert list(problems(diagnosis)) == ["reachable"]
    assert "OPENAI_BASE_URL" in problems(diagnosis)["reachable"][1]


async def test_an_unknown_model_is_answered_with_the_servers_own(diagnose, provider):
    provider.script(refuses(404, "model_not_found"))
    assert "such as: house," in problems(await diagnose("openai-chat:huose"))["model"][1]


async def test_the_providers_own_shutdown_date_is_reported(diagnose, provider):
    provider.pages["/v1/models"] = (200, {"data": [{"id": "house", "shutdown_date": "2999-01-14"}]})
    assert "2999-01-14" in problems(await diagnose())["model"][1]


async def test_a_price_may_be_missing_reported_or_not_needed(diagnose, provider):
    assert "frontdesk prices --refresh" in problems(await diagnose(prices={}))["price"][1]
    assert problems(await diagnose("vllm:house", prices={})) == {}
    usage = {"prompt_tokens": 9, "completion_tokens": 9, "cost": 0.002}
    provider.script(Answer("1, 2", usage=usage), Answer(calls=[("get_weather", {"city": "x"})], usage=usage))
    reported = await diagnose(prices={})
    assert (problems(reported), reported.usd) == ({}, Decimal("0.004"))


async def test_the_workspaces_cap_binds_the_checks(diagnose, provider):
    diagnosis = await diagnose(caps={"workspace": {"daily_usd": "0.0001"}})
    assert "spending cap" in problems(diagnosis)["streams"][1]
    assert provider.requests == []


@pytest.mark.parametrize("name", TRAFFIC)
async def test_a_providers_own_protocol_passes_and_connects(desk, provider, tmp_path, name):
    traffic = b"".join(TRAFFIC[name]).replace(b'"find"', b'"get_weather"')
    provider.script(Answer(raw=traffic.replace(b'"n"', b'"city"').replace(b'"n\\"', b'"city\\"')))
    workspace = await desk.add_workspace(write_workspace(tmp_path / "shop", {"front": {}}))
    service, _, model = name.partition(":")
    attempt = await desk.connector.begin(workspace, service, provider.origin, KEY)
    await desk.connector.check_and_connect(workspace, attempt.id, model)
    assert (problems(attempt.diagnosis), attempt.diagnosis.basis) == ({}, "computed")
    assert desk.workspace("shop").default_model == name
