"""A specialist that is a function in tools.py, and the docs' examples for three frameworks."""

import asyncio
import json
import re
from decimal import Decimal
from pathlib import Path

import pytest

from chat_app.abilities.remote.breaker import FAILURE_LIMIT
from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.command import frontdesk
from tests.support.model_server import Answer, ModelServer
from tests.support.remote import ASK, QUESTION, consult, firm, results
from tests.support.serving import serving
from tests.support.workspaces import converse, steps_of

FUNCTION = {"function": "ask_legal"}
PAGE = (Path(__file__).parents[3] / "docs" / "remote.md").read_text(encoding="utf-8")


def function(body, signature="def ask_legal(question)"):
    return f"import asyncio, sys, time\n{signature}:\n" + "".join(
        f"    {line}\n" for line in body.split("; ")
    )


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    ("body", "usd"),
    [
        ("return 'Thirty days.'", None),
        ("return {'text': 'Thirty days.', 'cost_usd': 0.02}", Decimal("0.02")),
        ("return {'text': 'Thirty days.', 'cost_usd': float('nan')}", None),
        ("return {'text': 'Thirty days.', 'cost_usd': '-1'}", None),
        ("yield 'Thirty '; yield 'days.'; yield {'cost_usd': '0.02'}", Decimal("0.02")),
        ("yield None; yield 'Thirty days.'; yield {'cost_usd': None}", None),
    ],
)
async def test_it_gives_text_and_perhaps_a_cost(desk, tmp_path, kind, body, usd):
    folder = firm(tmp_path, FUNCTION, tools=function(body, f"{kind} ask_legal(text)"))
    _, step, _ = await consult(desk, folder)

    assert (step.output, step.totals.cost_usd) == ("Thirty days.", usd)


async def test_a_plain_generator_keeps_its_thread_and_context(desk, tmp_path):
    body = "import contextvars, sqlite3; span = contextvars.ContextVar('span'); token = span.set(1); "
    body += (
        "db = sqlite3.connect(':memory:'); yield 'Days: '; yield str(db.execute('select 30').fetchone()[0]); "
    )
    _, step, _ = await consult(desk, firm(tmp_path, FUNCTION, tools=function(body + "span.reset(token)")))

    assert step.output == "Days: 30"


async def test_a_loop_that_drops_the_chain_ends(desk, tmp_path):
    tools = """
        import asyncio, httpx

        async def ask_legal(question):
            await asyncio.sleep(0.1)
            body = {"model": "firm", "messages": [{"role": "user", "content": f"Well? {question}"}]}
            async with httpx.AsyncClient(verify=False, trust_env=False, timeout=60) as client:
                return (await client.post("ADDRESS/v1/chat/completions", json=body)).text[:50]
    """
    refused = asyncio.Event()

    def look_at(turn):
        if any(step.error and step.error.code == "remote_not_answering" for step in steps_of(turn)):
            refused.set()

    desk.running.observers.append(look_at)
    async with serving(desk) as address:
        link, tools = {"keywords": ["notice"], "relay": True}, tools.replace("ADDRESS", address)
        chat = await converse(desk, firm(tmp_path, FUNCTION | {"timeout": 1}, link=link, tools=tools))
        await chat.ask(QUESTION)
        await asyncio.wait_for(refused.wait(), 30)


async def test_one_that_kept_failing_gets_one_question_at_a_time_until_it_answers(desk, tmp_path):
    tools = function(
        "await asyncio.sleep(0.3 * int(question)); return 'Yes.'", "async def ask_legal(question)"
    )
    folder = firm(tmp_path, FUNCTION | {"writes": False}, tools=tools)
    failing = [calls("ask_legal", question=f"Not a number {n}") for n in range(FAILURE_LIMIT)]
    two = calls("ask_legal", question="1") + calls("ask_legal", question="2")
    await consult(desk, folder, sum(failing[1:], failing[0]), says("Sorry."))
    turn, _, _ = await consult(desk, folder, two, two, says("Done."))

    ends = [step.output or step.error.code for step in steps_of(turn, "agent")]
    assert (sorted(ends[:2]), ends[2:]) == (["Yes.", "remote_not_answering"], ["Yes."] * 2)


async def test_it_may_take_the_context_and_its_history(desk, tmp_path):
    body = "ctx.state['n'] = ctx.state.get('n', 0) + 1; a = ctx.data['a']; "
    body += "return f'{ctx.user.id} {ctx.state} {a} {len(history)}'"
    tools = function(body, "def ask_legal(ctx, question, history)")
    folder = firm(tmp_path, FUNCTION, link={"continues": True}, tools=tools, files={"data/a.json": "7"})
    with FakeModel(front=[ASK, says("Done.")] * 2) as model:
        chat = await converse(desk, folder, model)
        turns = [await chat.ask("Help.") for _ in range(2)]

    assert [steps_of(turn, "agent")[0].output for turn in turns] == [
        "guest {'n': 1} 7 0",
        "guest {'n': 2} 7 2",
    ]


