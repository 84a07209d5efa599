"""Sending a typed message once, however often and to whichever replica the browser repeats it."""

import json
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from hashlib import sha256

from chat_app.abilities.files.uploads import Upload
from chat_app.desk import files, threads
from chat_app.desk.errors import Refused
from chat_app.engine.steps import new_id
from chat_app.engine.turn import Turn
from chat_app.web.chat.seat import Seat

_ID_LENGTH = len(new_id())


class TypedMessage:
    """Its turn's id, and that of a thread which it starts, follow from the id that the browser gave it."""

    def __init__(self, seat: Seat, typed_id: str) -> None:
        self._seat = seat
        digest = sha256(json.dumps([seat.workspace.id, seat.person.id, typed_id]).encode()).hexdigest()
        self._turn_id, self._thread_id = digest[:_ID_LENGTH], digest[-_ID_LENGTH:]

    async def start_thread(self) -> str:
        seat = self._seat
        try:
            await seat.desk.start_thread(seat.person, seat.workspace.id, id=self._thread_id)
        except Refused as refusal:
            if refusal.key != "desk.thread_exists":
                raise
        return self._thread_id

    async def send(self, thread_id: str, text: str, uploads: Sequence[Upload]) -> None:
        desk, person, language = self._seat.desk, self._seat.person, self._seat.reader.language
        incoming = await files.attach(desk, person, thread_id, text, uploads, language)
        await desk.send(person, thread_id, replace(incoming, turn_id=self._turn_id), language=language)

    async def earlier_turn(self) -> Turn | None:
        """The turn that an earlier copy began, once it has stored the message or has ended without."""
        desk, person = self._seat.desk, self._seat.person
        try:
            await threads.workspace_of_turn(desk, self._turn_id)
        except Refused:
            return None
        turn = await threads.read_turn(desk, person, self._turn_id)
        async with aclosing(threads.watch(desk, person, turn.thread, turn.number)) as changes:
            while turn.status == "running" and not turn.message:
                turn = latest if (latest := await anext(changes)).id == turn.id else turn
        return turn
