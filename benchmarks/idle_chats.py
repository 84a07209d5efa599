"""Open, idle chats in one process, through the widget: what they cost, and whether they still work.

uv run python -m benchmarks.idle_chats [--chats 5000] [--postgres URL]

Half are guests and half are signed-in visitors, each at an address of their own. Each asks one question, then
keeps open the stream that the widget's frame does. One in fifty has asked for a person, and waits for one.
The server has its default settings, and starts with the usual soft limit of 1,024 open files.
"""

import argparse
import asyncio
import json
import random
import resource
import secrets
import time
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from statistics import median

import aiohttp
import jwt
import psutil
from aiohttp import web

from benchmarks.chats.servers import _store
from benchmarks.statement_count import StatementCount
from benchmarks.turns import wire, workload
from benchmarks.turns.ours import write_workspace
from tests.support.accounts import ACCOUNTS_ON, add_accounts
from tests.support.server import Server

_FOR_A_PERSON = "I would like to talk to a person."
_SIMPLE_QUESTION = "When are you open?"
_WAITS_FOR_STAFF = 50
_OPENING_AT_ONCE = 8
_WARM_UP = 20
_NEW_CHATS = 15
_USUAL_OPEN_FILES = 1024
_SILENCE_SECONDS = 40
"""After so long a silence, the frame gives its connection up and makes another."""
_PATIENCE_SECONDS = 300
_SECRET = secrets.token_hex(32)
_FIRST_ADDRESS = ip_address("198.18.0.0")  # Only ever named in a header. The range is kept for benchmarks.


async def _serve_model(pipe):
    """The workload's model with no pauses, so that a first token's wait is the server's alone."""

    replies = {
        _FOR_A_PERSON: wire.chat_completions([wire.call("hand_off", reason="Asked.")]),
        _SIMPLE_QUESTION: wire.chat_completions([wire.Part((workload.ANSWER,))]),
    }

    async def complete(request):
        body = await request.json()
        asked = str(body["messages"][-1]["content"])
        chunks = next((replies[each] for each in replies if each in asked), None) or workload.reply_to(body)
        return web.Response(body=b"".join(chunks), content_type="text/event-stream")

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    pipe.send(f"http://127.0.0.1:{runner.addresses[0][1]}/v1")
    await asyncio.Event().wait()


def _run_model(pipe):
    asyncio.run(_serve_model(pipe))


class Site:
    """The server, with a workspace that is on a website."""

    def __init__(self, server, operator, statements):
        self.server, self.operator, self.statements = server, operator, statements
        self.process = psutil.Process(server.process.pid)

    def megabytes(self):
        return self.process.memory_info().rss / 1e6

    def used(self, since=(0, 0, 0)):
        """Seconds, seconds of the server's CPU, and statements."""
        now = time.monotonic(), sum(self.process.cpu_times()[:2]), self.statements.read()
        return [after - before for after, before in zip(now, since, strict=True)]


@contextmanager
def website(model_url, postgres):
    with _store(postgres) as (folder, store):
        env = ACCOUNTS_ON | {
            "FRONTDESK_DATABASE_URL": store.url.render_as_string(hide_password=False),
            "FRONTDESK_MODEL": "",
            "SITE_SECRET": _SECRET,
        }
        operator = add_accounts(folder, env, olga={"bench": "operator"})["olga"]
        workspace = write_workspace(folder, model_url)
        settings = (workspace / "workspace.yaml").read_text()
        # A cheap model, or the default daily cap on all guests together would end the run.
        settings = settings.replace("input: 3, output: 15", "input: 0.03, output: 0.15")
        settings += "\nguests: true\nwebsite: {secret_env: [SITE_SECRET]}"
        (workspace / "workspace.yaml").write_text(settings)
        with (workspace / "concierge.yaml").open("a") as concierge:
            concierge.write("\nhand_off: true")
        statements = StatementCount(workspace)
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(_USUAL_OPEN_FILES, hard), hard))
        with Server(folder, workspace, env=env) as server:
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
            yield Site(server, operator, statements)


