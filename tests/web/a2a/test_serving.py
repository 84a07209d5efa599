"""A workspace, consulted by the A2A SDK's own client."""

import asyncio
import json
import re
import subprocess
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import httpx
import pytest
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.helpers import new_data_part
from a2a.types import TaskState as State
from a2a.utils import errors
from sqlalchemy import delete

from chat_app.abilities.remote.chain import DRY_RUN_HEADER
from chat_app.desk.access import OWNER
from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.store.tokens import tokens
from chat_app.workspace.folders import bundled
from tests.support.accounts import add_account
from tests.support.model_server import MODEL, Answer, ModelServer, calls, refuses
from tests.support.serving import serving
from tests.support.workspaces import write_workspace

TOOLS = '''
@tool(needs_approval=lambda ctx, amount: "operator" if amount > 100 else True, local=True)
def pay(amount: int) -> str:
    """Pay."""
    return "paid"
'''
AGENTS = {
    "front": {
        "collaborators": ["back", "payroll"],
        "tools": ["pay"],
        "hand_off": True,
        "guardrails": [{"kind": "blocked_terms", "at": "input", "terms": ["heron"], "action": "block"}],
    },
    "back": {},
    "payroll": {"audience": ["role:operator"]},
}
LONG = " ".join(f"word{number}" for number in range(60))
CARD = "/a2a/bank/.well-known/agent-card.json"
both_versions = pytest.mark.parametrize("version", ["1.0", "0.3"])
streamed_or_not = pytest.mark.parametrize("streaming", [False, True])


@pytest.fixture
def model(monkeypatch):
    with ModelServer("Hello there.") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def settings():
    return {}


@pytest.fixture
async def bank(desk, model, tmp_path, settings):
    prices = {MODEL: {"input": 3, "output": 15}}
    folder = write_workspace(tmp_path / "bank", AGENTS, TOOLS, model=MODEL, prices=prices, **settings)
    await desk.add_workspace(folder)
    roles = {"ada": "user", "bob": "user", "olga": "operator"}
    people = {name: await add_account(desk, name, bank=role) for name, role in roles.items()}
    async with AsyncExitStack() as stack:
        here = await stack.enter_async_context(serving(desk))

        async def http(who="ada", address=here, **headers):
            headers |= people[who].headers if who else {}
            made = httpx.AsyncClient(base_url=address, headers=headers, trust_env=False, timeout=60)
            return await stack.enter_async_context(made)

        async def client(who="ada", version="1.0", streaming=False, address=here, **headers):
            connection = await http(who, address, **headers)
            card = await A2ACardResolver(connection, f"{address}/a2a/bank").get_agent_card()
            del card.supported_interfaces[1 if version == "1.0" else 0]
            return ClientFactory(ClientConfig(streaming=streaming, httpx_client=connection)).create(card)

        async def replica():
            other = await stack.enter_async_context(Desk.open(desk.config, Mode()))
            await other.add_workspace(folder)
            return await stack.enter_async_context(serving(other))

        yield SimpleNamespace(http=http, client=client, replica=replica, folder=folder)
        model.release()


def request(*parts, wait=True, **fields):
    parts = [types.Part(text=part) if isinstance(part, str) else part for part in parts]
    message = types.Message(**{"message_id": uuid4().hex, "role": "ROLE_USER", "parts": parts} | fields)
    return types.SendMessageRequest(message=message, configuration={"return_immediately": not wait})


async def gathered(events):
    """The task, as a client puts it together."""
    task = (await anext(events)).task
    async for event in events:
        if event.HasField("status_update"):
            task.status.CopyFrom(event.status_update.status)
            task.metadata.CopyFrom(event.status_update.metadata)
            continue
        if not event.artifact_update.append:
            del task.artifacts[:]
        task.artifacts.append(event.artifact_update.artifact)
    return task


async def ask(client, *parts, **fields):
    return await gathered(client.send_message(request(*parts, **fields)))


def answer_of(task):
    return "".join(part.text for artifact in task.artifacts for part in artifact.parts)


def turn_of(task):
    return json.loads(task.metadata["frontdesk"]["turn"])


def card_of(task):
    return turn_of(task)["approvals"][0]["id"]


