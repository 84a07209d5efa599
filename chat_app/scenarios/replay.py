"""Playing a recording back, and saying what has changed when it no longer fits."""

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from chat_app.engine.long_results import as_text
from chat_app.models.protocol import ModelError, Reply, Request
from chat_app.scenarios.phrases import Phrase, phrase
from chat_app.scenarios.recording import Call, Recording
from chat_app.scenarios.recording_keys import CallKey, Prompt

# Ids of steps and threads, and UUIDs, are new in every run.
_FRESH_ID = re.compile(r"\b(?:[0-9a-f]{24}|[0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b")
_PIECE = re.compile(r"[^,\n]*[,\n]|[^,\n]+")
"""Of a long text, so that a diff can show what changed in it."""
_LONGEST_DIFF = 40
RECORD_AGAIN = "If this change is meant, record it again with --record."


class StaleRecording(ModelError):
    """The recording does not hold this call."""

    def __init__(self, what: Phrase, change: str = "", fix: str = RECORD_AGAIN) -> None:
        super().__init__("off_script", f"{what}\n{change}".strip())
        self.what = replace(what, text=self.detail)
        self.fix = fix


class Replay:
    def __init__(self, recording: Recording, varies: Sequence[str] = ()) -> None:
        self.recording = recording
        self.unplayed = list(recording.calls)
        self.given: dict[int, int] = {}
        """The turn of each outside result that has been given, by the result's `id`."""
        self._varies = varies
        self._renamed: dict[str, str] = {}
        """Maps each varying value from the recorded one to this run's, for use in later replies."""

    def exact(self, turn: int, request: Request, prompt: Prompt) -> Reply:
        if request.purpose == "summary":
            return self._summary(turn, request.agent)
        who = f'"{request.agent}"'
        heard = CallKey.of(request, prompt)
        candidates = self._candidates(turn, request)
        if not candidates:
            text = f"No recording holds this turn's next model call by {who}."
            raise StaleRecording(phrase(text, "not_recorded", agent=request.agent))
        candidates.sort(key=lambda call: self.recording.prompts[call.prompt] != prompt)
        matching = next((call for call in candidates if self._matches(call, heard)), None)
        call = matching or _closest(candidates, heard)

        recorded = self.recording.prompts[call.prompt]
        if recorded.lines() != prompt.lines():
            change = _diff(recorded.lines(), prompt.lines())
            text = f"The instructions of {who} have changed since the recording:"
            raise StaleRecording(phrase(text, "instructions_changed", agent=request.agent), change)
        if recorded.tools != prompt.tools:
            both = recorded.tools | prompt.tools
            names = ", ".join(name for name in both if recorded.tools.get(name) != prompt.tools.get(name))
            change = _diff(_lines(recorded.tools), _lines(prompt.tools))
            text = f"The tools of {who} have changed since the recording ({names}):"
            raise StaleRecording(phrase(text, "tools_changed", agent=request.agent), change)
        if not matching:
            then, now = _comparable(call.heard, heard)
            change = _diff(_lines(then), _lines(now), context=6)
            fix = RECORD_AGAIN + " If a field differs in every run, list it under `varies`." * bool(
                heard.read
            )
            text = f"What {who} was sent has changed since the recording:"
            raise StaleRecording(phrase(text, "input_changed", agent=request.agent), change, fix)
        return self._play(call)

    def nearest(self, turn: int, request: Request, prompt: Prompt) -> Reply | None:
        """The closest recorded reply, for a live conversation that no longer matches the recording."""
        heard = CallKey.of(request, prompt)
        candidates = self._candidates(turn, request)
        return self._play(_closest(candidates, heard)) if candidates else None

    def as_in_this_run(self, recorded: Any) -> Any:
        """With each varying value replaced by the one that it has now."""
        return self._substitute(recorded, self._renamed)

    def _summary(self, turn: int, agent: str) -> Reply:
        """When a summary is due depends on the length of Frontdesk's own prompt, so any will do."""
        made = [call for call in self.recording.calls if (call.agent, call.purpose) == (agent, "summary")]
        if not made:
            return Reply("(The recording holds no summary.)", source="recorded")
        return self._play(min(made, key=lambda call: abs(call.turn - turn)))

    def _candidates(self, turn: int, request: Request) -> list[Call]:
        wanted = (turn, request.agent, request.purpose)
        return [call for call in self.unplayed if (call.turn, call.agent, call.purpose) == wanted]

    def _matches(self, call: Call, heard: CallKey) -> bool:
        then, now = _comparable(call.heard, heard)
        then = self._substitute(then, self._renamed)
        varied = dict(self._varied(then, now))
        if self._without_varying(self._substitute(then, varied)) != self._without_varying(now):
            return False
        self._renamed |= varied
        return True

    def _play(self, call: Call) -> Reply:
        self.unplayed = [other for other in self.unplayed if other is not call]
        words = self._substitute({"text": call.said.text, "calls": call.said.calls}, self._renamed)
        return call.said.model_copy(update=words).as_reply(len(self.unplayed))

    def _varied(self, then: Any, now: Any, key: str = "") -> Iterator[tuple[str, str]]:
        if isinstance(then, dict) and isinstance(now, dict):
            for name in then.keys() & now.keys():
                yield from self._varied(then[name], now[name], name)
        elif isinstance(then, list) and isinstance(now, list):
            for pair in zip(then, now, strict=False):
                yield from self._varied(*pair, key)
        elif then != now and key in self._varies and str(then):
            yield str(then), str(now)
        elif then != now and isinstance(then, str) and isinstance(now, str):
            yield from zip(_FRESH_ID.findall(then), _FRESH_ID.findall(now), strict=False)

    def _without_varying(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                key: self._without_varying(item) for key, item in value.items() if key not in self._varies
            }
        return [self._without_varying(item) for item in value] if isinstance(value, list) else value

    def _substitute(self, value: Any, renamed: dict[str, str]) -> Any:
        if not renamed:
            return value
        if isinstance(value, dict):
            return {key: self._substitute(item, renamed) for key, item in value.items()}
        if isinstance(value, list):
            return [self._substitute(item, renamed) for item in value]
        if isinstance(value, str):
            old = "|".join(map(re.escape, sorted(renamed, key=len, reverse=True)))
            return re.sub(rf"(?<!\w)(?:{old})(?!\w)", lambda m: renamed[m[0]], value, flags=re.ASCII)
        return int(new) if (new := renamed.get(str(value), "")).isdecimal() else value


