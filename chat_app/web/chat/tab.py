"""One open browser tab: it sends the person's messages, and follows their conversation."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import aclosing, suppress
from typing import Any

from starlette.requests import HTTPConnection

from chat_app.desk.conversations.admission import PAGE_WAIT_SECONDS
from chat_app.desk.conversations.submitted import SubmittedMessage, lost_its_message
from chat_app.desk.errors import Refused
from chat_app.engine.steps import new_id
from chat_app.engine.turn import Turn
from chat_app.scenarios.tours import sessions
from chat_app.store.database import StoreUnavailable
from chat_app.views.reader import Depth
from chat_app.web.chat.attachments import Attachments
from chat_app.web.chat.chat_user import ChatUser, user_at
from chat_app.web.chat.nodes import Event, page_event
from chat_app.web.chat.projection import notice
from chat_app.web.chat.screen import Screen
from chat_app.web.identity import visitor_of
from chat_app.workspace.definitions import Person

log = logging.getLogger(__name__)
_EARLIER_TURNS = 25
_RETRY_SECONDS = 1
_BUSY_NOTICE = "notice-busy"
"""public/chat/connection.js removes it as the next message is sent."""


class Tab:
    """It lives as long as its socket. The conversation is in the store, so a new tab can continue it."""

    def __init__(
        self,
        connection: HTTPConnection,
        chat_user: ChatUser,
        thread_id: str,
        emit: Callable[[str, Any], Awaitable[None]],
    ) -> None:
        self.attachments = Attachments()
        self.pending_events = 0
        """Events from its socket that are still being handled."""
        self._connection = connection
        self._emit = emit
        self._screen = Screen(chat_user, thread_id)
        self._following: asyncio.Task[None] | None = None
        self._following_list: asyncio.Task[None] | None = None
        self._listed = False
        self._closed = False
        self._lock = asyncio.Lock()

    @property
    def chat_user(self) -> ChatUser:
        return self._screen.chat_user

    async def open(self) -> None:
        async with self._lock:
            if not (self._closed or self._following_list):
                self._following_list = asyncio.create_task(self._follow_list())
            await self._keep_retrying(self._open)

    async def _open(self) -> None:
        # The socket has just checked their login, which is enough for an empty page.
        chat_user = await self._chat_user() if self._screen.thread_id else self.chat_user
        try:
            await self._redraw(chat_user)
        except Refused:
            await self._leave_thread()
        workspace = chat_user.workspace
        if not (
            self._screen.thread_id or workspace.agents[workspace.settings.entry].admits(chat_user.person)
        ):
            raise Refused("not_found", "desk.not_in_audience", workspace=workspace.settings.title)

    def close(self) -> None:
        self._closed = True
        self.attachments.clear()
        self._stop_following()
        if self._following_list:
            self._following_list.cancel()

    async def send_message(self, client_message_id: str, text: str, file_ids: Sequence[str]) -> None:
        """The page sends a message again on each new socket, until it hears `sent` or `unsent`."""
        async with self._lock:
            try:
                await self._send_message(client_message_id, text, file_ids)
            except Exception as error:
                self._screen.client_message_id = None
                if not (isinstance(error, Refused) and error.reason == "busy"):
                    await self._emit(*page_event(unsent=client_message_id))
                    if isinstance(error, Refused) and error.key == "chat.went_wrong":
                        await self._emit(*page_event(used_up=client_message_id))
                    raise
                # First, or a new conversation would be empty for a moment, and Chainlit would empty the box.
                sentence = self.chat_user.reader.t("chat.busy")
                await self._emit("new_message", notice(_BUSY_NOTICE, sentence, error=True).nested())
                await self._emit(*page_event(busy=client_message_id, unsent=client_message_id))
            else:
                await self._emit(*page_event(sent=client_message_id))

    async def _send_message(self, client_message_id: str, text: str, file_ids: Sequence[str]) -> None:
        chat_user = await self._chat_user()
        if chat_user.person != self.chat_user.person:
            await self._redraw(chat_user)
        desk, person, screen = chat_user.desk, chat_user.person, self._screen
        key = (chat_user.workspace.id, person.id, client_message_id)
        message = SubmittedMessage(desk.threads, desk.files, desk.messages, person, *key)
        screen.chat_user = chat_user
        if await self._was_sent(message):
            return
        if screen.thread_id and not self._following:
            # Before following it, which staff may also do with other people's.
            await chat_user.own_thread(screen.thread_id)
        self.attachments.require(file_ids)  # Before "busy", which says that they are back in the box.
        is_shown_waiting = False

        async def show_waiting() -> None:
            nonlocal is_shown_waiting
            is_shown_waiting = not self._closed
            await self._emit(*page_event(waiting=client_message_id))

        try:
            async with desk.admission.admit(person, PAGE_WAIT_SECONDS, show_waiting):
                if is_shown_waiting and self._closed:
                    return  # The page has put it back in the box, or sends it again on its next socket.
                uploads = await self.attachments.take(file_ids)
                screen.thread_id = screen.thread_id or await message.start_thread()
                screen.client_message_id = client_message_id
                self._follow()
                await sessions.before_own_question(desk, person, screen.thread_id)
                await message.send(screen.thread_id, text, uploads, chat_user.reader.language)
        except Exception:
            # The first copy may have got there meanwhile, through a socket that is gone.
            if not await self._was_sent(message):
                raise

    async def _was_sent(self, message: SubmittedMessage) -> bool:
        """Whether the message is already stored. If so, the tab shows its conversation."""
        if not (turn := await message.earlier_turn()):
            return False
        self._screen.thread_id = turn.thread
        await self._redraw(self.chat_user)
        if lost_its_message(turn):
            raise Refused("unavailable", "chat.went_wrong")
        return True

    async def stop(self) -> None:
        chat_user = await self._chat_user()
        if self._screen.thread_id:
            await chat_user.desk.stop(chat_user.person, self._screen.thread_id)

    async def set_depth(self, depth: Depth) -> None:
        async with self._lock:
            await self._redraw(await user_at(self._connection, depth))

    async def show_earlier(self) -> None:
        async with self._lock:
            self._screen.window += _EARLIER_TURNS
            await self._redraw(await self._chat_user())

    async def show_threads(self) -> None:
        """Has the page list the conversations again, and leave this one if it is gone."""
        async with self._lock:
            await self._keep_retrying(self._show_threads)

    async def _show_threads(self) -> None:
        chat_user, thread_id = await self._chat_user(), self._screen.thread_id
        try:
            if thread_id:
                await chat_user.own_thread(thread_id)
        except Refused:
            await self._leave_thread()
        else:
            await self._emit("first_interaction", {"interaction": new_id(), "thread_id": thread_id or None})

    async def _follow_list(self) -> None:
        chat_user = self.chat_user
        with chat_user.desk.threads.list_changes(chat_user.person, chat_user.workspace.id) as changes:
            while await changes.next():
                try:
                    await self.show_threads()
                except Exception as error:
                    await self.show_error(error)

    async def _leave_thread(self) -> None:
        """The page goes to a new conversation, on a new socket."""
        self._stop_following()
        await self._emit("resume_thread_error", self.chat_user.reader.t("chat.no_conversation"))

    async def _keep_retrying(self, attempt: Callable[[], Awaitable[None]]) -> None:
        """Retries while the database is unavailable and the tab is open."""
        while not self._closed:
            with suppress(StoreUnavailable):
                await attempt()
                return
            await asyncio.sleep(_RETRY_SECONDS)

    async def show_error(self, error: Exception) -> None:
        """Shows the error as one plain sentence. Details of unexpected errors go only to the log."""
        reader = self.chat_user.reader
        if isinstance(error, Refused) and error.reason == "unknown":
            await self._emit("reload", {})  # The reload leads to the sign-in page.
        if isinstance(error, Refused):
            sentence = error.sentence(reader.language)
        elif isinstance(error, StoreUnavailable):
            sentence = reader.t("desk.unavailable")
        else:
            log.error("The chat failed", exc_info=error)
            sentence = reader.t("chat.went_wrong")
        await self._emit("new_message", notice(f"notice-{new_id()}", sentence, error=True).nested())

    async def _chat_user(self) -> ChatUser:
        return await user_at(self._connection, self.chat_user.reader.depth)

    async def _same_person(self) -> Person:
        """Raises if their role or groups changed. The page was drawn for the old ones, so it must reload."""
        person = (await visitor_of(self._connection)).person(self.chat_user.workspace.id)
        if person != self.chat_user.person:
            raise Refused("unknown", "accounts.sign_in_first")
        return self.chat_user.person

    async def _redraw(self, chat_user: ChatUser) -> None:
        thread_id = self._screen.thread_id
        turns = await chat_user.own_turns(thread_id) if thread_id else []
        self._stop_following()
        self._screen = Screen(chat_user, thread_id, self._screen.window)
        self._listed = any(turn.message for turn in turns)
        # Rendering a long conversation on the event loop would delay other people.
        events = self._screen.whole(turns)
        await self._emit_all(await asyncio.to_thread(list, events) if turns else events)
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
            await self._keep_retrying(lambda: self._show_changes(screen))
        except Exception as error:
            await self.show_error(error)
            await self._emit("task_end", {})

    async def _show_changes(self, screen: Screen) -> None:
        desk, person = screen.chat_user.desk, screen.chat_user.person
        watching = desk.threads.watch(person, screen.thread_id, screen.unsettled_from, who=self._same_person)
        async with aclosing(watching) as changes:
            async for turn in changes:
                # Comes first, or the page would mistake the thread in its URL for another, and resume it.
                await self._announce_thread(turn)
                await self._emit_all(screen.update(turn))
                # During a hand-off, a message ends either as handed off or as blocked.
                if turn.status in ("handed_off", "blocked") or turn.is_notice:
                    hand_off = await desk.hand_offs.current(person, turn.thread)
                    offer = await desk.contacts.offer(person, hand_off)
                    await self._emit_all(screen.hand_off(hand_off, offer))

    async def _announce_thread(self, turn: Turn) -> None:
        """Chainlit offers Stop once it hears of the thread, and lists threads again when `interaction`
        changes. A thread gets its title when its first message has passed the guardrails."""
        if not self._listed:
            self._listed = bool(turn.message) or turn.status != "running"
            interaction = "titled" if self._listed else "started"
            await self._emit("first_interaction", {"interaction": interaction, "thread_id": turn.thread})

    async def _emit_all(self, events: Iterable[Event]) -> None:
        for name, payload in list(events):
            await self._emit(name, payload)