def rpc(text="Hello", **fields):
    message = {"messageId": uuid4().hex, "role": "user", "parts": [{"kind": "text", "text": text}], **fields}
    return {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": message}}


@both_versions
@streamed_or_not
async def test_a_task_has_the_answer_steps_and_cost(bank, model, version, streaming):
    model.script(calls("ask_back", question="Paid?"), "Yes.", LONG)

    task = await ask(await bank.client(version=version, streaming=streaming), "Is it paid?")

    assert (task.status.state, answer_of(task)) == (State.TASK_STATE_COMPLETED, LONG)
    assert task.metadata["frontdesk"]["totals"]["cost_usd"] == "0.0018"
    assert [step["kind"] for step in turn_of(task)["steps"]] == ["model", "agent", "model"]


async def test_a_stream_gives_chunks_before_the_end_and_replaces_what_was_only_a_preamble(bank, model):
    model.script(Answer(LONG, [("ask_back", {"question": "?"})], stall_after=50), "Yes.", "It is paid.")
    events = (await bank.client(streaming=True)).send_message(request("Is it paid?"))

    task = (await anext(events)).task
    early = answer_of(task) or (await anext(events)).artifact_update.artifact.parts[0].text
    model.release()
    *_, last_chunk, end = [event async for event in events]

    assert early and LONG.startswith(early)
    update = last_chunk.artifact_update
    assert (update.artifact.parts[0].text, update.append, update.last_chunk) == ("It is paid.", False, True)
    assert end.status_update.status.state == State.TASK_STATE_COMPLETED


@pytest.mark.parametrize("chosen", ["", "session:1"])
async def test_a_context_is_a_conversation_of_that_caller_alone(bank, model, chosen):
    ada, bob = await bank.client(), await bank.client("bob")
    first = await ask(ada, "My code is 4471.", context_id=chosen)

    second = await ask(ada, "What is it?", context_id=first.context_id)
    await ask(bob, "What is it?", context_id=first.context_id)

    assert second.context_id == first.context_id == (chosen or turn_of(first)["thread"])
    assert ["4471" in seen for seen in model.requests] == [True, True, False]


@pytest.mark.parametrize("settings", [{"reviewer": "operator"}])
@pytest.mark.parametrize("who", ["bob", "olga"])
async def test_nobody_reaches_another_callers_task(bank, model, who):
    model.script(calls("pay", amount=5))
    ada, other = await bank.client(), await bank.client(who, streaming=True)
    task = await ask(ada, "Pay 5")

    for attempt in (
        other.get_task(types.GetTaskRequest(id=task.id)),
        other.cancel_task(types.CancelTaskRequest(id=task.id)),
        anext(other.subscribe(types.SubscribeToTaskRequest(id=task.id))),
        ask(other, f"approve {card_of(task)}", task_id=task.id),
    ):
        with pytest.raises(errors.TaskNotFoundError):
            await attempt
    with pytest.raises(errors.InvalidParamsError):
        await ask(other, f"approve {card_of(task)}")

    assert not (await other.list_tasks(types.ListTasksRequest(context_id=task.context_id))).tasks
    assert (await ada.get_task(types.GetTaskRequest(id=task.id))).status == task.status


async def test_a_repeated_message_runs_once_even_across_replicas(bank, model):
    clients = [await bank.client(), await bank.client(address=await bank.replica())]

    tasks = await asyncio.gather(*(ask(client, "Hello", message_id="m1") for client in clients * 2))
    tasks.append(await ask(clients[0], "Hello", message_id="m1"))

    assert {(task.id, answer_of(task)) for task in tasks} == {(tasks[0].id, "Hello there.")}
    assert len(model.requests) == 1
    assert (await ask(await bank.client("bob"), "Hello", message_id="m1")).id != tasks[0].id


@both_versions
async def test_another_replica_follows_and_cancels_a_task(bank, model, version):
    model.script(Answer("Slowly now.", stall_after=1))
    task = await ask(await bank.client(), "Hello", wait=False)
    there = await bank.client(version=version, streaming=True, address=await bank.replica())
    events = there.subscribe(types.SubscribeToTaskRequest(id=task.id))
    assert (await anext(events)).task.status.state == State.TASK_STATE_WORKING

    cancelled = await there.cancel_task(types.CancelTaskRequest(id=task.id))

    assert cancelled.status.state == State.TASK_STATE_CANCELED
    assert [event async for event in events][-1].status_update.status.state == State.TASK_STATE_CANCELED
    assert (await there.cancel_task(types.CancelTaskRequest(id=task.id))).status == cancelled.status


async def test_an_ended_task_takes_no_message_subscriber_or_cancellation(bank):
    client = await bank.client(streaming=True)
    task = await ask(client, "Hello")

    with pytest.raises(errors.UnsupportedOperationError, match="contextId and no taskId"):
        await ask(client, "More", task_id=task.id)
    with pytest.raises(errors.UnsupportedOperationError):
        await anext(client.subscribe(types.SubscribeToTaskRequest(id=task.id)))
    with pytest.raises(errors.TaskNotCancelableError):
        await client.cancel_task(types.CancelTaskRequest(id=task.id))
    with pytest.raises(errors.InvalidParamsError, match="another context"):
        await ask(client, "More", task_id=task.id, context_id="other")


@both_versions
@streamed_or_not
@pytest.mark.parametrize(("decision", "typed"), [("approve", False), ("reject", True)])
async def test_a_decision_continues_the_same_task(bank, model, version, streaming, decision, typed):
    model.script(calls("pay", amount=5), "Done.")
    client = await bank.client(version=version, streaming=streaming)
    task = await ask(client, "Pay 5")
    assert task.status.state == State.TASK_STATE_INPUT_REQUIRED
    assert f'pay {{"amount": 5}}\nReply "approve {card_of(task)}"' in task.status.message.parts[0].text
    card = card_of(task)
    reply = (
        f"{decision.title()} {card}." if typed else new_data_part({"approval": card, "decision": decision})
    )

    ended = await ask(client, reply, task_id=task.id)

    assert (ended.id, ended.status.state, answer_of(ended)) == (task.id, State.TASK_STATE_COMPLETED, "Done.")
    assert ("paid" in model.requests[-1]) == (decision == "approve")


async def test_no_other_words_settle_a_card(bank, model):
    model.script(calls("pay", amount=5))
    client = await bank.client()
    task = await ask(client, "Pay 5")
    card = card_of(task)

    for words in ("yes", "approve", f"do not approve {card}", f"approve {card} if it is free"):
        assert (await ask(client, words, task_id=task.id)).status == task.status
    assert (await ask(client, "yes", context_id=task.context_id)).status == task.status
    with pytest.raises(errors.InvalidParamsError, match="A decision has"):
        await ask(client, new_data_part({"approval": card, "decision": "maybe"}), task_id=task.id)
    assert len(model.requests) == 1


async def test_a_repeated_decision_does_not_settle_the_next_card(bank, model):
    model.script(calls("pay", amount=5), calls("pay", amount=6), "Done.")
    client = await bank.client()
    task = await ask(client, "Pay 5, then 6")
    reply = f"approve {card_of(task)}"

    tasks = await asyncio.gather(*(ask(client, reply, task_id=task.id) for _ in range(2)))
    tasks.append(await ask(client, reply, task_id=task.id))

    assert [turn_of(each)["approvals"][0]["input"] for each in tasks] == [{"amount": 6}] * 3
    with pytest.raises(errors.UnsupportedOperationError):
        await ask(client, f"reject {card_of(task)}", task_id=task.id)


async def test_a_card_for_staff_waits_for_them_and_a_subscriber_sees_the_end(bank, model, desk):
    model.script(calls("pay", amount=500), "Hello again.", "Done.")
    client = await bank.client(streaming=True)
    task = await ask(client, "Pay 500")
    assert task.status.state == State.TASK_STATE_AUTH_REQUIRED
    refused = await (await bank.http()).post("/a2a/bank", json=rpc(f"approve {card_of(task)}"))
    assert refused.status_code == 403
    assert answer_of(await ask(client, "Hello", context_id=task.context_id)) == "Hello again."
    events = client.subscribe(types.SubscribeToTaskRequest(id=task.id))
    await anext(events)

    await desk.decide(OWNER, card_of(task), True)

    *_, chunk, end = [event async for event in events]
    assert chunk.artifact_update.artifact.parts[0].text == "Done."
    assert end.status_update.status.state == State.TASK_STATE_COMPLETED


@pytest.mark.parametrize("amount", [5, 500])
async def test_cancelling_a_waiting_task_withdraws_its_card(bank, model, desk, amount):
    model.script(calls("pay", amount=amount))
    client = await bank.client()
    task = await ask(client, "Pay")

    cancelled = await client.cancel_task(types.CancelTaskRequest(id=task.id))

    assert cancelled.status.state == State.TASK_STATE_CANCELED
    assert (await desk.approvals.find_card(card_of(task))).state == "withdrawn"


async def test_after_a_hand_off_staff_replies_are_tasks_of_the_context(bank, model, desk):
    model.script(calls("hand_off", reason="Asked for."))
    client = await bank.client()
    task = await ask(client, "A person, please")
    more = await ask(client, "Anyone?", context_id=task.context_id)
    await desk.hand_offs.claim(OWNER, task.context_id)
    await desk.hand_offs.reply(OWNER, task.context_id, "Here I am.")

    listed = await client.list_tasks(
        types.ListTasksRequest(context_id=task.context_id, include_artifacts=True)
    )

    assert (task.status.state, turn_of(task)["status"]) == (State.TASK_STATE_COMPLETED, "handed_off")
    assert "with our team" in answer_of(more)
    assert answer_of(listed.tasks[0]) == "Here I am."


async def test_tasks_are_listed_newest_first_in_pages(bank):
    client = await bank.client()
    made = [(await ask(client, text)).id for text in ("One", "Two", "Three")]
    blocked = await ask(client, "A heron")
    wanted = {"status": State.TASK_STATE_COMPLETED, "page_size": 2}

    first = await client.list_tasks(types.ListTasksRequest(**wanted))
    second = await client.list_tasks(types.ListTasksRequest(**wanted, page_token=first.next_page_token))

    assert blocked.status.state == State.TASK_STATE_REJECTED
    assert [task.id for task in (*first.tasks, *second.tasks)] == made[::-1]
    assert (first.total_size, second.next_page_token) == (3, "")


async def test_a_models_failure_fails_the_task(bank, model):
    model.script(refuses(400))

    task = await ask(await bank.client(), "Hello")

    assert (task.status.state, list(task.artifacts)) == (State.TASK_STATE_FAILED, [])
    assert task.status.message.parts[0].text == turn_of(task)["answer"] != ""


@pytest.mark.parametrize("settings", [{"caps": {"person": {"daily_usd": "0.0000001"}}}])
async def test_a_spending_cap_rejects_the_task(bank, model):
    task = await ask(await bank.client(), "Hello")

    assert (task.status.state, turn_of(task)["error"]["code"]) == (State.TASK_STATE_REJECTED, "spending_cap")
    assert model.requests == []


@pytest.mark.parametrize("settings", [{"caps": {"messages_per_minute": 1}}])
async def test_the_rate_limit_is_shared_with_v1(bank):
    http = await bank.http()
    asked = {"model": "bank", "messages": [{"role": "user", "content": "Hello"}]}
    assert (await http.post("/v1/chat/completions", json=asked)).status_code == 200

    refused = await http.post("/a2a/bank", json=rpc())

    assert (refused.status_code, refused.json()["error"]["data"]) == (429, {"code": "too_fast"})
    assert int(refused.headers["retry-after"]) > 0


@pytest.mark.parametrize("settings", [{"sees": {"user": "agents"}}])
async def test_what_a_role_may_not_see_is_in_no_task(bank, model):
    model.script(calls("ask_back", question="A private question"), "Yes.", "It is paid.")

    task = await ask(await bank.client(), "Is it paid?")

    assert turn_of(task)["totals"] is None
    assert "private" not in str(task) and MODEL not in str(task)


@streamed_or_not
async def test_a_key_revoked_during_a_task_does_not_get_the_answer(bank, model, desk, streaming):
    model.script(Answer("The code is 4471.", stall_after=1))
    asking = asyncio.create_task(ask(await bank.client(streaming=streaming), "Hello"))
    assert await asyncio.to_thread(model.stalled.wait, 60)

    await desk.db.write(lambda connection: connection.execute(delete(tokens)))
    model.release()

    with pytest.raises(errors.InvalidRequestError, match="key"):
        await asking


async def test_files_and_push_notifications_are_refused(bank, model):
    client = await bank.client()
    with_push = request("Hello")
    with_push.configuration.task_push_notification_config.url = model.url

    for part in (types.Part(url=model.url), types.Part(raw=b"%PDF")):
        with pytest.raises(errors.ContentTypeNotSupportedError):
            await ask(client, "Read this", part)
    with pytest.raises(errors.PushNotificationNotSupportedError):
        await anext(client.send_message(with_push))
    with pytest.raises(errors.PushNotificationNotSupportedError):
        await client.create_task_push_notification_config(types.TaskPushNotificationConfig(url=model.url))
    assert model.requests == []


async def test_data_is_read_as_json_and_checked_like_text(bank, model):
    client = await bank.client()

    await ask(client, "Look:", new_data_part({"bird": "cigüeña"}))
    blocked = await ask(client, new_data_part({"bird": "heron"}))

    assert [seen.question for seen in model.requests] == ['Look:\n{"bird": "cigüeña"}']
    assert blocked.status.state == State.TASK_STATE_REJECTED


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"context_id": "a/b"}, "contextId"),
        ({"role": "ROLE_AGENT"}, "role"),
        ({"message_id": ""}, "Validation"),
    ],
)
async def test_a_faulty_message_is_told_what_is_wrong(bank, fields, says):
    with pytest.raises(errors.InvalidParamsError, match=says):
        await ask(await bank.client(), "Hello", **fields)


