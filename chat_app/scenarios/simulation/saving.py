"""A failed run as a fixed scenario: what the customer did, with the same expectations."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from chat_app.scenarios.drafts import as_yaml
from chat_app.scenarios.recording import recording_path
from chat_app.scenarios.results import Played
from chat_app.scenarios.simulation.conversation import Run
from chat_app.workspace.yaml.document import Node, read_yaml


def save(run: Run, folder: Path) -> Path:
    """Under a new name in `folder`, with the assistant's replies as its recording. Raises OSError."""
    paths = (folder / f"{run.scenario.file.stem}-failed-{number}.yaml" for number in count(1))
    path = next(
        each
        for each in paths
        if not (each.exists() or each.with_suffix(".yml").exists() or recording_path(each).exists())
    )
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(as_fixed_scenario(run), encoding="utf-8")
    # A provider's error is not recorded, so a replay of it would fail for another reason.
    if run.recording and not any(turn.status == "failed" for turn in run.turns):
        run.recording.save(recording_path(path))
    return path


def as_fixed_scenario(run: Run) -> str:
    scenario = run.scenario
    written = read_yaml(scenario.file, scenario.file.name).root.entries or {}
    fixed: dict[str, Any] = {
        "title": f"{scenario.title} (a failed run)",
        "about": f"A simulated customer's lines, from {scenario.id}. The assistant was {run.model}.",
        **{key: _as_written(written[key]) for key in ("as", "groups", "agent", "language") if key in written},
        "now": run.now.isoformat(" ") if run.now else None,
        "forms": scenario.forms,
        "turns": list(_moves(run)),
        **{
            key: _as_written(written[key])
            for key in ("expect", "stubs", "script", "varies")
            if key in written
        },
    }
    return as_yaml(fixed)


def _moves(run: Run) -> Iterator[dict[str, Any]]:
    yield from map(_move, run.played)
    # Once it is fixed, the assistant may show a card that this run never reached.
    wants_action = any(each.key in ("calls", "data") for each in run.departures)
    if wants_action and not any(turn.approvals for turn in run.turns) and run.scenario.staff == "approve":
        yield {"decide": "approve", "optional": True}


def _move(played: Played) -> dict[str, Any]:
    move = played.move
    assert move
    if move.user:
        return {"user": move.user}
    # Optional, because the fix may be that no such card is shown.
    decision = {"decide": move.decide, "tool": move.tool, "card": move.card, "reason": move.reason}
    return {key: value for key, value in decision.items() if value} | {"optional": True}


def _as_written(node: Node) -> Any:
    """Keeps what reading a value depends on: its brackets and quotes, and digits such as those of `35.00`."""
    if node.entries is not None:
        return {key: _as_written(child) for key, child in node.entries.items()}
    if node.text is None:
        items = CommentedSeq(_as_written(child) for child in node.items or ())
        if node.bracketed:
            items.fa.set_flow_style()
        return items
    if node.quoted:
        return DoubleQuotedScalarString(node.text)
    return YAML().load(node.text) if isinstance(node.value, float) else node.value
