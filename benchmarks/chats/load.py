"""People at Chainlit's socket, without browsers. Each opens a chat, asks, reads the answer and leaves."""

import asyncio
import json
import time
import uuid
from contextlib import asynccontextmanager

import aiohttp
from pydantic_core import from_json

from benchmarks.turns.workload import ANSWER, QUESTION

_FIRST_WORD = ANSWER.split()[0]


def browsers(target):
    cookie = "; ".join(map("=".join, target.cookies.items()))
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), headers={"cookie": cookie}, timeout=aiohttp.ClientTimeout()
    )


class Chat:
    def __init__(self, socket):
        self._socket = socket
        self.first_token_at = None

    async def emit(self, *event):
        await self._socket.send_str("42" + json.dumps(event))

    async def receive(self):
        while not (frame := await self._socket.receive()).data or not str(frame.data).startswith("4"):
            if frame.type != aiohttp.WSMsgType.TEXT:
                raise ConnectionError("The server hung up.")
            if frame.data == "2":
                await self._socket.send_str("3")
        return from_json(frame.data[2:])

    async def until(self, name):
        while (await self.receive())[0] != name:
            pass

    async def say(self):
        message = {"id": str(uuid.uuid4()), "name": "Alex", "type": "user_message", "output": QUESTION}
        await self.emit("client_message", {"message": message | {"createdAt": ""}, "fileReferences": []})

    async def read_answer(self):
        """Puts it together as the page would, and says whether it was whole and right.

        A refusal is no answer, and a notice that the person must wait is no first token.
        """
        answer_id, answer = None, ""
        while True:
            name, payload = await self.receive()
            if name == "task_end":
                return answer.strip() == ANSWER
            if name == "window_message" and payload.get("frontdesk", {}).get("unsent"):
                return False
            if found := name in ("new_message", "stream_start") and _answer_in(payload):
                if found["isError"]:
                    return False
                answer_id, answer = found["id"], found["output"]
            elif name == "stream_token" and payload["id"] == answer_id:
                answer += payload["token"]
            elif name == "update_message" and payload["id"] == answer_id:
                answer = payload.get("output", answer)
            if self.first_token_at is None and answer.startswith(_FIRST_WORD):
                self.first_token_at = time.monotonic()


def _answer_in(step):
    if step.get("type") == "assistant_message":
        return step
    return next(filter(None, map(_answer_in, step.get("steps", ()))), None)


@asynccontextmanager
async def open_chat(session, target):
    async with session.ws_connect(f"{target.address}/ws/socket.io/?EIO=4&transport=websocket") as socket:
        await socket.receive()
        auth = {"clientType": "webapp", "sessionId": str(uuid.uuid4()), "threadId": "", "userEnv": "{}"}
        await socket.send_str("40" + json.dumps(auth))
        chat = Chat(socket)
        if "sid" not in await chat.receive():
            raise ConnectionError("The server refused the socket.")
        await chat.emit("connection_successful")
        await chat.until("task_end")
        yield chat


async def sleep_until(moment):
    await asyncio.sleep(moment - time.monotonic())
