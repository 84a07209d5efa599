"""One open browser tab: it sends the person's messages, and follows their conversation."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import aclosing
from typing import Any

from starlette.requests import HTTPConnection

from chat_app.abilities.files.uploads import Upload
from chat_app.desk import files, handoffs
from chat_app.desk.errors import Refused
from chat_app.engine.steps import new_id
from chat_app.engine.turn import Turn
from chat_app.store.database import StoreUnavailable
from chat_app.views.reader import Depth
from chat_app.web.chat.nodes import Event, for_our_script
from chat_app.web.chat.projection import notice
from chat_app.web.chat.screen import Screen
from chat_app.web.chat.seat import Seat, seat_at
from chat_app.web.chat.tray import Tray

log = logging.getLogger(__name__)
_EARLIER_TURNS = 25
_RETRY_SECONDS = 1


class Tab:
    """The conversation is in the store, so a tab goes with its socket and a new one carries on."""

    def __init__(
        self,
        connection: HTTPConnection,
        seat: Seat,
        thread_id: str,
        emit: Callable[[str, Any], Awaitable[None]],
    ) -> None:
        self.tray = Tray()
        self.unanswered = 0
        """Events from its socket that are still being handled."""
        self._connection = connection
        self._emit = emit
        self._screen = Screen(seat, thread_id)
        self._following: asyncio.Task[None] | None = None
        self._listed = False
        self._closed = False
        self._one_at_a_time = asyncio.Lock()

    @property
    def seat(self) -> Seat:
        return self._screen.seat

    async def open(self) -> None:
        async with self._one_at_a_time:
            try:
                await self._redraw(await self._seat())
            except Refused as refusal:
                await self._emit("resume_thread_error", refusal.sentence(self.seat.reader.language))

    def close(self) -> None:
        self._closed = True
        self.tray.clear()
        self._stop_following()

    async def say(self, typed_id: str, text: str, file_ids: Sequence[str]) -> None:
        async with self._one_at_a_time:
            try:
                await self._say(typed_id, text, await self.tray.take(file_ids))
            except Exception:
                self._screen.typed_id = None
                await self._emit(*for_our_script(unsent=typed_id))
                raise

    async def _say(self, typed_id: str, text: str, uploads: Sequence[Upload]) -> None:
        seat = await self._seat()
        if seat.person != self.seat.person:
            await self._redraw(seat)
        desk, person, language, screen = seat.desk, seat.person, seat.reader.language, self._screen
        screen.seat = seat
        if not screen.thread_id:
            screen.thread_id = (await desk.start_thread(person, seat.workspace.id)).id
        incoming = await files.attach(desk, person, screen.thread_id, text, uploads, language)
        screen.typed_id = typed_id
        self._follow()
        await desk.send(person, screen.thread_id, incoming, language=language)

    async def stop(self) -> None:
        seat = await self._seat()
        if self._screen.thread_id:
            await seat.desk.stop(seat.person, self._screen.thread_id)

    async def set_depth(self, depth: Depth) -> None:
        async with self._one_at_a_time:
            await self._redraw(await seat_at(self._connection, depth))

    async def show_earlier(self) -> None:
        async with self._one_at_a_time:
            self._screen.window += _EARLIER_TURNS
            await self._redraw(await self._seat())

    async def explain(self, error: Exception) -> None:
        """One plain sentence. What went wrong unexpectedly goes to the log alone."""
        reader = self.seat.reader
        if isinstance(error, Refused) and error.reason == "unknown":
            await self._emit("reload", {})  # Which leads to signing in.
        if isinstance(error, Refused):
            sentence = error.sentence(reader.language)
        elif isinstance(error, StoreUnavailable):
            sentence = reader.t("desk.unavailable")
        else:
            log.error("The chat failed", exc_info=error)
            sentence = reader.t("chat.went_wrong")
        await self._emit("new_message", notice(f"notice-{new_id()}", sentence, error=True).nested())

    async def _seat(self) -> Seat:
        return await seat_at(self._connection, self.seat.reader.depth)

    async def _redraw(self, seat: Seat) -> None:
        thread_id = self._screen.thread_id
        turns = await seat.own_turns(thread_id) if thread_id else []
        self._stop_following()
        self._screen = Screen(seat, thread_id, self._screen.window)
        self._listed = any(turn.message for turn in turns)
        await self._send(self._screen.whole(turns))
        if thread_id:
            await self._emit("first_interaction", {"interaction": "opened", "thread_id": thread_id})
            self._follow()

    def _follow(self) -> None:
        if not self._closed and (self._following is None or self._following.done()):
            self._following = asyncio.create_task(self._keep_following(self._screen))

    def _stop_following(self) -> None:
        if self._following:
            self._following.cancel()
        self._following = None

    async def _keep_following(self, screen: Screen) -> None:
        while True:
            try:
                return await self._show_changes(screen)
            except StoreUnavailable:
                await asyncio.sleep(_RETRY_SECONDS)
            except Exception as error:
                await self.explain(error)
                return await self._emit("task_end", {})

    async def _show_changes(self, screen: Screen) -> None:
        desk, person = screen.seat.desk, screen.seat.person
        async with aclosing(desk.watch(person, screen.thread_id)) as changes:
            async for turn in changes:
                is_from_elsewhere = not screen.knows(turn) and screen.typed_id is None
                if is_from_elsewhere and (await self._seat()).person != person:
                    await self._emit("reload", {})
                    break
                await self._send(screen.update(turn))
                await self._list(turn)
                # During a hand-off, a message ends either as handed off or as blocked.
                if turn.status in ("handed_off", "blocked"):
                    await self._send(screen.hand_off(await handoffs.current(desk, person, turn.thread)))

    async def _list(self, turn: Turn) -> None:
        """Chainlit offers Stop once it hears of the thread, and lists threads again when `interaction`
        changes. A thread gets its title when its first message has passed the guardrails."""
        if not self._listed:
            self._listed = bool(turn.message) or turn.status != "running"
            interaction = "titled" if self._listed else "started"
            await self._emit("first_interaction", {"interaction": interaction, "thread_id": turn.thread})

    async def _send(self, events: Iterable[Event]) -> None:
        for name, payload in list(events):
            await self._emit(name, payload)
