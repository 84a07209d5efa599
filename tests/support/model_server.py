"""A real OpenAI-compatible server on loopback, whose replies a test writes.

    with ModelServer(calls("find_invoice", number=88), "It is paid.") as server:
        ...  # run anything with `server.env` in its environment and the model "openai-chat:house"
    assert server.requests[1].tool_results == [{"data": {"state": "paid"}}]

Replies are used in order, and the last one repeats. A reply is a string, an `Answer`, or a function of the
request that returns either. Each request has a thread of its own, so a function may block.
"""

import json
import re
import socket
import threading
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

MODEL = "openai-chat:house"


@dataclass
class Answer:
    text: str = ""
    calls: list = field(default_factory=list)
    """(name, arguments) pairs. Arguments that are a string are sent as they are."""
    usage: tuple | dict | None = (100, 20)
    """(input, output) or (input, output, cached) tokens, the wire's own dictionary, or None for none."""
    finish: str | None = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    raw: bytes | Iterable[bytes] | None = None
    """The body itself, whole or as the pieces to send."""
    delay: float = 0
    """Seconds before anything is sent."""
    pace: float = 0
    """Seconds between pieces. Text goes a word to a piece."""
    cut_after: int | None = None
    """Drop the connection after this many pieces."""
    stall_after: int | None = None
    """Fall silent after this many pieces, until `server.release()`."""


def calls(tool, /, **arguments):
    return Answer(calls=[(tool, arguments)])


def refuses(status, message="Something went wrong.", headers=None, **error):
    body = json.dumps({"error": {"message": message, **error}}).encode()
    return Answer(status=status, raw=body, headers={"content-type": "application/json", **(headers or {})})


def event(payload):
    return b"data: " + json.dumps(payload).encode() + b"\n\n"


def delta(finish=None, **fields):
    return event({"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]})


DONE = b"data: [DONE]\n\n"


def _text(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


@dataclass
class Seen:
    """One request, as the server received it."""

    path: str
    headers: dict
    body: dict

    @property
    def messages(self):
        return self.body.get("messages", [])

    @property
    def system(self):
        return "\n".join(_text(m) for m in self.messages if m["role"] == "system")

    @property
    def question(self):
        return next(m["content"] for m in reversed(self.messages) if m["role"] == "user")

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def tool_results(self):
        """The results that came back since the last user message."""
        asked = max(at for at, m in enumerate(self.messages) if m["role"] == "user")
        return [json.loads(_text(m)) for m in self.messages[asked:] if m["role"] == "tool"]

    def __contains__(self, text):
        return text in json.dumps(self.body, ensure_ascii=False)


def bag_of_words(text):
    vector = [0.0] * 64
    for word in re.findall(r"\w+", text.casefold()):
        vector[zlib.crc32(word.encode()) % len(vector)] += 1
    return vector


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, *replies, embed=bag_of_words):
        """`embed` turns one text into its vector for /embeddings, or into an Answer such as a refusal."""
        super().__init__(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        # HTTPServer's own binding looks the host's name up, which can take seconds.
        self.socket.bind(self.server_address)
        self.server_activate()
        self.origin = f"http://127.0.0.1:{self.socket.getsockname()[1]}"
        self.url = f"{self.origin}/v1"
        self.env = {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "sk-loopback-0123456789"}
        self.embed = embed
        self.requests = []
        self.stalled = threading.Event()
        """Set once a reply has reached its `stall_after`."""
        self._released = threading.Event()
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._call_numbers = count(1)
        self._connections = set()
        self.script(*replies)

    def script(self, *replies):
        self._replies = list(replies) or ["Hello."]

    def release(self):
        self._released.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._closed.set()
        self.release()
        self.shutdown()
        self.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def answer(self, seen):
        with self._lock:
            self.requests.append(seen)
            if seen.path.endswith("/embeddings"):
                reply = self._embeddings
            else:
                reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        reply = reply(seen) if callable(reply) else reply
        return Answer(reply) if isinstance(reply, str) else reply

    def _embeddings(self, seen):
        texts = seen.body["input"]
        vectors = [self.embed(text) for text in ([texts] if isinstance(texts, str) else texts)]
        if refusal := next((vector for vector in vectors if isinstance(vector, Answer)), None):
            return refusal
        data = [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]
        return Answer(raw=json.dumps({"data": data}).encode(), headers={"content-type": "application/json"})

    def pieces(self, answer):
        if answer.raw is not None:
            yield from [answer.raw] if isinstance(answer.raw, bytes) else answer.raw
            return
        for word in re.findall(r"\s*\S+|\s+", answer.text):
            yield delta(content=word)
        for index, (name, arguments) in enumerate(answer.calls):
            written = arguments if isinstance(arguments, str) else json.dumps(arguments)
            function = {"name": name, "arguments": written}
            call_id = f"call_{next(self._call_numbers)}"
            yield delta(
                tool_calls=[{"index": index, "id": call_id, "type": "function", "function": function}]
            )
        yield delta(answer.finish or ("tool_calls" if answer.calls else "stop"))
        if isinstance(usage := answer.usage, tuple):
            usage = {
                "prompt_tokens": usage[0],
                "completion_tokens": usage[1],
                "prompt_tokens_details": {"cached_tokens": sum(usage[2:])},
            }
        if usage is not None:
            yield event({"choices": [], "usage": usage})
        yield DONE


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server._connections.add(self.connection)
        with suppress(ConnectionError):  # A client may hang up whenever it likes.
            super().handle()
        self.server._connections.discard(self.connection)

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        answer = server.answer(Seen(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        server._closed.wait(answer.delay)
        self.send_response(answer.status)
        headers = {"content-type": "text/event-stream", "transfer-encoding": "chunked", **answer.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for sent, piece in enumerate(server.pieces(answer)):
            if sent == answer.stall_after:
                server.stalled.set()
                server._released.wait()
            if sent == answer.cut_after or server._closed.wait(answer.pace):
                self.close_connection = True
                return
            if piece:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *arguments):
        pass
