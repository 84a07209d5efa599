"""The value of an argument that takes any words: a description, a reason, a name or a title."""

import re
from collections.abc import Sequence

from chat_app.offline.lexicon import WORD, cue, follows, has_cue, subject_words, whole, without_cues
from chat_app.offline.routing.words import clause_spans, is_enquiry, is_request, stems, terms
from chat_app.offline.slots import Signature, Slot
from chat_app.text.numbers import fold_in_place

_NAME = re.compile(
    r"[A-ZÀ-Ý][\w'’-]+(?: (?:de |la |van )*[A-ZÀ-Ý][\w'’-]+)*|[^\W\dA-Z]+(?: [^\W\dA-Z]+)?(?=\W*$)"
)
_WITHIN_A_NAME = re.compile(r"( (of|de|del|la|the))* ?")


def read_prose(text: str, rest: str, slot: Slot, tool: Signature, asked: bool) -> list[str]:
    """The message, if its `rest` says more than the request itself does. Of a reason, only the reason."""
    if slot is tool.slots[0]:  # It is what the request is about.
        if not _new_words(rest, tool) or (tool.writes and is_enquiry(text)):
            return []
        return [_search_words(text, rest, tool) if tool.searches else text]
    if because := whole(f"{cue('because')}[ ,:]*(?=[^ ,:])").search(fold_in_place(text)):
        return [text[because.end() :]]
    statements = (rest[start:end] for start, end in clause_spans(text) if not is_request(text[start:end]))
    told = _new_words(" ".join(statements), tool)
    is_whole_answer = asked and "\0" not in rest
    return [text] if (told and is_whole_answer) or (told > 1 and slot.field.required) else []


def _search_words(text: str, rest: str, tool: Signature) -> str:
    """Without the request around them, since many searches want every word to match."""
    folded = fold_in_place(text)
    words = [w for w in subject_words(without_cues(rest, "search")) if not terms(w[0]) <= tool.own_words]
    words += [w for w in WORD.finditer(folded) if w[0][0].isdigit() or "\0" in rest[w.start() : w.end()]]
    if not words or has_cue("negation", text):
        return text
    return text[min(word.start() for word in words) : max(word.end() for word in words)]


def _new_words(folded: str, tool: Signature) -> int:
    return sum(not terms(word[0]) <= tool.own_words for word in subject_words(folded))


def read_person(text: str, asked: bool) -> list[str]:
    """The name after "my name is", or the one that is the whole answer to the question."""
    named = whole(f"{cue('named')} ?").search(fold_in_place(text))
    name = _NAME.match(text, named.end()) if named else _NAME.fullmatch(text.rstrip(".")) if asked else None
    words = name[0].split() if name else []
    is_full_name = len(words) > 1 and words[-1].istitle()
    return [name[0]] if name and (is_full_name or all(map(stems, words))) else []


def read_names(text: str, words: Sequence[re.Match[str]], proper_only: bool) -> list[str]:
    """The proper names among the `words`. If there is none, the one phrase that they make."""
    folded = fold_in_place(text)
    runs: list[list[int]] = []
    for word in words:
        if runs and _WITHIN_A_NAME.fullmatch(folded, runs[-1][1], word.start()):
            runs[-1][1] = word.end()
        else:
            runs.append(list(word.span()))
    if any(follows(folded, start, "negation") for start, _ in runs):
        return []
    proper = [text[start:end] for start, end in runs if start and text[start].isupper()]
    if proper or proper_only or len(runs) != 1:
        return proper
    return [text[start:end] for start, end in runs if end - start > 1]