async def _events(reply):
    reply.raise_for_status()
    async for line in reply.content:
        if line.startswith(b"data:"):
            yield json.loads(line.removeprefix(b"data:"))


class Frame:
    """One customer's panel, as public/widget/conversation.js behaves."""

    def __init__(self, session, number):
        self._session, self._number = session, number
        self._headers = {"x-forwarded-for": str(_FIRST_ADDRESS + number)}
        self.waits_for_staff = number % _WAITS_FOR_STAFF == number // _WAITS_FOR_STAFF % 2
        self.thread, self.shown, self.connections = "", "", 0
        self._drawn, self._following = asyncio.Event(), None

    async def sign_in(self):
        if self._number % 2:
            claims = {"aud": "bench", "sub": f"customer-{self._number}", "exp": time.time() + 3600}
            token = jwt.encode(claims, _SECRET)
        else:
            asking = self._session.post("/v1/guests", json={"workspace": "bench"}, headers=self._headers)
            async with asking as reply:
                reply.raise_for_status()
                token = (await reply.json())["token"]
        self._headers["authorization"] = f"Bearer {token}"

    async def ask(self, text):
        """Seconds until the answer's first word. If the server is busy, it asks again."""
        began, waited = time.monotonic(), None
        form = {"id": secrets.token_hex(16), "text": text}
        while not self.thread:
            async with self._session.post(
                "/widget/bench/messages", data=form, headers=self._headers
            ) as reply:
                if reply.status == 503:
                    await asyncio.sleep(1)
                    continue
                async for event in _events(reply):
                    self.thread = event.get("thread", self.thread)
                    self.shown = "".join(event.get("turns", ())) or self.shown
                    if waited is None and 'data-key="answer"' in self.shown:
                        waited = time.monotonic() - began
        if ('data-status="handed_off"' if text == _FOR_A_PERSON else workload.ANSWER) not in self.shown:
            raise SystemExit(f"Chat {self._number} did not get its answer:\n{self.shown}")
        return waited

    def connect(self, *, after_a_drop=False):
        self.hang_up()
        self.shown = ""
        self._following = asyncio.create_task(self._follow(after_a_drop))

    def hang_up(self):
        if self._following:
            self._following.cancel()

    async def _follow(self, after_a_drop):
        address, failures = f"/widget/bench/threads/{self.thread}/events?first=1", 0
        while True:
            if after_a_drop:
                await asyncio.sleep(min(0.5 * 2**failures, 8) * (0.5 + random.random()))
                failures += 1
            self.connections += 1
            with suppress(aiohttp.ClientError, TimeoutError):
                async with self._session.get(address, headers=self._headers) as reply:
                    async for event in _events(reply):
                        self.shown, failures = "".join(event["turns"]) or self.shown, 0
                        self._drawn.set()
            after_a_drop = True

    async def until_shown(self, text="<article"):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while text not in self.shown:
                self._drawn.clear()
                await self._drawn.wait()


async def open_frames(session, numbers):
    async def keep_opening():
        for frame in waiting:
            await frame.sign_in()
            await frame.ask(_FOR_A_PERSON if frame.waits_for_staff else _SIMPLE_QUESTION)
            frame.connect()
            await frame.until_shown()

    frames = [Frame(session, number) for number in numbers]
    waiting = iter(frames)
    await asyncio.gather(*(keep_opening() for _ in range(_OPENING_AT_ONCE)))
    return frames


async def first_token(session, numbers):
    """Seconds that one new chat waits."""
    frame = Frame(session, next(numbers))
    await frame.sign_in()
    return await frame.ask(workload.QUESTION)


async def first_tokens(session, numbers):
    waits = []
    for _ in range(_NEW_CHATS):
        waits.append(await first_token(session, numbers))
        await asyncio.sleep(0.3)
    return median(waits)


