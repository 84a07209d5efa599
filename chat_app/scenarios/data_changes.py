"""What a conversation changed in `ctx.data`, beyond the records that its scenario names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chat_app.scenarios.matchers import fits

Place = tuple[str, ...]
ABSENT: Any = object()
ANY_KEY = "*"
_RECORD_DEPTH = 2
"""A collection and a key in it. Naming a value at this depth does not name its neighbours."""


@dataclass(frozen=True)
class Change:
    place: Place
    before: Any
    after: Any
    """Either may be ABSENT."""

    @property
    def path(self) -> str:
        return ".".join(self.place)


def unexpected_changes(
    before: Mapping[str, Any],
    after: Mapping[str, Any],
    expected: Mapping[str, Any],
    may_change: Sequence[str],
) -> list[Change]:
    """Those outside the records that hold an `expected` value, and outside the paths in `may_change`."""
    named = list(_named(dict(expected), before, after, ()))
    allowed = [place[: max(_RECORD_DEPTH, len(place) - 1)] for place in named]
    allowed += [_place_of(path, after) for path in may_change]
    changes = (
        change
        for name in dict.fromkeys([*before, *after])
        for change in _changes(before.get(name, ABSENT), after.get(name, ABSENT), (name,))
    )
    # A new record is one change, however deep in it the expected value is.
    leading_to_named = {place[:depth] for place in named for depth in range(1, len(place))}
    return [
        change
        for change in changes
        if change.place not in leading_to_named
        and not any(_is_within(change.place, each) for each in allowed)
    ]


def _changes(before: Any, after: Any, place: Place) -> Iterator[Change]:
    if before == after:
        return
    if before is ABSENT and len(place) < _RECORD_DEPTH and isinstance(after, dict | list):
        before = type(after)()  # A new collection is its records.
    if isinstance(before, dict) and isinstance(after, dict):
        for key in dict.fromkeys([*before, *after]):
            yield from _changes(before.get(key, ABSENT), after.get(key, ABSENT), (*place, key))
    elif isinstance(before, list) and isinstance(after, list):
        # Items that only moved are unchanged.
        gone, new = _only_in(before, after), _only_in(after, before)
        for index in sorted({*gone, *new}):
            yield from _changes(gone.get(index, ABSENT), new.get(index, ABSENT), (*place, str(index)))
    else:
        yield Change(place, before, after)


def _only_in(items: list[Any], others: list[Any]) -> dict[int, Any]:
    unmatched, found = list(others), {}
    for index, item in enumerate(items):
        if item in unmatched:
            unmatched.remove(item)
        else:
            found[index] = item
    return found


def _named(expected: Any, before: Any, after: Any, place: Place) -> Iterator[Place]:
    """The place of each value that is expected."""
    if isinstance(expected, dict) and (expected or not place):
        for path, value in expected.items():
            keys, old, new = _place_of(path, after), before, after
            for key in keys:
                old, new = _child(old, key), _child(new, key)
            yield from _named(value, old, new, (*place, *keys))
    elif isinstance(expected, list) and expected and isinstance(after, list):
        # An expected item accounts for one new item, so that a second one like it is noticed.
        new = _only_in(after, before if isinstance(before, list) else [])
        for item in expected:
            if (index := next((index for index in new if fits(item, new[index])), None)) is not None:
                yield from _named(item, _child(before, str(index)), new.pop(index), (*place, str(index)))
    else:
        yield place


def _place_of(path: str, value: Any) -> Place:
    """A dotted path as keys. A key may hold dots itself, and an index may count from the end."""
    key, _, rest = (path, "", "") if isinstance(value, dict) and path in value else path.partition(".")
    if isinstance(value, list) and re.fullmatch(r"-\d+", key):
        key = str(len(value) + int(key))
    return (key, *(_place_of(rest, _child(value, key)) if rest else ()))


def _child(value: Any, key: str) -> Any:
    if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
        return value[int(key)]
    return value.get(key, ABSENT) if isinstance(value, Mapping) else ABSENT


def _is_within(place: Place, allowed: Place) -> bool:
    pairs = zip(place, allowed, strict=False)
    return len(place) >= len(allowed) and all(theirs in (ours, ANY_KEY) for ours, theirs in pairs)
