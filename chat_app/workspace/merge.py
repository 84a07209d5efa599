"""A three-way merge of two people's changes to one agent, key by key and row by row."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from chat_app.workspace.definitions import Agent, spec_class

ABSENT: Any = object()
"""In place of a row that one side does not have."""

Resolve = Callable[[Any, Any, Any], Any]
"""Given the original, our and their value where the two changes clash: the value to keep."""

_NAMING_KEYS = ("agent", "kind", "server")


def prefer_ours(original: Any, ours: Any, theirs: Any) -> Any:
    return ours


def prefer_original(original: Any, ours: Any, theirs: Any) -> Any:
    return original


def merge(
    original: Mapping[str, Any], ours: Mapping[str, Any], theirs: Mapping[str, Any], resolve: Resolve
) -> tuple[dict[str, Any], list[str]]:
    """Both sets of changes, and the keys in which they clash. All three have an agent's shape."""
    merged, clashes = {}, []
    for key in ours:
        merger = _Merger(resolve)
        merged[key] = merger.value(key, original[key], ours[key], theirs[key], key == "audience")
        if merger.clashed:
            clashes.append(key)
    return merged, clashes


def merge_agents(
    original: Agent, ours: Agent, theirs: Agent, resolve: Resolve = prefer_ours
) -> tuple[Agent, list[str]]:
    """The agent keeps its instructions where `theirs` does."""
    kept_in = {"instructions_file": theirs.instructions_file}
    before, one, other = (agent.model_dump() | kept_in for agent in (original, ours, theirs))
    merged, clashes = merge(before, one, other, resolve)
    return Agent.model_validate(merged), clashes


def name_of(item: Any) -> Any:
    """What a list's item is known by: a collaborator's agent, a guardrail's kind, or the text itself."""
    return next((item[key] for key in _NAMING_KEYS if key in item), None) if isinstance(item, dict) else item


@dataclass
class _Merger:
    resolve: Resolve
    clashed: bool = field(default=False, init=False)

    def value(self, key: str, original: Any, ours: Any, theirs: Any, empty_means_all: bool = False) -> Any:
        if ours in (original, theirs):
            return theirs
        if theirs == original:
            return ours
        if isinstance(ours, dict) and isinstance(theirs, dict) and original is ABSENT:
            ours, clashed = _added_by_both(ours, theirs)
            if not clashed:
                return ours
        elif isinstance(ours, dict) and isinstance(theirs, dict):
            row = {
                name: self.value(
                    name,
                    *(original.get(name), ours.get(name), theirs.get(name)),
                    key == "guardrails" and name not in spec_class(ours["kind"]).needs,
                )
                for name in theirs | ours
            }
            if key != "guardrails" or _is_valid_guardrail(row):
                return row
        elif isinstance(ours, list) and isinstance(theirs, list):
            items = self._items(key, original if isinstance(original, list) else [], ours, theirs)
            # Where no items means "all" or "the default", a merge must not arrive at or undo that.
            if (items and ours and theirs) or not empty_means_all:
                return items
        self.clashed = True
        return self.resolve(original, ours, theirs)

    def _items(self, key: str, original: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
        before: dict[Hashable, Any] = dict(enumerate(original))
        one, other = _identified(original, ours), _identified(original, theirs)
        kept = [id for id in one if id in before]
        reordered = kept != [id for id in before if id in one]
        order = _interleaved(list(one), list(other)) if reordered else _interleaved(list(other), list(one))
        items = (self.value(key, *(side.get(id, ABSENT) for side in (before, one, other))) for id in order)
        return [item for item in items if item is not ABSENT]


def _added_by_both(ours: dict[str, Any], theirs: dict[str, Any]) -> tuple[dict[str, Any], bool]:
    """One row with what either filled in, and whether they filled in the same thing differently."""
    merger, row = _Merger(prefer_ours), {}
    for key in theirs | ours:
        one, other = ours.get(key), theirs.get(key)
        if one and other:
            row[key] = merger.value(key, ABSENT, one, other)
        else:
            row[key] = one if one or other is None else other
    return row, merger.clashed


def _identified(original: Sequence[Any], items: Sequence[Any]) -> dict[Hashable, Any]:
    """The items in order, each under the place that it had in `original`, or else under what it says."""
    places: dict[Any, list[int]] = {}
    for place, item in enumerate(original):
        places.setdefault(name_of(item), []).append(place)
    # An agent may have several guardrails of one kind, so the most alike are paired first.
    pairs = sorted(
        (_distance(original[place], item), index, place)
        for index, item in enumerate(items)
        for place in places.get(name_of(item), ())
    )
    ids: dict[int, int] = {}
    taken = set()
    for _, index, place in pairs:
        if index not in ids and place not in taken:
            ids[index] = place
            taken.add(place)
    identified: dict[Hashable, Any] = {}
    added: Counter[str] = Counter()
    for index, item in enumerate(items):
        if index in ids:
            identified[ids[index]] = item
        else:
            said = repr(sorted(item.items()) if isinstance(item, dict) and "kind" in item else name_of(item))
            added[said] += 1
            identified[said, added[said]] = item
    return identified


def _distance(one: Any, other: Any) -> float:
    """How many of two rows' keys differ. Lists that share items differ in part."""
    if isinstance(one, dict) and isinstance(other, dict):
        return sum(_distance(one.get(key), other.get(key)) for key in one | other)
    if isinstance(one, list) and isinstance(other, list) and one != other:
        return 1 - len({*one} & {*other}) / (len({*one, *other}) + 1)
    return float(one != other)


def _interleaved(first: list[Hashable], second: list[Hashable]) -> list[Hashable]:
    """`first`, with each id that only `second` has before the shared one that follows it there."""
    known, waiting = set(first), list[Hashable]()
    ahead: dict[Hashable, list[Hashable]] = {}
    for id in second:
        if id in known:
            ahead[id], waiting = waiting, []
        else:
            waiting.append(id)
    return [each for id in first for each in (*ahead.get(id, ()), id)] + waiting


def _is_valid_guardrail(guardrail: Mapping[str, Any]) -> bool:
    """Two valid changes can add up to an action at a point that lacks it, or to nothing to check."""
    spec = spec_class(guardrail["kind"])
    acts = all(guardrail["action"] in spec.actions.get(point, ()) for point in guardrail["at"])
    return bool(spec.actions) and acts and (not spec.needs or any(guardrail[key] for key in spec.needs))
