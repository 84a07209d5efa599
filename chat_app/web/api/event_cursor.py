"""A conversation's changes as events. Each event's id says all that its client has been sent.

No event is stored. The events are the difference between a turn and that id, so any process can resume a
stream, even after a restart.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2s
from typing import Any, NamedTuple, get_args

from chat_app.desk.errors import Refused
from chat_app.engine.steps import Status, Step, ToolStep, walk
from chat_app.engine.turn import Turn
from chat_app.store.handoffs import HandOff
from chat_app.web.api.thread_json import answer_json, hand_off_json, question_json

_DIGEST = "[0-9a-f]{8}"
_PROGRESS = rf"\.([0-9]{{1,9}})-([0-9]{{1,9}})-({_DIGEST})-((?:{_DIGEST})*)-((?:[A-Z][0-9]{{1,2}})*)"
_ID = re.compile(rf"({_DIGEST})({_DIGEST})\.([0-9]{{1,9}})((?:{_PROGRESS})*)")
_LETTERS = {status: chr(ord("A") + at) for at, status in enumerate(get_args(Status))}
_UNSENT = "Z"


class Event(NamedTuple):
    name: str
    data: dict[str, Any]
    id: str


def _digest(*values: object) -> str:
    return blake2s(ascii(values).encode(), digest_size=4).hexdigest()


@dataclass
class _Progress:
    """What has been sent of a turn that may still change."""

    text_length: int = 0
    text_digest: str = _digest("")
    sent: set[str] = field(default_factory=set)
    """A digest for its status, for its message, and for each card in its present state."""
    steps: str = ""
    """By position, a letter for the status with which each step was sent."""

    def advance(self, step: Step) -> bool:
        """False if it has been sent with this status."""
        before, at = self.steps.ljust(step.position + 1, _UNSENT), step.position
        self.steps = before[:at] + _LETTERS[step.status] + before[at + 1 :]
        return self.steps != before


def _packed(letters: str) -> str:
    """As runs, such as "B12A1". An id is sent back in a header, which proxies limit to a few kilobytes."""
    return re.sub(r"(.)\1{0,98}", lambda run: f"{run[1]}{len(run[0])}", letters)


def _unpacked(runs: str) -> str:
    return re.sub(r"([A-Z])([0-9]+)", lambda run: run[1] * int(run[2]), runs)


@dataclass
class Cursor:
    thread_id: str
    _hand_off: str = _digest(None)
    _latest: int = 0
    """The turns up to this number have been sent whole, apart from those in `_unsettled`."""
    _unsettled: dict[int, _Progress] = field(default_factory=dict)

    @classmethod
    def at(cls, thread_id: str, event_id: str) -> "Cursor":
        """With no id, it is at the start of the conversation."""
        if not event_id:
            return cls(thread_id)
        if not (found := _ID.fullmatch(event_id)) or found[1] != _digest(thread_id):
            raise Refused("invalid", "api.bad_event_id")
        unsettled = {
            int(number): _Progress(int(length), text, set(re.findall(_DIGEST, sent)), _unpacked(steps))
            for number, length, text, sent, steps in re.findall(_PROGRESS, found[4])
        }
        return cls(thread_id, found[2], int(found[3]), unsettled)

    @property
    def id(self) -> str:
        unsettled = (
            f".{number}-{each.text_length}-{each.text_digest}-{''.join(sorted(each.sent))}-{_packed(each.steps)}"
            for number, each in self._unsettled.items()
        )
        return f"{_digest(self.thread_id)}{self._hand_off}.{self._latest}{''.join(unsettled)}"

    @property
    def from_number(self) -> int:
        """The first turn to read again."""
        return max(1, min([*self._unsettled, self._latest]))

    def skip(self, turns: Iterable[Turn], hand_off: HandOff | None) -> None:
        """Moves past what a client was given some other way."""
        for turn in turns:
            if turn.status in ("running", "waiting"):
                list(self._turn_events(turn))
            self._latest = turn.number
        self._hand_off = _digest(hand_off and hand_off_json(hand_off))

    def events(self, turns: Iterable[Turn], hand_off: HandOff | None) -> Iterator[Event]:
        """What the client lacks of these turns, which come in order and with no gap. Moves past each."""
        for turn in turns:
            if turn.number > self._latest or turn.number in self._unsettled:
                yield from (Event(name, data, self.id) for name, data in self._turn_events(turn))
        shown = hand_off and hand_off_json(hand_off)
        if _digest(shown) != self._hand_off:
            self._hand_off = _digest(shown)
            yield Event("hand_off", {"hand_off": shown}, self.id)

    def _turn_events(self, turn: Turn) -> Iterator[tuple[str, dict[str, Any]]]:
        self._latest = max(self._latest, turn.number)
        if turn.operator or turn.is_notice:
            yield "reply", answer_json(turn)
            return
        progress = self._unsettled.setdefault(turn.number, _Progress())
        steps = sorted(walk(turn.steps), key=lambda step: step.position)
        status = _digest(turn.status, *(card.id for card in turn.approvals if turn.status == "waiting"))
        current: set[str] = {status}

        def is_new(digest: str) -> bool:
            current.add(digest)
            if digest in progress.sent:
                return False
            progress.sent.add(digest)
            return True

        if turn.status == "running" and is_new(status):
            yield "started", {"turn": turn.id, "number": turn.number}
        if (question := question_json(turn)) and is_new(_digest("message")):
            yield "message", question
        for step in steps:
            if progress.advance(step):
                yield "step", _step_json(turn, step)
            if (card := _card_json(turn, step)) and is_new(_digest("card", card["id"], card["state"])):
                yield "card", card
        progress.sent &= current
        if text := _more_text(turn, progress):
            yield "text", text
        if turn.status not in ("running", "waiting"):
            del self._unsettled[turn.number]
            yield "turn", turn.to_json()
        elif is_new(status):
            yield "turn", turn.to_json()


def _more_text(turn: Turn, progress: _Progress) -> dict[str, Any] | None:
    # The finished answer is stripped, so whitespace at its ends is held back until then.
    answer = turn.answer.strip() if turn.status == "running" else turn.answer
    # Only the process that runs a turn has its unfinished text, so none is no reason to erase what was sent.
    if turn.status == "running" and not answer:
        return None
    continues = _digest(answer[: progress.text_length]) == progress.text_digest
    text = answer[progress.text_length :] if continues else answer
    if continues and not text:
        return None
    progress.text_length, progress.text_digest = len(answer), _digest(answer)
    return {"turn": turn.id, "text": text, "replace": not continues}


def _step_json(turn: Turn, step: Step) -> dict[str, Any]:
    whole = step.to_json(with_totals=turn.sight == "details")
    return whole | {"steps": [], "turn": turn.id, "parent": step.parent_id}


def _card_json(turn: Turn, step: Step) -> dict[str, Any] | None:
    if not (isinstance(step, ToolStep) and (card := step.approval)):
        return None
    return {
        "turn": turn.id,
        "step": step.id,
        "id": step.approval_id,
        "agent": step.agent,
        "tool": step.name,
        "input": card.arguments,
        "approver": card.approver,
        "preview": card.preview,
        "state": card.state,
        "expires_at": card.expires_at,
    }
