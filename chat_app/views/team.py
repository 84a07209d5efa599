"""The team diagram: who consults whom, and its layout. Runs in time linear in agents and links."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rich.cells import cell_len, set_cell_size

from chat_app.engine.steps import Step, own_consultations
from chat_app.engine.turn import Turn
from chat_app.views.sentences import closed_undecided
from chat_app.workspace.definitions import Agent, Person
from chat_app.workspace.workspace import Workspace

_DEEPEST_CONSULTATION = 2
_STATES = {"running": "running", "waiting": "running", "completed": "done", "handed_off": "done"}
_MARGIN, _GAP, _INDENT, _COLUMN_GAP, _LOOP = 3, 12, 28, 56, 26
_MAX_ROOMY_ROWS = 5
"""A longer list is drawn tighter, to leave the panel room for what follows it."""
_PANEL_WIDTH, _BOX_WIDTH, _MIN_BOX_WIDTH, _PADDING = 264, 220, 140, 36
_NAME_CHAR_WIDTH, _CAPTION_CHAR_WIDTH = 7, 6


@dataclass(frozen=True)
class Team:
    agents: dict[str, Agent]
    consults: dict[str, list[str]]
    under: dict[str | None, list[str]]
    """A spanning tree: each agent is listed under the first that consults it, and roots under None."""
    states: dict[str, str] = field(default_factory=dict)
    """`running`, `done` or `failed`, for the agents that a turn has reached."""
    asked: frozenset[tuple[str, str]] = frozenset()
    """Who asked whom in that turn."""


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
    agents = {id: known[id] for id in levels}
    if turn is None:
        return Team(agents, consults, under)
    asked = frozenset((step.agent, step.name) for step in own_consultations(turn.steps))
    return Team(agents, consults, under, _states(turn), asked)


def agent_state(work: Step | Turn) -> str:
    """`running`, `done` or `failed`. An agent whose card was withdrawn has not failed."""
    return "done" if closed_undecided(work) else _STATES.get(work.status, "failed")


def _states(turn: Turn) -> dict[str, str]:
    states = {turn.agent: agent_state(turn)}
    for step in own_consultations(turn.steps):
        if states.get(step.name) != "running":
            states[step.name] = agent_state(step)
    return states


@dataclass(frozen=True)
class Box:
    agent: Agent
    x: float
    y: float
    width: int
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
    box_height: int
    boxes: list[Box]
    arrows: list[Arrow]


def draw(team: Team, *, wide: bool = False, captions: Mapping[str, str] | None = None) -> Drawing:
    """Lays out the diagram: a column per level if `wide`, else an indented list that fits a side panel."""
    is_long = not wide and len(team.agents) > _MAX_ROOMY_ROWS
    height, gap = (52, _GAP) if captions else (30, _GAP // 2) if is_long else (36, _GAP)
    boxes = {}
    for id, (level, row) in _grid_positions(team, wide).items():
        width = _BOX_WIDTH if wide else max(_MIN_BOX_WIDTH, _PANEL_WIDTH - level * _INDENT)
        boxes[id] = Box(
            agent=team.agents[id],
            x=_MARGIN + level * (width + _COLUMN_GAP if wide else _INDENT),
            y=_MARGIN + row * (height + gap),
            width=width,
            name=_truncate(team.agents[id].name, (width - _PADDING) // _NAME_CHAR_WIDTH),
            caption=_truncate((captions or {}).get(id, ""), (width - _PADDING) // _CAPTION_CHAR_WIDTH),
        )
    parents = {child: parent for parent, children in team.under.items() for child in children}
    arrows = [
        Arrow(source, target, _arrow_path(boxes[source], boxes[target], height, wide, parents[target]))
        for source, targets in team.consults.items()
        for target in targets
    ]
    loops = any(parents[arrow.target] != arrow.source for arrow in arrows)
    right = max((box.x + box.width for box in boxes.values()), default=0) + (_LOOP if loops else _MARGIN)
    bottom = max((box.y for box in boxes.values()), default=0) + height + _MARGIN
    return Drawing(right, bottom, height, list(boxes.values()), arrows)


def _grid_positions(team: Team, wide: bool) -> dict[str, tuple[int, float]]:
    """Each agent's level and row, in reading order."""
    places: dict[str, tuple[int, float]] = {}
    row, stack = 0, [(id, 0) for id in reversed(team.under[None])]
    while stack:
        id, level = stack.pop()
        places[id] = (level, row)
        row += 0 if wide and team.under[id] else 1
        stack += [(child, level + 1) for child in reversed(team.under[id])]
    return places


def _arrow_path(source: Box, target: Box, height: int, wide: bool, parent: str | None) -> str:
    from_y, to_y = source.y + height / 2, target.y + height / 2
    from_right, to_right = source.x + source.width, target.x + target.width
    points_right, points_left = "m-4-4l4 4l-4 4", "m4-4l-4 4l4 4"
    if wide and target.x > source.x:
        bend = from_right + _COLUMN_GAP / 2
        return f"M{from_right} {from_y}C{bend} {from_y} {bend} {to_y} {target.x - 8} {to_y}h6{points_right}"
    if not wide and parent == source.agent.id:
        return f"M{source.x + 10} {source.y + height}V{to_y - 6}q0 6 6 6H{target.x - 2}{points_right}"
    bend = max(from_right, to_right) + _LOOP
    return (
        f"M{from_right} {from_y + 8}C{bend} {from_y + 8} {bend} {to_y} {to_right + 8} {to_y}h-6{points_left}"
    )


def _truncate(text: str, cells: int) -> str:
    return text if cell_len(text) <= cells else set_cell_size(text, cells - 1).rstrip() + "…"