def _comparable(recorded: CallKey, heard: CallKey) -> tuple[dict[str, Any], dict[str, Any]]:
    """Both as JSON. Frontdesk chooses where to cut a long result, so only the start that both have counts."""
    then, now = recorded.model_dump(), heard.model_dump()
    for old, new in zip(then["read"], now["read"], strict=False):
        for tool in old.keys() & new.keys():
            results = old[tool], new[tool]
            texts = [each.get("start", each.get("data")) for each in results]
            if any("start" in each for each in results) and all(texts):
                texts = [text if isinstance(text, str) else as_text(text) for text in texts]
                # A result that was not cut ends where it ends.
                length = min(len(text) for text, each in zip(texts, results, strict=True) if "start" in each)
                old[tool], new[tool] = ({"start": _PIECE.findall(text[:length])} for text in texts)
    return then, now


def _closest(candidates: Sequence[Call], heard: CallKey) -> Call:
    def distance(call: Call) -> tuple[int, float]:
        then, now = (" ".join(each.question).split() for each in (call.heard, heard))
        likeness = difflib.SequenceMatcher(None, then, now).ratio()
        return abs(call.heard.replies_since - heard.replies_since), -likeness

    return min(candidates, key=distance)


def _lines(value: Any) -> list[str]:
    return json.dumps(value, indent=2, ensure_ascii=False).splitlines()


def _diff(then: list[str], now: list[str], context: int = 2) -> str:
    lines = list(difflib.unified_diff(then, now, "recorded", "now", n=context, lineterm=""))
    more = [f"… and {len(lines) - _LONGEST_DIFF} more lines"] if len(lines) > _LONGEST_DIFF else []
    return "\n".join(lines[:_LONGEST_DIFF] + more)
