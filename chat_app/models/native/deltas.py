"""Joins a run of deltas to one part into one event, since an SDK and pydantic-ai spend about 0.2 ms on each.

Text cannot wait for the end of its run, so it is shown from here as it comes. That starts once a delta of the
run has come out of pydantic-ai unchanged, which shows that this part is the reply's text.
"""

from collections.abc import Callable, Iterator

from chat_app.models.wire.events import Event, object_at, text_at

_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "input_json_delta": "partial_json",
    "response.output_text.delta": "delta",
    "response.reasoning_summary_text.delta": "delta",
    "response.function_call_arguments.delta": "delta",
}
"""Where each kind of delta has its piece."""
_TEXT = ("text_delta", "response.output_text.delta")
_PLACE = ("index", "item_id", "content_index", "summary_index")


class JoinedDeltas:
    """The SDK must handle each event that this yields before it asks for the next."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._run: tuple[object, ...] | None = None
        """The kind and place of the deltas that are being joined."""
        self._pieces: list[str] = []
        self._last: Event = {}
        self._parsed = ""
        self._is_repeat = False

    def on_parsed_text(self, text: str) -> None:
        """Takes the text that pydantic-ai found."""
        if not self._is_repeat:
            self._parsed = text
            self._show(text)

    def add(self, event: Event) -> Iterator[Event]:
        """What to hand to the SDK now."""
        delta = _delta_in(event)
        kind = text_at(delta, "type")
        piece = delta.get(_FIELDS[kind]) if kind in _FIELDS else None
        if not isinstance(piece, str):
            yield from self.flush()
            yield event
            return
        if (run := (kind, *map(event.get, _PLACE))) != self._run:
            yield from self.flush()
            if kind in _TEXT:
                self._parsed = ""
                yield event
                self._run = run if piece and self._parsed == piece else None
                return
            self._run = run
        self._pieces.append(piece)
        self._last = event
        if kind in _TEXT:
            self._show(piece)

    def flush(self) -> Iterator[Event]:
        """Ends the run."""
        pieces, self._pieces, self._run = self._pieces, [], None
        if pieces:
            delta = _delta_in(self._last)
            delta[_FIELDS[delta["type"]]] = "".join(pieces)
            self._is_repeat = True
            yield self._last
            self._is_repeat = False


def _delta_in(event: Event) -> Event:
    """Anthropic nests it, and for OpenAI the event is the delta."""
    return object_at(event, "delta") if event.get("type") == "content_block_delta" else event