async def test_the_card_lists_and_a_message_reaches_only_the_callers_agents(bank):
    async def skills(who):
        return [skill["id"] for skill in (await (await bank.http(who)).get(CARD)).json()["skills"]]

    to_payroll = {"metadata": {"frontdesk": {"agent": "payroll"}}}

    assert (sorted(await skills("ada")), "payroll" in await skills("olga")) == (["back", "front"], True)
    assert (await (await bank.http(None)).get(CARD)).status_code == 401
    assert turn_of(await ask(await bank.client("olga"), "Hi", **to_payroll))["steps"][0]["agent"] == "payroll"
    with pytest.raises(errors.InvalidParamsError):
        await ask(await bank.client(), "Hi", **to_payroll)


@pytest.mark.parametrize("settings", [{"guests": True, "description": "Your bank."}])
async def test_a_guest_may_ask_and_is_not_shown_the_agents(bank):
    made = await (await bank.http(None)).post("/v1/guests", json={"workspace": "bank"})
    guest = {"authorization": f"Bearer {made.json()['token']}"}

    card = await (await bank.http(None, **guest)).get(CARD)
    task = await ask(await bank.client(None, **guest), "Hello")

    assert [skill["description"] for skill in card.json()["skills"]] == ["Your bank."]
    assert (answer_of(task), turn_of(task)["totals"]) == ("Hello there.", None)


