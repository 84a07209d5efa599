"""Consulting an agent on the A2A SDK's own server."""

import asyncio
import json
from decimal import Decimal

import pytest
from a2a.helpers import new_data_part, new_text_message
from a2a.types import Part
from starlette.responses import JSONResponse, RedirectResponse, Response, StreamingResponse

from chat_app.abilities.remote import a2a_card
from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.a2a_server import a2a_agent, said
from tests.support.workspaces import converse, steps_of, write_workspace

every_server = pytest.mark.parametrize(
    "kind",
    [
        {"version": version, "binding": binding, "streaming": streaming}
        for version, binding in (("1.0", "JSONRPC"), ("0.3", "JSONRPC"), ("1.0", "HTTP+JSON"))
        for streaming in (True, False)
    ],
    ids=lambda kind: " ".join(map(str, kind.values())),
)


@pytest.fixture(autouse=True)
def _no_kept_cards(monkeypatch):
    monkeypatch.setattr(a2a_card, "_kept", {})  # Another test's server may have had the same port.


@pytest.fixture
def consulting(desk, tmp_path):
    """A conversation in which each message makes the model put the next of `questions` to Legal."""

    async def begin(address, questions=("Is it valid?",), continues=False, **remote):
        agents = {
            "front": {"collaborators": [{"agent": "legal", "continues": continues}]},
            "legal": {"remote": {"a2a": address, **remote}},
        }
        replies = [each for text in questions for each in (calls("ask_legal", question=text), says("Done."))]
        folder = write_workspace(tmp_path / "firm", agents, files={".env": "LEGAL_KEY=key-0123456789"})
        return await converse(desk, folder, FakeModel(front=replies))

    return begin


async def consulted(conversation):
    return steps_of(await conversation.ask("I am Noor."), "agent")[0]


def detail_of(step):
    return step.steps[-1].error.message


async def in_chunks(task, text):
    await task.update_status("TASK_STATE_WORKING", said(task, "Reading…"))
    for at, chunk in enumerate(["It is ", "val", "id."]):
        await task.add_artifact([Part(text=chunk)], "answer", append=at > 0)
        await asyncio.sleep(0.05)
    await task.complete()


async def for_ever(task, text):
    await task.add_artifact([Part(text="So far so good. " * 20)])
    await asyncio.Event().wait()


async def asks_where(task, text):
    if text == "Paris":
        await task.add_artifact([Part(text="Valid in Paris.")])
        await task.complete()
    else:
        await task.add_artifact([Part(text="It depends.")])
        await task.requires_input(said(task, "Where was it signed?"))


@every_server
async def test_it_gets_the_question_alone_and_its_chunks_are_one_answer(consulting, kind):
    async with a2a_agent(in_chunks, **kind) as legal:
        step = await consulted(await consulting(legal.address, api_key_env="LEGAL_KEY"))

    [message] = legal.messages
    assert (step.status, step.output, step.totals.cost_usd) == ("completed", "It is valid.", None)
    assert ([part.text for part in message.parts], dict(message.metadata)) == (["Is it valid?"], {})
    assert {each.headers["authorization"] for each in legal.requests} == {"Bearer key-0123456789"}


@every_server
async def test_a_plain_message_is_an_answer_and_may_report_its_cost(consulting, kind):
    async def work(task, text):
        message = new_text_message("Yes.")
        message.metadata.update({"cost_usd": 0.012, "input_tokens": 30})
        await task.event_queue.enqueue_event(message)

    async with a2a_agent(work, makes_tasks=False, **kind) as legal:
        step = await consulted(await consulting(legal.address, share_user=True))

    assert (step.output, step.totals.cost_usd, step.totals.input_tokens) == ("Yes.", Decimal("0.012"), 30)
    assert legal.messages[0].metadata["user"]["name"]


@pytest.mark.parametrize("streaming", [True, False])
@pytest.mark.parametrize("at_the_end", [True, False])
async def test_without_an_artifact_its_last_words_are_the_answer(consulting, streaming, at_the_end):
    async def work(task, text):
        await task.update_status("TASK_STATE_WORKING", said(task, "Reading…" if at_the_end else "Yes."))
        await task.complete(said(task, "Yes.") if at_the_end else None)

    async with a2a_agent(work, streaming=streaming) as legal:
        assert (await consulted(await consulting(legal.address))).output == "Yes."


