"""Chainlit's steps and messages as a tree, and the fewest socket events that turn one tree into another."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

Event = tuple[str, Any]


@dataclass(frozen=True)
class Node:
    """A Chainlit step or message."""

    id: str
    fields: dict[str, Any]
    """As in Chainlit's StepDict, with the `links` and `copy` that script.py adds."""
    html: str = ""
    """Shown inside it, by public/chat/views.js."""
    children: Sequence["Node"] = field(default_factory=tuple)

    def nested(self) -> dict[str, Any]:
        return {"id": self.id, **self.fields, "steps": [child.nested() for child in self.children]}


def changes(before: Sequence[Node], after: Sequence[Node]) -> Iterator[Event]:
    """The events that turn `before` into `after`. Top-level nodes can be appended, but not reordered."""
    old, new = _html(before), _html(after)
    if changed := {key: new.get(key) for key in old | new if old.get(key) != new.get(key)}:
        yield page_event(views={"html": changed})
    yield from _steps(before, after, None)


def replace_all(thread_id: str, nodes: Sequence[Node]) -> Iterator[Event]:
    """Replaces all that the page shows. Steps that stay are left open or closed."""
    yield page_event(views={"html": _html(nodes), "all": True})
    yield "resume_thread", {"id": thread_id, "steps": [node.nested() for node in nodes]}


def page_event(**message: object) -> Event:
    """Chainlit hands it to `onMessage` in public/chat/page.js."""
    return "window_message", {"frontdesk": message}


def _html(nodes: Iterable[Node]) -> dict[str, str]:
    return {node.id: node.html for node in _flatten(nodes) if node.html}


def _flatten(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _flatten(node.children)


def _steps(before: Sequence[Node], after: Sequence[Node], parent_id: str | None) -> Iterator[Event]:
    known = {node.id: node for node in before}
    for node in after:
        old = known.get(node.id)
        if old is None:
            yield "new_message", node.nested() | {"parentId": parent_id}
        elif old is not node:
            yield from _step(old, node)


def _step(old: Node, new: Node) -> Iterator[Event]:
    kept = [child.id for child in new.children[: len(old.children)]]
    if kept != [child.id for child in old.children]:
        # Chainlit can only append a child, but it can be given all of them again.
        yield "update_message", new.nested()
        return
    yield from _steps(old.children, new.children, new.id)
    changed = {name: value for name, value in new.fields.items() if old.fields.get(name) != value}
    written = old.fields["output"]
    if list(changed) == ["output"] and changed["output"].startswith(written):
        yield "stream_token", {"id": new.id, "token": changed["output"][len(written) :]}
    elif changed:
        yield "update_message", {"id": new.id, **changed}
