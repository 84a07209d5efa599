"""The socket events that the chat accepts. Chainlit's other events have no handler, and do nothing.

These replace Chainlit's own handlers, which tie a turn to its socket, store what was typed before any
guardrail has seen it, answer Stop in English and keep each session in memory for an hour.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from chainlit.server import sio
from socketio.packet import EVENT
from starlette.requests import HTTPConnection

from chat_app.desk.errors import Refused
from chat_app.store.database import StoreUnavailable
from chat_app.web.chat.chat_user import ChatUser, depth_named, user_of
from chat_app.web.chat.tab import Tab
from chat_app.web.guard import BODY_LIMIT

_MAX_ID = 100
_MAX_QUEUED = 32
_MAX_PENDING_EVENTS = 16
_CATCH_UP_SECONDS = 0.1
_tabs: dict[str, Tab] = {}
_sessions: WeakValueDictionary[str, Tab] = WeakValueDictionary()


def tab_of(chat_user: ChatUser, session_id: str) -> Tab:
    """This user's tab with the session id that Chainlit's page generated."""
    tab = _sessions.get(session_id)
    if tab is None or (tab.chat_user.workspace.id, tab.chat_user.person.id) != (
        chat_user.workspace.id,
        chat_user.person.id,
    ):
        raise Refused("not_found", "chat.attach_again")
    return tab


async def _open(tab: Tab, _: dict[str, Any]) -> None:
    await tab.open()


async def _send_message(tab: Tab, payload: dict[str, Any]) -> None:
    match payload:
        case {"message": {"id": str(client_message_id), "output": str(text)}} if (
            len(client_message_id) <= _MAX_ID
        ):
            files = payload.get("fileReferences") or []
            if not (
                isinstance(files, list) and all(isinstance(file, dict) and "id" in file for file in files)
            ):
                raise Refused("invalid", "chat.attach_again")
            await tab.send_message(client_message_id, text, [str(file["id"]) for file in files])


async def _stop(tab: Tab, _: dict[str, Any]) -> None:
    await tab.stop()


async def _window_message(tab: Tab, payload: dict[str, Any]) -> None:
    match payload:
        case {"depth": depth}:
            await tab.set_depth(depth_named(depth))
        case {"show": "earlier"}:
            await tab.show_earlier()
        case {"show": "threads"}:
            await tab.show_threads()


Handler = Callable[[Tab, dict[str, Any]], Awaitable[None]]
EVENTS: dict[str, Handler] = {
    "connection_successful": _open,
    "client_message": _send_message,
    "stop": _stop,
    "window_message": _window_message,
}


def take_over_socket() -> None:
    sio.eio.transports = ["websocket"]
    sio.eio.max_http_buffer_size = BODY_LIMIT
    sio.handlers.clear()
    sio.on("connect", _connect)
    sio.on("disconnect", _disconnect)
    for event, handler in EVENTS.items():
        sio.on(event, partial(_handle, handler))


async def _connect(sid: str, environ: dict[str, Any], auth: object = None) -> bool:
    connection = HTTPConnection(environ["asgi.scope"])
    try:
        chat_user = await user_of(connection)
    except (Refused, StoreUnavailable):
        return False  # The page works out the cause itself, then signs in or retries.
    fields = auth if isinstance(auth, dict) else {}
    thread_id, session_id = (str(fields.get(name) or "")[:_MAX_ID] for name in ("threadId", "sessionId"))
    emit = partial(_emit, sio.manager.eio_sid_from_sid(sid, "/"))
    _tabs[sid] = _sessions[session_id] = Tab(connection, chat_user, thread_id, emit)
    return True


async def _emit(engine_sid: str, event: str, payload: object) -> None:
    """As `sio.emit` does, without the task that it starts for each recipient. The socket's queue has no
    limit, so a tab whose reader is behind waits here, and afterwards skips to the latest state."""
    while _is_behind(engine_sid):
        await asyncio.sleep(_CATCH_UP_SECONDS)
    await sio.eio.send(engine_sid, f"{EVENT}{json.dumps([event, payload])}")


def _is_behind(engine_sid: str) -> bool:
    socket = sio.eio.sockets.get(engine_sid)
    return bool(socket and not socket.closed and socket.queue.qsize() >= _MAX_QUEUED)


async def _close_socket(sid: str) -> None:
    """Closes the socket, which `sio.disconnect` would leave open. The page reconnects by itself."""
    if socket := sio.eio.sockets.get(sio.manager.eio_sid_from_sid(sid, "/")):
        await socket.close(wait=False)
        socket.queue.put_nowait(None)  # Ends its writer, which closes the connection.


async def _disconnect(sid: str, _reason: str) -> None:
    if tab := _tabs.pop(sid, None):
        tab.close()


async def _handle(handler: Handler, sid: str, payload: object = None, *_: object) -> None:
    if not (tab := _tabs.get(sid)):
        return None
    if tab.pending_events >= _MAX_PENDING_EVENTS:
        # A real page never has so many events pending, and each one holds memory.
        return await _close_socket(sid)
    tab.pending_events += 1
    try:
        await handler(tab, payload if isinstance(payload, dict) else {})
    except Exception as error:
        await tab.show_error(error)
    finally:
        tab.pending_events -= 1
