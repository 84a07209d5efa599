"""What Chainlit's page is made of, and the fewest socket events that turn one picture into the next."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

Event = tuple[str, Any]


@dataclass(frozen=True)
class Node:
    """A Chainlit step or message."""

    id: str
    fields: dict[str, Any]
    """As in Chainlit's StepDict."""
    html: str = ""
    """Shown inside it, by public/elements/View.jsx."""
    children: Sequence["Node"] = field(default_factory=tuple)

    def nested(self) -> dict[str, Any]:
        return {"id": self.id, **self.fields, "steps": [child.nested() for child in self.children]}

    def element(self) -> dict[str, Any]:
        return {
            "id": f"view-{self.id}",
            "forId": self.id,
            "type": "custom",
            "name": "View",
            "display": "inline",
            "props": {"html": self.html},
        }


def flatten(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from flatten(node.children)


def changes(before: Sequence[Node], after: Sequence[Node]) -> Iterator[Event]:
    """The nodes at the top may be added to, but keep their order."""
    yield from _steps(before, after, None)
    drawn = {node.id: node.html for node in flatten(before) if node.html}
    for node in flatten(after):
        if node.html and node.html != drawn.pop(node.id, ""):
            yield "element", node.element()
    yield from (("remove_element", {"id": f"view-{node_id}"}) for node_id in drawn)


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
