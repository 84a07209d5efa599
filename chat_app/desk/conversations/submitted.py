"""A message from a browser, which may send it again until it hears that it arrived."""

import json
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from hashlib import sha256

from chat_app.abilities.files.uploads import Upload
from chat_app.desk.conversations.admission import Admission
from chat_app.desk.conversations.files import Files
from chat_app.desk.conversations.messages import Messages
from chat_app.desk.conversations.threads import Threads
from chat_app.desk.errors import Refused
from chat_app.engine.steps import new_id
from chat_app.engine.turn import Turn
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Person

_ID_LENGTH = len(new_id())


class SubmittedMessage:
    """Its turn and thread ids derive from `key`, so that a resend is recognised by any process."""

    def __init__(
        self, threads: Threads, files: Files, messages: Messages, person: Person, workspace_id: str, *key: str
    ) -> None:
        self._threads, self._files, self._messages = threads, files, messages
        self._person, self._workspace_id = person, workspace_id
        digest = sha256(json.dumps([workspace_id, *key]).encode()).hexdigest()
        self._turn_id, self._thread_id = digest[:_ID_LENGTH], digest[-_ID_LENGTH:]

    async def start_thread(self, agent: str | None = None) -> str:
        try:
            # Kept, so that `Threads.for_message` still finds it in memory.
            self._started = await self._threads.start(
                self._person, self._workspace_id, agent=agent, id=self._thread_id
            )
        except Refused as refusal:
            if refusal.key != "desk.thread_exists":
                raise
        return self._thread_id

    async def send(
        self, thread_id: str, text: str, uploads: Sequence[Upload], language: str, shows_forms: bool = True
    ) -> Turn:
        incoming = await self._files.attach(self._person, thread_id, text, uploads, language)
        incoming = replace(incoming, turn_id=self._turn_id, shows_forms=shows_forms)
        return await self._messages.send(self._person, thread_id, incoming, language=language)

    async def send_once(
        self,
        admission: Admission,
        thread_id: str | None,
        text: str,
        uploads: Sequence[Upload],
        language: str,
        *,
        agent: str | None = None,
        shows_forms: bool = True,
    ) -> Turn:
        """With no `thread_id`, it begins a conversation. A resend gives the first copy's turn."""
        if not (turn := await self.earlier_turn()):
            try:
                async with admission.admit(self._person):
                    thread_id = thread_id or await self.start_thread(agent)
                    turn = await self.send(thread_id, text, uploads, language, shows_forms)
            except Exception:
                # The first copy may have got there meanwhile, through a connection that is gone.
                if not (turn := await self.earlier_turn()):
                    raise
        if lost_its_message(turn):
            raise Refused("conflict", "chat.went_wrong")
        return turn

    async def earlier_turn(self) -> Turn | None:
        """The turn from an earlier send of this message, once it has stored the message or ended."""
        try:
            await self._threads.workspace_of_turn(self._turn_id)
        except Refused:
            return None
        turn = await self._threads.read_turn(self._person, self._turn_id)
        async with aclosing(self._threads.watch(self._person, turn.thread, turn.number)) as changes:
            while turn.status == "running" and not (turn.message or turn.attachments):
                turn = latest if (latest := await anext(changes)).id == turn.id else turn
        return turn


def lost_its_message(turn: Turn) -> bool:
    """Whether it failed before the input guardrails had finished, so that nothing typed was stored."""
    return turn.status == "failed" and not (turn.message or turn.attachments)


def holds_its_message(turn: Turn) -> bool:
    """False too if a guardrail withheld it, as one does that has no money or time left to check it."""
    return bool(turn.attachments) or turn.message not in ("", t("turn.message_withheld", turn.language))
