"""Every mistake in a workspace at once: its own, and those that its models and abilities find."""

from dataclasses import replace
from pathlib import Path

from chat_app.models.checks import model_problems
from chat_app.workspace.loading import read_workspace
from chat_app.workspace.mistakes import Mistake, WorkspaceError, in_reading_order
from chat_app.workspace.workspace import Workspace


def check_workspace(folder: Path, model: str | None = None) -> tuple[Workspace, list[Mistake]]:
    """The workspace and its warnings. `model` overrides every agent's. Raises WorkspaceError."""
    workspace, mistakes = read_workspace(folder)
    model_mistakes, model_warnings = model_problems(workspace, model)
    if mistakes or model_mistakes:
        raise WorkspaceError([*mistakes, *model_mistakes])
    warnings = in_reading_order([*workspace.warnings, *model_warnings])
    return replace(workspace, warnings=warnings), warnings