async def test_data_is_json_and_a_file_is_named_but_not_fetched(consulting):
    async def work(task, text):
        await task.add_artifact([Part(text="A draft")], "a")
        await task.add_artifact([Part(text="Terms:"), new_data_part({"país": "ES"})], "a")
        await task.add_artifact([Part(url=f"{legal.address}/a.pdf", filename="a.pdf")])
        await task.complete()

    async with a2a_agent(work) as legal:
        step = await consulted(await consulting(legal.address))

    assert (
        step.output == f'Terms:\n{{"país": "ES"}}\n\n(A file that was not read: a.pdf, {legal.address}/a.pdf)'
    )
    assert "/a.pdf" not in [each.url.path for each in legal.requests]


@every_server
async def test_the_next_question_continues_a_task_that_needs_input_and_then_a_new_one_begins(
    consulting, kind
):
    async with a2a_agent(asks_where, **kind) as legal:
        conversation = await consulting(legal.address, ["Is it valid?", "Paris", "And this one?"])
        first, second, _ = [await consulted(conversation) for _ in range(3)]

    assert (first.output, first.needs_input) == ("It depends.\n\nWhere was it signed?", True)
    assert (second.output, second.needs_input) == ("Valid in Paris.", False)
    asked, answered, other = [(message.task_id, message.context_id) for message in legal.messages]
    assert asked == answered and not set(asked) & set(other)


async def test_another_process_continues_the_task(consulting, desk, tmp_path):
    async with a2a_agent(asks_where) as legal, Desk.open(desk.config, Mode(local=True)) as other:
        conversation = await consulting(legal.address, ["Is it valid?", "Paris"])
        await consulted(conversation)
        await other.add_workspace(tmp_path / "firm")
        other.dry_runs.update(desk.dry_runs)
        conversation.desk = other

        assert (await consulted(conversation)).output == "Valid in Paris."
    assert len({message.task_id for message in legal.messages}) == 1


async def test_a_task_that_it_has_forgotten_is_not_continued(consulting):
    gone = {"jsonrpc": "2.0", "id": 1, "error": {"code": -32001, "message": "Task not found"}}
    async with a2a_agent(asks_where) as legal:
        conversation = await consulting(legal.address, ["Is it valid?", "Paris"])
        await consulted(conversation)
        legal.intercept = lambda call: call["method"] == "GetTask" and JSONResponse(gone)

        assert (await consulted(conversation)).output == "Valid in Paris."
    assert len({message.task_id for message in legal.messages}) == len(legal.messages) == 2


async def test_continues_keeps_the_context_and_the_card_is_fetched_once(consulting):
    async with a2a_agent(in_chunks) as legal:
        conversation = await consulting(legal.address, ["One?", "Two?"], continues=True)
        await consulted(conversation)
        await consulted(conversation)

    first, second = legal.messages
    assert first.context_id == second.context_id and first.task_id != second.task_id
    assert [each.method for each in legal.requests].count("GET") == 1


@pytest.mark.parametrize(
    ("ending", "code"),
    [("failed", "failed"), ("cancel", "failed"), ("reject", "declined"), ("requires_auth", "waiting")],
)
async def test_a_task_that_ends_badly_fails_its_step_alone(consulting, ending, code):
    async def work(task, text):
        await task.add_artifact([Part(text="Half of it")])
        await getattr(task, ending)(said(task, "No licence."))

    async with a2a_agent(work) as legal:
        turn = await (await consulting(legal.address)).ask("Hello")

    [step] = steps_of(turn, "agent")
    assert (turn.answer, step.error.code, detail_of(step)) == ("Done.", f"remote_{code}", "No licence.")
    assert len(legal.messages) == 1


@every_server
async def test_stop_cancels_the_remote_task(consulting, desk, kind):
    async with a2a_agent(for_ever, **kind) as legal:
        conversation = await consulting(legal.address)
        await conversation.send("Hello")
        await conversation.until(lambda turn: any(step.output for step in steps_of(turn, "agent")))

        await desk.stop(conversation.person, conversation.thread)

        await conversation.until(lambda turn: turn.status == "cancelled")
        await asyncio.wait_for(legal.cancelled.wait(), 60)


async def test_the_timeout_cancels_the_remote_task(consulting):
    async with a2a_agent(for_ever) as legal:
        step = await consulted(await consulting(legal.address, timeout=3))

        assert (step.error.code, step.outcome_unknown) == ("remote_timeout", True)
        await asyncio.wait_for(legal.cancelled.wait(), 60)


