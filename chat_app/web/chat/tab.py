"""One open browser tab: it sends the person's messages, and follows their conversation."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import aclosing, suppress
from typing import Any

from starlette.requests import HTTPConnection

from chat_app.desk import handoffs, threads
from chat_app.desk.errors import Refused
from chat_app.engine.steps import new_id
from chat_app.engine.turn import Turn
from chat_app.store import thread_lists
from chat_app.store.database import StoreUnavailable
from chat_app.views.reader import Depth
from chat_app.web.chat.nodes import Event, for_our_script
from chat_app.web.chat.projection import notice
from chat_app.web.chat.screen import Screen
from chat_app.web.chat.seat import Seat, seat_at
from chat_app.web.chat.sending import TypedMessage
from chat_app.web.chat.tray import Tray
from chat_app.web.identity import visitor_of
from chat_app.workspace.definitions import Person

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
        self._following_list: asyncio.Task[None] | None = None
        self._listed = False
        self._closed = False
        self._one_at_a_time = asyncio.Lock()

    @property
    def seat(self) -> Seat:
        return self._screen.seat

    async def open(self) -> None:
        async with self._one_at_a_time:
            if not (self._closed or self._following_list):
                self._following_list = asyncio.create_task(self._follow_list())
            await self._persist(self._open)

    async def _open(self) -> None:
        seat = await self._seat()
        try:
            await self._redraw(seat)
        except Refused:
            await self._leave_thread()

    def close(self) -> None:
        self._closed = True
        self.tray.clear()
        self._stop_following()
        if self._following_list:
            self._following_list.cancel()

    async def say(self, typed_id: str, text: str, file_ids: Sequence[str]) -> None:
        """The page sends a message again on each new socket, until it hears `sent` or `unsent`."""
        async with self._one_at_a_time:
            try:
                await self._say(typed_id, text, file_ids)
            except Exception:
                self._screen.typed_id = None
                await self._emit(*for_our_script(unsent=typed_id))
                raise
            await self._emit(*for_our_script(sent=typed_id))

    async def _say(self, typed_id: str, text: str, file_ids: Sequence[str]) -> None:
        seat = await self._seat()
        if seat.person != self.seat.person:
            await self._redraw(seat)
        message, screen = TypedMessage(seat, typed_id), self._screen
        screen.seat = seat
        if await self._was_sent(message):
            return
        try:
            uploads = await self.tray.take(file_ids)
            screen.thread_id = screen.thread_id or await message.start_thread()
            screen.typed_id = typed_id
            self._follow()
            await message.send(screen.thread_id, text, uploads)
        except Exception:
            # The first copy may have got there meanwhile, through a socket that is gone.
            if not await self._was_sent(message):
                raise

    async def _was_sent(self, message: TypedMessage) -> bool:
        """If so, the tab shows the conversation that has it."""
        if not (turn := await message.earlier_turn()):
            return False
        self._screen.thread_id = turn.thread
        await self._redraw(self.seat)
        if turn.status == "failed" and not turn.message:
            raise Refused("unavailable", "chat.went_wrong")
        return True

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

    async def show_threads(self) -> None:
        """Has the page list the conversations again, and leave this one if it is gone."""
        async with self._one_at_a_time:
            await self._persist(self._show_threads)

    async def _show_threads(self) -> None:
        seat, thread_id = await self._seat(), self._screen.thread_id
        try:
            if thread_id:
                await seat.own_thread(thread_id)
        except Refused:
            await self._leave_thread()
        else:
            await self._emit("first_interaction", {"interaction": new_id(), "thread_id": thread_id or None})

    async def _follow_list(self) -> None:
        seat = self.seat
        with seat.desk.hub.subscribe(thread_lists.topic(seat.workspace.id, seat.person.id)) as changes:
            while await changes.next():
                try:
                    await self.show_threads()
                except Exception as error:
                    await self.explain(error)

    async def _leave_thread(self) -> None:
        """The page goes to a new conversation, on a new socket."""
        self._stop_following()
        await self._emit("resume_thread_error", self.seat.reader.t("chat.no_conversation"))

    async def _persist(self, attempt: Callable[[], Awaitable[None]]) -> None:
        """For as long as the database is away and the tab is open."""
        while not self._closed:
            with suppress(StoreUnavailable):
                await attempt()
                return
            await asyncio.sleep(_RETRY_SECONDS)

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

    async def _same_person(self) -> Person:
        """The whole page was drawn for their role and groups, so any change loads it again."""
        person = (await visitor_of(self._connection)).person(self.seat.workspace.id)
        if person != self.seat.person:
            raise Refused("unknown", "accounts.sign_in_first")
        return self.seat.person

    async def _redraw(self, seat: Seat) -> None:
        thread_id = self._screen.thread_id
        turns = await seat.own_turns(thread_id) if thread_id else []
        self._stop_following()
        self._screen = Screen(seat, thread_id, self._screen.window)
        self._listed = any(turn.message for turn in turns)
        # A long conversation takes long enough to draw to hold up other people.
        await self._send(await asyncio.to_thread(list, self._screen.whole(turns)))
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
        try:
            await self._persist(lambda: self._show_changes(screen))
        except Exception as error:
            await self.explain(error)
            await self._emit("task_end", {})

    async def _show_changes(self, screen: Screen) -> None:
        desk, person = screen.seat.desk, screen.seat.person
        watching = threads.watch(desk, person, screen.thread_id, screen.unsettled_from, who=self._same_person)
        async with aclosing(watching) as changes:
            async for turn in changes:
                # First, or the page would take the thread in its address for another one, and resume it.
                await self._list(turn)
                await self._send(screen.update(turn))
                # During a hand-off, a message ends either as handed off or as blocked.
                if turn.status in ("handed_off", "blocked") or turn.is_notice:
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
