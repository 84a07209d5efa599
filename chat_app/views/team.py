"""Who consults whom, and where each agent goes in the picture. Time is linear in agents and links."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rich.cells import cell_len, set_cell_size

from chat_app.engine.steps import walk
from chat_app.engine.turn import Turn
from chat_app.workspace.definitions import Agent, Person
from chat_app.workspace.workspace import Workspace

_DEEPEST_CONSULTATION = 2
_STATES = {"running": "running", "waiting": "running", "completed": "done", "handed_off": "done"}


@dataclass(frozen=True)
class Team:
    agents: dict[str, Agent]
    consults: dict[str, list[str]]
    under: dict[str | None, list[str]]
    """Each agent once: under the first that consults it, or under None."""
    states: dict[str, str] = field(default_factory=dict)
    """`running`, `done` or `failed`, for the agents that a turn has reached."""


def team(
    workspace: Workspace, person: Person | None, turn: Turn | None = None, entry: str | None = None
) -> Team:
    """The agents that can work for this person. With no person, all of them, for a builder."""
    entry = entry or (turn.agent if turn else workspace.settings.entry)
    known = {id: agent for id, agent in workspace.agents.items() if person is None or agent.admits(person)}
    consulted = {link.agent for agent in known.values() for link in agent.collaborators}
    roots = [entry] if person else [entry, *sorted(known, key=consulted.__contains__)]
    levels: dict[str, int] = {}
    consults: dict[str, list[str]] = {}
    under: dict[str | None, list[str]] = {None: []}
    for root in roots:
        if root in levels or root not in known:
            continue
        levels[root], queue = 0, [root]
        under[None].append(root)
        for id in queue:
            links = [] if person and levels[id] == _DEEPEST_CONSULTATION else known[id].collaborators
            consults[id] = [link.agent for link in links if link.agent in known]
            under[id] = [other for other in dict.fromkeys(consults[id]) if other not in levels]
            levels.update(dict.fromkeys(under[id], levels[id] + 1))
            queue += under[id]
    return Team({id: known[id] for id in levels}, consults, under, _states(turn) if turn else {})


def _states(turn: Turn) -> dict[str, str]:
    states = {turn.agent: _STATES.get(turn.status, "failed")}
    for step in walk(turn.steps):
        if step.kind == "agent" and states.get(step.name) != "running":
            states[step.name] = _STATES.get(step.status, "failed")
    return states


@dataclass(frozen=True)
class Box:
    agent: Agent
    x: float
    y: float
    name: str
    caption: str


@dataclass(frozen=True)
class Arrow:
    source: str
    target: str
    path: str


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    box_width: int
    box_height: int
    boxes: list[Box]
    arrows: list[Arrow]


_MARGIN, _GAP, _INDENT, _COLUMN_GAP, _LOOP = 3, 12, 28, 56, 22


def draw(team: Team, *, wide: bool = False, captions: Mapping[str, str] | None = None) -> Drawing:
    """Wide is a column per level; otherwise an indented list that fits a side panel."""
    captions = captions or {}
    width, height = 220 if wide else 200, 52 if captions else 36
    places = _places(team, wide)
    boxes = {
        id: Box(
            team.agents[id],
            _MARGIN + level * (width + _COLUMN_GAP if wide else _INDENT),
            _MARGIN + row * (height + _GAP),
            _fitted(team.agents[id].name, (width - 36) // 7),
            _fitted(captions.get(id, ""), (width - 36) // 6),
        )
        for id, (level, row) in places.items()
    }
    parents = {child: parent for parent, children in team.under.items() for child in children}
    arrows = [
        Arrow(source, target, _path(boxes[source], boxes[target], width, height, wide, parents[target]))
        for source, targets in team.consults.items()
        for target in targets
    ]
    right = max((box.x for box in boxes.values()), default=0) + width + _LOOP
    bottom = max((box.y for box in boxes.values()), default=0) + height + _MARGIN
    return Drawing(right, bottom, width, height, list(boxes.values()), arrows)


def _places(team: Team, wide: bool) -> dict[str, tuple[int, float]]:
    """Each agent's level and row, in reading order."""
    places: dict[str, tuple[int, float]] = {}
    row, stack = 0, [(id, 0) for id in reversed(team.under[None])]
    while stack:
        id, level = stack.pop()
        places[id] = (level, row)
        row += 0 if wide and team.under[id] else 1
        stack += [(child, level + 1) for child in reversed(team.under[id])]
    return places


def _path(source: Box, target: Box, width: int, height: int, wide: bool, parent: str | None) -> str:
    from_y, to_y, edge = source.y + height / 2, target.y + height / 2, source.x + width
    if wide and target.x > source.x:
        middle = edge + _COLUMN_GAP / 2
        return f"M{edge} {from_y}C{middle} {from_y} {middle} {to_y} {target.x - 2} {to_y}"
    if not wide and parent == source.agent.id:
        return f"M{source.x + 12} {source.y + height}V{to_y - 6}q0 6 6 6H{target.x - 2}"
    turn = max(edge, target.x + width) + _LOOP
    return f"M{edge} {from_y}C{turn} {from_y} {turn} {to_y} {target.x + width + 2} {to_y}"


def _fitted(text: str, cells: int) -> str:
    return text if cell_len(text) <= cells else set_cell_size(text, cells - 1).rstrip() + "…"
