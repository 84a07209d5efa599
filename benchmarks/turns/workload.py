"""The turn that every contender runs, and the model server that plays its model.

A concierge consults billing, billing calls two tools at once and answers, and the concierge answers:
4 streamed model calls, 3 tool calls and 120 chunks. Given documents, billing also searches them.
"""

import asyncio
from contextlib import contextmanager
from functools import lru_cache
from itertools import cycle
from multiprocessing import get_context

from aiohttp import web

from benchmarks.turns.pages import questions
from benchmarks.turns.wire import FORMATS, Part, call, tools_and_results

QUESTION = "Is invoice 88 paid?"
CONCIERGE = "Ask billing about invoices, and answer briefly."
BILLING = "Look an invoice and its payment up before you speak of them."
SENTENCE_WORDS = 10
WORDS = [f"word{number}{' ' if (number + 1) % SENTENCE_WORDS else '. '}" for number in range(50)]
ANSWER = "".join(WORDS).strip()


async def find_invoice(number: int) -> dict:
    """Look an invoice up by its number."""
    return {"number": number, "total_cents": 13600}


async def find_payment(number: int) -> dict:
    """Look an invoice's payment up."""
    return {"number": number, "state": "paid"}


CONSULTS = (call("ask_billing", question=QUESTION),)
LOOKS_UP = (call("find_invoice", number=88), call("find_payment", number=88))
ANSWERS = (Part(tuple(WORDS)),)
_queries = cycle(questions())


def searches():
    return (*LOOKS_UP, call("search_docs", query=next(_queries)))


@lru_cache(maxsize=16)
def _chunks(path, reply):
    return FORMATS[path](reply)


def reply_to(body, path="/v1/chat/completions"):
    """The answer comes only once the right results have, so no contender can skip any of the work."""
    tools, results = tools_and_results(body)
    if "ask_billing" in tools:
        return _chunks(path, ANSWERS if ANSWER in results else CONSULTS)
    is_heavy = "search_docs" in tools
    if "13600" in results and "paid" in results and (not is_heavy or "working days" in results):
        return _chunks(path, ANSWERS)
    return _chunks(path, searches() if is_heavy else LOOKS_UP)


async def _serve(pipe, pace):
    async def complete(request):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        chunks = reply_to(await request.json(), request.path)
        await response.prepare(request)
        for chunk in chunks[:-1]:
            await response.write(chunk)
            await asyncio.sleep(pace)
        await response.write_eof(chunks[-1])
        return response

    app = web.Application()
    app.add_routes(web.post(path, complete) for path in FORMATS)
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
