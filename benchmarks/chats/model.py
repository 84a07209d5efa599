"""The workload's model, at a real one's pace: 0.4 s before a reply begins, and then 50 chunks a second."""

import asyncio
from contextlib import contextmanager, suppress

from aiohttp import web

from benchmarks.turns.workload import ANSWERS, CONSULTS, LOOKS_UP, in_process, reply_to

_THINKING_SECONDS = 0.4
_CHUNK_SECONDS = 0.02


def _seconds(*replies):
    return sum(_THINKING_SECONDS + _CHUNK_SECONDS * (len(chunks) - 1) for chunks in replies)


FIRST_TOKEN_SECONDS = _seconds(CONSULTS, LOOKS_UP, ANSWERS) + _THINKING_SECONDS
"""What the model itself takes before the first token of the concierge's answer."""
TURN_SECONDS = _seconds(CONSULTS, LOOKS_UP, ANSWERS, ANSWERS)


async def _complete(request):
    clock = asyncio.get_running_loop().time
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    with suppress(ConnectionError):
        chunks = reply_to(await request.json())
        begins = clock() + _THINKING_SECONDS
        await response.prepare(request)
        # By the clock, so that one late chunk does not make the rest late.
        for number, chunk in enumerate(chunks, 1):
            await asyncio.sleep(begins + (number - 1) * _CHUNK_SECONDS - clock())
            await (response.write if number < len(chunks) else response.write_eof)(chunk)
    return response


async def _serve(pipe):
    app = web.Application()
    app.router.add_post("/v1/chat/completions", _complete)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
    pipe.send(f"http://127.0.0.1:{runner.addresses[0][1]}/v1")
    await asyncio.Event().wait()


def _run(pipe):
    asyncio.run(_serve(pipe))


@contextmanager
def paced_model():
    """The server's base URL."""
    with in_process(_run) as pipe:
        yield pipe.recv()
