"""The tag with which a model says that it could not help. It goes on the step, and nobody is shown it.

To the steps, a refusal and a greeting are the same: one model call and no tool. Only the model that wrote
the reply can tell them apart, and a tag costs no further call, as a tool would.
"""

import re
from collections.abc import Iterable

import regex

TAG = "<unanswered/>"
INSTRUCTION = (
    "Only if you are asked something that you lack the information or the tool for: say that you do not "
    f"know, then write {TAG} on its own line. Greet, thank, ask back and answer yes or no as usual, "
    "without it."
)
# Models also write it as a pair, with spaces, escaped, as code, in bold or in brackets.
_BARE = r"(?:(?:\\?<|&lt;)/? ?unanswered ?/? ?(?:\\?>|&gt;)){1,2}"
_WRITTEN = rf"(?i)(?:```\w{{0,8}}\n{_BARE}\n```|`{_BARE}`|\*\*{_BARE}\*\*|\({_BARE}\)|\[{_BARE}\]|{_BARE})"
_ANYWHERE = regex.compile(_WRITTEN)
_AT_THE_START = regex.compile(rf"\A\s*{_WRITTEN}")
_AT_EITHER_END = regex.compile(rf"{_AT_THE_START.pattern}|{_WRITTEN}\s*\Z")
_MAY_BE_THE_END = regex.compile(rf"{_WRITTEN}\s*\Z.")
"""It never matches whole, so a partial search finds where a text's unfinished or last tag begins."""
_HAS_AN_OPENING = re.compile(r"[<&\\`*(\[]")
"""Every form begins with one of these. Most text has none, and is spared the slow searches."""


class TagRemover:
    """For one reply, whole or as it arrives."""

    def __init__(self, read: Iterable[str] = ()) -> None:
        """If the model has `read` the tag in a message or a document, it may quote it within its reply."""
        self._may_quote = any("unanswered" in text and _ANYWHERE.search(text) for text in read)
        self._has_begun = False
        self._held = ""

    def feed(self, piece: str) -> str:
        """What may be passed on. An end that is the tag, or may become it, is held back."""
        if not (self._held or _HAS_AN_OPENING.search(piece)):
            self._has_begun |= bool(piece.strip())
            return piece
        ready, self._held = _split_off_end(self._held + piece)
        if not self._may_quote:
            return _ANYWHERE.sub("", ready)
        if not self._has_begun:
            self._has_begun = bool(ready.strip())
            return _AT_THE_START.sub("", ready)
        return ready

    def remove(self, text: str, *, cut_off: bool = False) -> str:
        """The same text if it has no tag. A reply that is cut off may stop inside one."""
        if not _HAS_AN_OPENING.search(text):
            return text
        rest = (_AT_EITHER_END if self._may_quote else _ANYWHERE).sub("", text)
        before, end = _split_off_end(rest)
        if "unanswered" in end.lower() or (cut_off and "<" in end):
            rest = before
        return text if rest == text else rest.strip()


def _split_off_end(text: str) -> tuple[str, str]:
    end = _MAY_BE_THE_END.search(text, partial=True)
    start = end.start() if end else len(text)
    return text[:start], text[start:]