async def staff_reply(session, site, frame):
    """Seconds until the customer sees it."""
    began, text = time.monotonic(), f"Olga here, about {secrets.token_hex(4)}."
    address = f"/v1/threads/{frame.thread}/replies"
    async with session.post(address, json={"text": text}, headers=site.operator.headers) as reply:
        reply.raise_for_status()
    await frame.until_shown(text)
    return time.monotonic() - began


async def sit_idle(site, seconds):
    began = site.used()
    await asyncio.sleep(seconds)
    seconds, cpu, statements = site.used(began)
    return f"{cpu / seconds:.1%} of a core, {statements / seconds:.1f} statements a second"


async def reconnect_all(session, site, frames, numbers):
    began, before, waits = site.used(), sum(frame.connections for frame in frames), []
    for frame in frames:
        frame.connect(after_a_drop=True)
    back = asyncio.gather(*(frame.until_shown() for frame in frames))
    await asyncio.sleep(1)
    while not (waits and back.done()):
        waits.append(await first_token(session, numbers))
        await asyncio.wait([back], timeout=1)
    await back
    seconds, cpu, statements = site.used(began)
    again = sum(frame.connections for frame in frames) - before - len(frames)
    print(
        f"All reconnect at once: back in {seconds:.1f} s, with {again} second tries; each cost "
        f"{cpu * 1000 / len(frames):.1f} ms of CPU and {statements / len(frames):.1f} statements; "
        f"{site.megabytes():.0f} MB afterwards\n"
        f"First token meanwhile: median {median(waits) * 1000:.0f} ms, worst {max(waits) * 1000:.0f} ms"
    )


async def measure(site, chats, idle_seconds):
    numbers = iter(range(chats, 2**17))
    async with aiohttp.ClientSession(
        site.server.url,
        connector=aiohttp.TCPConnector(limit=0, force_close=True),
        timeout=aiohttp.ClientTimeout(sock_read=_SILENCE_SECONDS),
    ) as session:
        for frame in await open_frames(session, [next(numbers) for _ in range(_WARM_UP)]):
            frame.hang_up()
        alone = await first_tokens(session, numbers)
        print(f"With no chats open: {await sit_idle(site, idle_seconds / 3)}", flush=True)
        before = site.megabytes()

        frames = await open_frames(session, range(chats))
        await asyncio.sleep(5)  # The last turns are still being summarised for review.
        print(f"With {chats:,} idle chats: {await sit_idle(site, idle_seconds)}")
        after = site.megabytes()
        print(
            f"Memory: {before:.0f} MB, then {after:.0f} MB: {(after - before) * 1000 / chats:.0f} kB a chat"
        )
        beside = await first_tokens(session, numbers)
        print(
            f"A new chat's first token: {beside * 1000:.0f} ms beside them, {alone * 1000:.0f} ms without: "
            f"{beside / alone:.2f} times"
        )
        waits = [await staff_reply(session, site, frame) for frame in frames if frame.waits_for_staff]
        print(f"All {len(waits)} replies by staff arrived: median {median(waits) * 1000:.0f} ms")
        kept = sum(frame.connections == 1 for frame in frames)
        print(f"Still on their first connection: {kept:,} of {chats:,}", flush=True)

        await reconnect_all(session, site, frames, numbers)
        for frame in frames:
            frame.hang_up()
    if kept < chats or "Traceback" in site.server.output:
        raise SystemExit(f"The server dropped a stream, or logged an error:\n{site.server.output[-4000:]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--chats", type=int, default=5000)
    parser.add_argument("--postgres", metavar="URL", help="a server on which to make a scratch database")
    parser.add_argument("--idle-seconds", type=float, default=60, help="best a multiple of 30")
    options = parser.parse_args()
    with workload.in_process(_run_model) as pipe, website(pipe.recv(), options.postgres) as site:
        asyncio.run(measure(site, options.chats, options.idle_seconds))


if __name__ == "__main__":
    main()
