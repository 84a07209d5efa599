"""Masks personal details in text that is about to enter a document or a scenario.

It finds what the `personal_data` guardrail finds, and what is known of the people in the conversations.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from sqlalchemy import Connection

from chat_app.abilities.guardrails.kinds.personal_data import find_personal_data
from chat_app.abilities.guardrails.normalized_text import plain, replace_spans
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.review.masking.known_details import Detail, details_in, details_stated_in, kind_of_field
from chat_app.desk.review.masking.stand_ins import invent
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.redaction import map_text
from chat_app.engine.turn import Turn
from chat_app.store import handoffs, privacy, turns
from chat_app.store.database import Database
from chat_app.text.catalogue import LANGUAGES, messages, t
from chat_app.workspace.definitions import Person

_Span = tuple[int, int, str]


class Masker:
    def __init__(self, language: str, known: Iterable[Detail] = (), keep: Collection[str] = ()) -> None:
        """`keep` holds values that `stand_in` leaves, because a scenario cannot be played without them."""
        self._language = language
        self._known = list(dict.fromkeys(known))
        self._keep = set(map(plain, keep))
        self._invented: dict[str, dict[str, str]] = {}

    @property
    def stand_ins(self) -> list[str]:
        """The invented details that it has used so far."""
        return [value for of_kind in self._invented.values() for value in of_kind.values()]

    def keeping(self, values: Collection[str]) -> "Masker":
        return Masker(self._language, self._known, values)

    def mask(self, text: str) -> str:
        """With a label such as [email] in place of each detail."""
        spans = _merged(text, self._find(text))
        return replace_spans(text, ((start, end, _label(kind, self._language)) for start, end, kind in spans))

    def stand_in(self, value: Any) -> Any:
        """Text or JSON with invented details: the same one for the same detail, so that tools still work."""
        if isinstance(value, dict):
            return {self._replaced("", str(key)): self._field(str(key), item) for key, item in value.items()}
        return self._field("", value)

    def _field(self, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._field(key, item) for item in value]
        if isinstance(value, dict):
            return self.stand_in(value)
        changed = map_text(value, self._replaced, key)
        if isinstance(value, int) and isinstance(changed, str):
            return int(re.sub(r"\D", "", changed) or 0)
        return changed

    def _replaced(self, key: str, text: str) -> str:
        seen = plain(text)
        spans = self._find(text)
        if not spans and key and any(map(str.isalnum, seen)) and (kind := kind_of_field(key, text)):
            spans = [(0, len(seen), kind)]
        kept = [found.span() for value in self._keep for found in re.finditer(re.escape(value), seen)]
        return replace_spans(
            text,
            (
                (start, end, self._invent(kind, seen[start:end]))
                for start, end, kind in spans
                if not any(left <= start and end <= right for left, right in kept)
            ),
        )

    def _invent(self, kind: str, found: str) -> str:
        invented = self._invented.setdefault(kind, {})
        same = re.sub(r"\D", "", found)[-8:] if kind in ("phone", "card") else re.sub(r"[\s-]", "", found)
        if same not in invented:
            # Somebody may really be called what we would invent.
            taken = {found, *(plain(each.value) for each in self._known), *map(plain, invented.values())}
            choices = (invent(kind, found, number) for number in count(len(invented)))
            invented[same] = next(each for each in choices if plain(each) not in taken)
        return invented[same]

    def _find(self, text: str) -> list[_Span]:
        """Places in `plain(text)`, in order and without overlaps."""
        seen = plain(text)
        known = [*self._known, *details_stated_in(text)]
        spans = [*find_personal_data(seen), *(span for detail in known for span in detail.places(text, seen))]
        found: list[_Span] = []
        for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
            if found and start < found[-1][1]:
                found[-1] = (found[-1][0], max(end, found[-1][1]), found[-1][2])
            else:
                found.append((start, end, kind))
        return found


def _label(kind: str, language: str) -> str:
    return f"[{t(f'masking.{kind}', language)}]"


def labels_in(text: str) -> list[str]:
    """Those that masking writes, in any language."""
    labels = {_label(kind, language) for kind in messages("masking") for language in LANGUAGES}
    return sorted((label for label in labels if label in text), key=text.index)


def _merged(text: str, spans: Sequence[_Span]) -> Iterator[_Span]:
    """A first name and a surname get one label."""
    seen, start = plain(text), None
    for (left, end, kind), following in zip(spans, [*spans[1:], None], strict=False):
        start = left if start is None else start
        if not (following and following[2] == kind and seen[end : following[0]] in ("", " ", "-")):
            yield start, end, kind
            start = None


@dataclass
class Masking:
    _db: Database
    _definitions: Definitions
    _visibility: Visibility

    async def for_threads(self, person: Person, workspace_id: str, thread_ids: Iterable[str]) -> Masker:
        """One that knows the people in these conversations, which the person must be able to read."""
        ids = list(dict.fromkeys(thread_ids))
        for thread_id in ids:
            await self._visibility.readable_thread(person, thread_id, logged=False)

        def read(connection: Connection) -> list[Detail]:
            said: list[Turn] = [turn for id in ids for turn in turns.of_thread(connection, id)]
            return list(details_in(said, [each for id in ids for each in handoffs.contacts(connection, id)]))

        language = self._definitions.workspace(workspace_id).settings.language
        return Masker(language, await self._db.read(read))

    async def comments(self, person: Person, thread_id: str, masker: Masker) -> dict[str, str]:
        """Those left with the conversation's ratings, masked, by turn id."""
        await self._visibility.readable_thread(person, thread_id, logged=False)
        found = await self._db.read(privacy.comments, thread_id)
        return {turn_id: masker.mask(comment) for turn_id, comment in found.items() if comment}
