"""The workload's model, at a real one's pace: 0.4 s before a reply begins, and then 50 chunks a second.

It shares the machine with the server that is measured, so it speaks just enough HTTP on a bare socket.
"""

import asyncio
import json
import re
from contextlib import contextmanager

from benchmarks.turns.wire import chat_completions
from benchmarks.turns.workload import (
    ANSWERS,
    CONSULTS,
    LOOKS_UP,
    SENTENCE_WORDS,
    in_process,
    reply_to,
    searches,
)

_THINKING_SECONDS = 0.4
_CHUNK_SECONDS = 0.02
_REQUEST = re.compile(rb"POST ([^ ?]+).*?\r\ncontent-length: *(\d+).*?\r\n\r\n", re.DOTALL | re.IGNORECASE)
_RESPONSE = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"


def _seconds(*replies):
    return sum(_THINKING_SECONDS + _CHUNK_SECONDS * (len(chat_completions(reply)) - 1) for reply in replies)


FIRST_TOKEN_SECONDS = _seconds(CONSULTS, LOOKS_UP, ANSWERS) + _THINKING_SECONDS
"""What the model itself takes before the first token of the concierge's answer."""
TURN_SECONDS = _seconds(CONSULTS, LOOKS_UP, ANSWERS, ANSWERS)


def model_seconds(variant):
    """Those two for a variant. Output guardrails hold text back until the word after a sentence has come."""
    if variant != "heavy":
        return FIRST_TOKEN_SECONDS, TURN_SECONDS
    search = _seconds(searches()) - _seconds(LOOKS_UP)
    return FIRST_TOKEN_SECONDS + search + SENTENCE_WORDS * _CHUNK_SECONDS, TURN_SECONDS + search


class _Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self._transport, self._received = transport, b""
        self._loop = asyncio.get_running_loop()

    def data_received(self, data):
        self._received += data
        if (head := _REQUEST.match(self._received)) and len(self._received) >= head.end() + int(head[2]):
            body, self._received = self._received[head.end() :], b""
            chunks = reply_to(json.loads(body), head[1].decode())
            self._transport.write(_RESPONSE)
            begins = self._loop.time() + _THINKING_SECONDS
            self._loop.call_at(begins, self._write, chunks, 0, begins)

    def _write(self, chunks, number, due):
        if self._transport.is_closing():
            return
        chunk, is_last = chunks[number], number == len(chunks) - 1
        self._transport.write(b"%x\r\n%b\r\n%b" % (len(chunk), chunk, b"0\r\n\r\n" if is_last else b""))
        if not is_last:
            due += _CHUNK_SECONDS  # By the clock, so that one late chunk does not make the rest late.
            self._loop.call_at(due, self._write, chunks, number + 1, due)


async def _serve(pipe):
    server = await asyncio.get_running_loop().create_server(_Connection, "127.0.0.1", 0, backlog=2048)
    pipe.send(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1")
    await server.serve_forever()


def _run(pipe):
    asyncio.run(_serve(pipe))


@contextmanager
def paced_model():
    """The server's base URL."""
    with in_process(_run) as pipe:
        yield pipe.recv()
