"""An answer on its way to the screen, held back until the guardrails can have no objection to it."""

import re

from chat_app.engine.checks import Matcher
from chat_app.engine.citations import UNFINISHED_MARK, drop_unknown, in_order
from chat_app.engine.run import Run

_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？\n]")
_CUTS_TRIED = 3


class Outlet:
    def __init__(self, run: Run) -> None:
        acting = [check for check in run.checks("output") if check.spec.action != "warn"]
        self._run = run
        self._step_id = run.step.id if run.step else None
        self._blockers = [c for c in acting if isinstance(c, Matcher) and c.spec.action == "block"]
        self._veil = run.veil if run.caller else run.veil.only(acting.__contains__)
        self._closed = any(not isinstance(c, Matcher) or c.spec.action == "retry" for c in acting)
        self._arrived: list[str] = []
        self._released = ""
        self._shown = ""

    def feed(self, text: str) -> None:
        self._arrived.append(text)
        if not self._closed:
            self._run.scene.host.stream(self._step_id, self.text)

    def take_back(self) -> None:
        self._run.scene.host.stream(self._step_id, None)

    @property
    def arrived(self) -> str:
        return "".join(self._arrived)

    def text(self) -> str:
        """What may be shown so far. It is worked out on demand: with nobody watching, never."""
        known = self._run.transcript.sources
        if not self._closed:
            text = self.arrived
            if self._run.may_cite:
                text, _ = drop_unknown(UNFINISHED_MARK.sub("", text, count=1), known)
            if text.startswith(self._released):
                self._release(text[len(self._released) :])
        return in_order(self._shown, known)[0]

    def _release(self, held: str) -> None:
        ready = held[: self._safe_cut(held)]
        if any(blocker.mask(ready) != ready for blocker in self._blockers):
            self._closed = True
        else:
            self._released += ready
            self._shown += self._veil(ready)

    def _safe_cut(self, held: str) -> int:
        if not self._veil.matchers:
            return len(held)
        ends = [match.end() for match in _SENTENCE_END.finditer(held)][-_CUTS_TRIED:]
        safe = (end for end in reversed(ends) if all(m.can_cut(held, end) for m in self._veil.matchers))
        return next(safe, 0)
