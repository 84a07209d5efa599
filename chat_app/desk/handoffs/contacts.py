"""A way to be reached, which a person leaves with their hand-off.

It is stored on the hand-off and in no message, so that no model, trace or recording gets it.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Connection

from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.handoffs import handoffs
from chat_app.desk.hub import Hub
from chat_app.desk.shared_reads import SharedReads
from chat_app.desk.spending import caps
from chat_app.desk.webhooks import events
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import handoffs as stored
from chat_app.store import signals
from chat_app.store.base import storable
from chat_app.store.database import Database
from chat_app.store.handoffs import HandOff
from chat_app.store.sqlite_scrubber import mark_erased
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person

CONTACT_LENGTH = 300
# Phones copy numbers with direction marks around them, which would also reorder the text that follows.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")


@dataclass(frozen=True)
class ContactOffer:
    details: str | None
    """What they have left."""
    value: str
    """What the field is filled with."""
    nobody_available: bool


@dataclass
class Contacts:
    _db: Database
    _hub: Hub
    _definitions: Definitions
    _visibility: Visibility

    @cached_property
    def _presence(self) -> SharedReads[str, bool]:
        """Shared, since everyone who waits asks again every few seconds."""
        return SharedReads(
            self._db,
            lambda connection, ids: {id: handoffs.any_operator_present(connection, id) for id in ids},
        )

    async def offer(self, person: Person, hand_off: HandOff | None) -> ContactOffer | None:
        """For the person who waits, until an operator comes. What they left stays theirs to change."""
        if not hand_off or hand_off.person != person.id or (hand_off.operator and not hand_off.contact):
            return None
        present = await self._presence.get(hand_off.workspace)
        return ContactOffer(
            hand_off.contact, hand_off.contact or person.email or "", not (hand_off.operator or present)
        )

    async def leave(self, person: Person, thread_id: str, details: str) -> str:
        """Returns them as stored. Any text will do: only the person knows how they can be reached."""
        workspace = self._definitions.for_thread(await self._visibility.own_thread(person, thread_id))
        details = " ".join(_INVISIBLE.sub("", storable(details)).split())
        if not any(character.isalnum() for character in details):
            raise Refused("invalid", "contact.empty")
        if len(details) > CONTACT_LENGTH:
            raise Refused("invalid", "contact.too_long", length=len(details), limit=CONTACT_LENGTH)

        def save(connection: Connection) -> Thread:
            thread, _ = transactions.lock_thread(connection, thread_id)
            if not (hand_off := stored.get(connection, thread.hand_off)):
                raise Refused("conflict", "desk.not_handed_off")
            caps.count_request(connection, workspace, person)
            stored.change(connection, hand_off.id, contact=details)
            events.contact_left(connection, workspace, thread, person, details)
            self._signal(connection, thread)
            return thread

        handoffs.notify(self._hub, await self._db.write(save))
        return details

    async def remove(self, person: Person, thread_id: str) -> None:
        """Deletes all that they left in the conversation, with earlier hand-offs too."""
        thread = await self._visibility.own_thread(person, thread_id)

        def delete(connection: Connection) -> None:
            transactions.lock_thread(connection, thread_id)
            if stored.remove_contacts(connection, thread_id):
                events.contact_removed(connection, thread)
                mark_erased(connection)
                self._signal(connection, thread)

        await self._db.write(delete)
        handoffs.notify(self._hub, thread)

    def _signal(self, connection: Connection, thread: Thread) -> None:
        signals.emit(connection, self._hub.process, transactions.inbox_topic(thread.workspace))
        signals.emit(connection, self._hub.process, transactions.thread_topic(thread.id))