@pytest.mark.parametrize(
    ("signature", "body", "code"),
    [
        ("def ask_legal(question)", "raise ValueError('a private cause')", "remote_failed"),
        ("def ask_legal(question)", "sys.exit(1)", "remote_failed"),
        ("async def ask_legal(question)", "raise asyncio.CancelledError", "remote_failed"),
        ("async def ask_legal(question)", "raise TimeoutError", "remote_failed"),
        ("def ask_legal(ctx, question)", "ctx.data['a'] = 1; return 'Yes.'", "remote_failed"),
        ("def ask_legal(question)", "return 5", "remote_bad_reply"),
        ("def ask_legal(question)", "return {'answer': 'Yes.'}", "remote_bad_reply"),
        ("def ask_legal(question)", "return {'answer': 'Yes.', 'cost_usd': None}", "remote_bad_reply"),
        ("def ask_legal(question)", "while True: yield 'x' * 1000", "remote_too_long"),
        ("def ask_legal(question)", "while True: yield ''", "remote_timeout"),
        ("def ask_legal(question)", "return 'x' * 100_001", "remote_too_long"),
        ("async def ask_legal(question)", "while True: yield 'x' * 1000", "remote_too_long"),
        ("async def ask_legal(question)", "while True: yield ''", "remote_timeout"),
        ("async def ask_legal(question)", "await asyncio.Event().wait()", "remote_timeout"),
        ("def ask_legal(question)", "time.sleep(4)", "remote_timeout"),
    ],
)
async def test_one_that_fails_ends_its_own_step_and_is_not_called_again(
    desk, tmp_path, signature, body, code
):
    timeout = 0.3 if code == "remote_timeout" else 60
    folder = firm(tmp_path, FUNCTION | {"timeout": timeout}, tools=function(body, signature))
    turn, step, model = await consult(desk, folder, ASK, ASK, says("Sorry."))

    assert [result["error"]["code"] for result in results(model)] == [code, "outcome_unknown"]
    assert (turn.answer, step.totals.cost_usd) == ("Sorry.", None)
    assert "private" not in json.dumps(turn.to_json())


async def test_a_tool_error_is_told_in_its_own_words_and_may_be_followed_by_another_question(desk, tmp_path):
    folder = firm(tmp_path, FUNCTION, tools=function("raise ToolError('No such contract.', 'not_found')"))
    _, _, model = await consult(desk, folder, ASK, ASK, says("Sorry."))

    assert [result["error"]["message"] for result in results(model)] == ["No such contract."] * 2


async def test_it_knows_of_a_dry_run(desk, tmp_path):
    folder = firm(
        tmp_path, FUNCTION, tools=function("return str(ctx.dry_run)", "def ask_legal(question, ctx)")
    )
    steps = [(await consult(desk, folder, live_writes=live))[1] for live in (False, True)]

    assert [step.output for step in steps] == ["True", "False"]


def as_asked(seen):
    """The frameworks differ in whether they stream."""
    if seen.body.get("stream"):
        return Answer("Thirty days.")
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": "Thirty days."},
        "finish_reason": "stop",
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    body = {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "m",
        "choices": [choice],
        "usage": usage,
    }
    return Answer(raw=json.dumps(body).encode(), headers={"content-type": "application/json"})


@pytest.mark.parametrize(
    ("framework", "usd"), [("pydantic-ai", "0.003"), ("openai-agents", "0.003"), ("LangGraph", None)]
)
def test_the_documented_example_answers(tmp_path, framework, usd):
    [example] = re.findall(rf"### {framework}\n\n```python\n(.*?)```", PAGE, re.DOTALL)
    link, prices = {"keywords": ["notice"], "relay": True}, {"legal": {"input": 10, "output": 100}}
    folder = firm(tmp_path, FUNCTION, link=link, prices=prices, files={"tools.py": example})
    no_tracing = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}
    with ModelServer(as_asked) as server:
        done = frontdesk("ask", folder, QUESTION, "--json", env=server.env | no_tracing, cwd=tmp_path)

    [turn] = done.lines
    assert (turn["answer"], turn["totals"]["cost_usd"]) == ("Thirty days.", usd), done.stderr
    assert [(seen.path, seen.question) for seen in server.requests] == [("/v1/chat/completions", QUESTION)]
