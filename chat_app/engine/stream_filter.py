"""Streams an answer to the screen, holding back each part until no guardrail can object to it.

From the first sign of a tool call written as text, the rest waits for the whole reply.
"""

import re
from collections.abc import Sequence
from functools import reduce

from chat_app.engine.citations import Numbering
from chat_app.engine.guardrail import Matcher
from chat_app.engine.run import AgentRun
from chat_app.engine.secrets import SecretStream
from chat_app.engine.steps import Source
from chat_app.engine.unanswered_tag import TagRemover
from chat_app.models.protocol import ToolSchema
from chat_app.models.written_calls import WrittenCalls

_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？\n]")
_CUTS_TRIED = 3
_MOST_AT_ONCE = 10_000
"""Characters. Work on more would hold up the event loop, so the rest waits."""


class StreamFilter:
    def __init__(
        self, run: AgentRun, tools: Sequence[ToolSchema] = (), tags: TagRemover | None = None
    ) -> None:
        acting = [check for check in run.checks("output") if check.enforced()]
        self._run = run
        self._step_id = run.step.id if run.step else None
        self._blockers = [c for c in acting if isinstance(c, Matcher) and c.spec.action == "block"]
        self._redactor = run.redactor if run.caller else run.redactor.only(acting.__contains__)
        self._closed = any(not isinstance(c, Matcher) or c.spec.action == "retry" for c in acting)
        self._arrived: list[str] = []
        self._taken = 0
        self._unread = ""
        self._tags = tags
        self._written_calls = WrittenCalls(tools)
        self._doubtful = ""
        self._secrets = SecretStream(run.context.secrets)
        self._numbering = (
            Numbering(run.transcript.sources, run.transcript.latest) if run.transcript.sources else None
        )
        self._held = ""
        self._shown = ""

    def feed(self, text: str) -> None:
        self._arrived.append(text)
        if not self._closed:
            self._run.context.host.stream(self._step_id, self.text)
            if not self._run.caller:
                self._run.context.answer_so_far = self._so_far

    def take_back(self) -> None:
        if not self._run.caller:
            self._run.context.answer_so_far = None
        self._run.context.host.stream(self._step_id, None)

    @property
    def arrived(self) -> str:
        return "".join(self._arrived)

    def text(self) -> str:
        """What may be shown so far. It is worked out on demand, and each piece once."""
        if not self._closed and self._taken < len(self._arrived):
            self._unread += "".join(self._arrived[self._taken :])
            self._taken = len(self._arrived)
        if not self._closed and self._unread:
            new, self._unread = self._unread[:_MOST_AT_ONCE], self._unread[_MOST_AT_ONCE:]
            new = self._doubtful + (self._tags.feed(new) if self._tags else new)
            clear, may_be_a_call = self._written_calls.clear_length(new)
            self._doubtful = new[clear:]
            self._release(self._secrets.feed(new[:clear]))
            self._closed |= may_be_a_call
        return self._numbering.apply(self._shown, whole=False) if self._numbering else self._shown

    def _so_far(self) -> tuple[str, list[Source]]:
        text = self.text()
        return text, self._run.shown_sources(self._numbering.cited if self._numbering else [])

    def _release(self, new: str) -> None:
        seen = len(self._held)
        self._held += new
        if not self._redactor.matchers:
            self._shown, self._held = self._shown + self._held, ""
            return
        cut = self._safe_cut(seen)
        ready, self._held = self._held[:cut], self._held[cut:]
        if len(self._held) > _MOST_AT_ONCE or any(blocker.mask(ready) != ready for blocker in self._blockers):
            self._closed = True
        else:
            self._shown += reduce(lambda text, matcher: matcher.mask(text), self._redactor.matchers, ready)

    def _safe_cut(self, seen: int) -> int:
        """The last safe end of a sentence. Those before `seen` have been tried."""
        held = self._held
        ends = [match.end() for match in _SENTENCE_END.finditer(held, max(0, seen - 1))][-_CUTS_TRIED:]
        safe = (end for end in reversed(ends) if all(m.can_cut(held, end) for m in self._redactor.matchers))
        return next(safe, 0)