async def test_an_endless_answer_is_dropped_and_its_task_cancelled(consulting):
    async def work(task, text):
        await task.add_artifact([Part(text="x" * 60_000)], "a")
        await task.add_artifact([Part(text="x" * 60_000)], "a", append=True)
        await asyncio.Event().wait()

    async with a2a_agent(work) as legal:
        assert (await consulted(await consulting(legal.address))).error.code == "remote_too_long"
        await asyncio.wait_for(legal.cancelled.wait(), 60)


def result(value):
    return {"jsonrpc": "2.0", "id": 1, "result": value}


async def test_after_a_broken_stream_the_task_is_fetched_and_the_question_not_resent(consulting):
    task = {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}
    done = task | {"status": {"state": "TASK_STATE_COMPLETED"}, "artifacts": [{"parts": [{"text": "Yes."}]}]}
    event = f"data: {json.dumps(result({'task': task}))}\n\n"
    cut = StreamingResponse(iter([event]), media_type="text/event-stream", headers={"content-length": "9999"})
    replies, methods = [cut, Response(status_code=502), JSONResponse(result(done))], []

    async with a2a_agent(in_chunks) as legal:
        legal.intercept = lambda call: methods.append(call["method"]) or replies.pop(0)
        step = await consulted(await consulting(legal.address))

    assert (step.output, methods) == ("Yes.", ["SendStreamingMessage", "GetTask", "GetTask"])


@pytest.mark.parametrize("version", ["1.0", "0.3"])
@pytest.mark.parametrize("streaming", [True, False])
async def test_nonsense_fails_the_step_and_is_not_resent(consulting, version, streaming, caplog):
    bodies = [[], None, {}, result(None), result([1]), result({"task": 7}), result({"kind": "task"})]
    replies = [Response("<html>"), Response(b"\xff"), Response("[" * 50_000), *map(JSONResponse, bodies)]

    async with a2a_agent(in_chunks, version, streaming) as legal:
        conversation = await consulting(legal.address, ["Is it valid?"] * len(replies))
        left = iter(replies)
        legal.intercept = lambda call: next(left)
        steps = [await consulted(conversation) for _ in replies]

    assert {(step.error.code, step.outcome_unknown) for step in steps} == {("remote_bad_reply", True)}
    assert [each.method for each in legal.requests].count("POST") == len(replies)
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize(
    ("status", "rpc_code", "code", "may_have_acted"),
    [
        (401, None, "remote_refused", False),
        (500, None, "remote_failed", True),
        (200, -32601, "remote_refused", False),
        (200, -32603, "remote_failed", True),
    ],
)
async def test_only_a_refusal_is_known_to_have_done_nothing(
    consulting, status, rpc_code, code, may_have_acted
):
    body = {"jsonrpc": "2.0", "id": 1, "error": {"code": rpc_code, "message": "No."}}
    async with a2a_agent(in_chunks) as legal:
        legal.intercept = lambda call: JSONResponse(body, status)
        step = await consulted(await consulting(legal.address))

    assert (step.error.code, step.outcome_unknown) == (code, may_have_acted)


async def test_a_card_that_names_another_host_gets_nothing_sent_there(consulting):
    async with a2a_agent(in_chunks) as legal, a2a_agent(in_chunks) as other:
        legal.card = other.card
        step = await consulted(await consulting(legal.address, api_key_env="LEGAL_KEY"))

    assert (step.error.code, step.outcome_unknown, other.requests) == ("remote_not_set_up", False, [])
    assert f"says to call {other.address}" in detail_of(step)


async def test_a_redirect_to_another_host_is_not_followed(consulting):
    async with a2a_agent(in_chunks) as legal, a2a_agent(in_chunks) as other:
        legal.intercept = lambda call: RedirectResponse(other.address)
        step = await consulted(await consulting(legal.address, api_key_env="LEGAL_KEY"))

    assert (step.status, other.requests) == ("failed", [])


@pytest.mark.parametrize("path", ["", "/", "/.well-known/agent.json"])
async def test_an_older_card_that_names_where_it_listens_is_found_and_used(consulting, path):
    async with a2a_agent(in_chunks, "0.3") as legal:
        legal.card_path = "/.well-known/agent.json"
        legal.card |= {"url": legal.address.replace("127.0.0.1", "localhost"), "protocolVersion": "0.2.5"}

        assert (await consulted(await consulting(legal.address + path))).output == "It is valid."


async def test_a_wrong_address_says_where_the_card_was_sought(consulting):
    async with a2a_agent(in_chunks) as legal:
        step = await consulted(await consulting(f"{legal.address}/law"))

    assert "no agent card at /law/.well-known/agent-card.json" in detail_of(step)
    assert not step.outcome_unknown
