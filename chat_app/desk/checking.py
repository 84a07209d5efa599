"""Every mistake in a workspace at once: its own, and those that its models and abilities find."""

from dataclasses import replace
from pathlib import Path

from chat_app.models.checks import model_problems
from chat_app.workspace.loading import read_workspace
from chat_app.workspace.mistakes import Mistake, WorkspaceError, in_reading_order
from chat_app.workspace.workspace import Workspace


def check_workspace(folder: Path, model: str | None = None) -> tuple[Workspace, list[Mistake]]:
    """The workspace and its warnings. `model` overrides every agent's. Raises WorkspaceError."""
    workspace, mistakes = examine(folder, model)
    if mistakes:
        raise WorkspaceError(mistakes)
    return workspace, list(workspace.warnings)


def examine(folder: Path, model: str | None = None) -> tuple[Workspace, list[Mistake]]:
    """As much of the workspace as can be read, and its mistakes."""
    workspace, mistakes = read_workspace(folder)
    model_mistakes, model_warnings = model_problems(workspace, model)
    warnings = [*workspace.warnings, *model_warnings]
    if workspace.folders_in("skills"):
        from chat_app.abilities.skills.reading import skill_problems

        warnings += skill_problems(workspace)
    return replace(workspace, warnings=in_reading_order(warnings)), [*mistakes, *model_mistakes]
