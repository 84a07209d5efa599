"""The turn that every contender runs, and the model server that plays its model.

A concierge consults billing, billing calls two tools at once and answers, and the concierge answers:
4 streamed model calls, 3 tool calls and 120 chunks.
"""

import asyncio
import json
from contextlib import contextmanager
from multiprocessing import get_context

from aiohttp import web

QUESTION = "Is invoice 88 paid?"
CONCIERGE = "Ask billing about invoices, and answer briefly."
BILLING = "Look an invoice and its payment up before you speak of them."
WORDS = [f"word{number} " for number in range(50)]
ANSWER = "".join(WORDS).strip()


async def find_invoice(number: int) -> dict:
    """Look an invoice up by its number."""
    return {"number": number, "total_cents": 13600}


async def find_payment(number: int) -> dict:
    """Look an invoice's payment up."""
    return {"number": number, "state": "paid"}


def _stream(deltas, finish):
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "house"}
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    chunks.append(
        {"choices": [], "usage": {"prompt_tokens": 200, "completion_tokens": 50, "total_tokens": 250}}
    )
    return [f"data: {json.dumps(head | chunk)}\n\n".encode() for chunk in chunks] + [b"data: [DONE]\n\n"]


def _calls(*calls):
    deltas = []
    for index, (name, arguments) in enumerate(calls):
        text, opening = json.dumps(arguments), {"id": f"call_{name}", "type": "function"}
        deltas.append(
            {"tool_calls": [{"index": index, **opening, "function": {"name": name, "arguments": ""}}]}
        )
        for piece in (text[:5], text[5:10], text[10:]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    return _stream(deltas, "tool_calls")


CONSULTS = _calls(("ask_billing", {"question": QUESTION}))
LOOKS_UP = _calls(("find_invoice", {"number": 88}), ("find_payment", {"number": 88}))
ANSWERS = _stream([{"content": word} for word in WORDS], "stop")


def reply_to(body):
    """The answer comes only once the right results have, so no contender can skip any of the work."""
    results = " ".join(str(m["content"]) for m in body["messages"] if m["role"] == "tool")
    if body["tools"][0]["function"]["name"] == "ask_billing":
        return ANSWERS if ANSWER in results else CONSULTS
    return ANSWERS if "13600" in results and "paid" in results else LOOKS_UP


async def _serve(pipe, pace):
    async def complete(request):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        chunks = reply_to(await request.json())
        await response.prepare(request)
        for chunk in chunks[:-1]:
            await response.write(chunk)
            await asyncio.sleep(pace)
        await response.write_eof(chunks[-1])
        return response

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
    pipe.send(f"http://127.0.0.1:{runner.addresses[0][1]}/v1")
    await asyncio.Event().wait()


def _run_server(pipe, pace):
    asyncio.run(_serve(pipe, pace))


@contextmanager
def in_process(function, *arguments):
    """Runs `function(pipe, *arguments)` in a process of its own, and gives the pipe's other end."""
    context = get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=function, args=(theirs, *arguments), daemon=True)
    process.start()
    theirs.close()
    try:
        yield ours
    finally:
        process.terminate()
        process.join()


@contextmanager
def model_server(pace=0.0):
    """The server's base URL. `pace` is the seconds between chunks."""
    with in_process(_run_server, pace) as pipe:
        yield pipe.recv()