async def test_a_dry_run_can_neither_continue_a_real_conversation_nor_settle_its_card(bank, model):
    model.script(calls("pay", amount=5))
    task = await ask(await bank.client(), "Pay 5")
    dry = await bank.client(**{DRY_RUN_HEADER: "true"})

    for words in ("Hello", f"approve {card_of(task)}"):
        with pytest.raises(errors.UnsupportedOperationError):
            await ask(dry, words, context_id=task.context_id)
    assert len(model.requests) == 1


def test_the_sdk_is_not_imported_until_it_is_used():
    program = (
        "import sys, types, chat_app.web.app as web\n"
        "from chat_app.desk.config import Mode\n"
        "web.create_app(types.SimpleNamespace(mode=Mode()))\n"
        "assert 'chat_app.web.api.a2a' in sys.modules and 'a2a' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


async def test_the_card_has_the_public_address_for_both_versions(bank, desk, monkeypatch):
    public = desk.callers.settings.model_copy(update={"public_url": "https://desk.example/"})
    monkeypatch.setattr(desk.callers, "settings", public)

    card = (await (await bank.http()).get(CARD)).json()

    assert {card["url"], *(each["url"] for each in card["supportedInterfaces"])} == {
        "https://desk.example/a2a/bank"
    }
    assert card["security"] == [{"bearer": []}]


async def test_the_example_in_the_docs_runs(capsys):
    page = (Path(__file__).parents[3] / "docs/a2a.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    async with Desk.open(Config(), Mode(local=True)) as desk, serving(desk) as address:
        await desk.add_workspace(bundled("agents") / "hotel")
        await asyncio.to_thread(exec, example.replace("http://127.0.0.1:8000", address), {})

    printed = capsys.readouterr().out
    assert "TASK_STATE_COMPLETED" in printed and "dog" in printed.lower()
