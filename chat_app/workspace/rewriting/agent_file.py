"""The text of an agent's file after a change to the agent."""

from collections import Counter
from typing import Any

from chat_app.workspace.definitions import Agent
from chat_app.workspace.fitting import fit
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.rewriting.spans import Outline
from chat_app.workspace.rewriting.splicing import Splicer
from chat_app.workspace.rewriting.style import Style
from chat_app.workspace.writing import written
from chat_app.workspace.yaml_file import parse_yaml


def new_file(agent: Agent) -> str:
    return "".join(f"{Style().entry(key, value, 0)}\n" for key, value in _in_file(agent).items())


def rewrite(name: str, text: str, before: Agent, after: Agent) -> str:
    """With only what differs changed, and every comment. Raises WorkspaceError if that cannot be done."""
    old, new = _in_file(before), _in_file(after)
    whole = text.removesuffix("\n") + "\n"
    changed = Splicer(whole).change(old, new)
    if not _says(changed, new):
        changed = Splicer(Splicer(whole).without_aliases()).change(old, new)
    if not _says(changed, new) or _comments(whole) - _comments(changed):
        problem = "the Studio's edit cannot be written into this file as it is laid out."
        fix = f"Give the file these values yourself, and pull again:\n\n{new_file(after)}"
        raise WorkspaceError([Mistake(name, None, problem, fix)])
    return changed if text.endswith("\n") else changed.removesuffix("\n")


def _in_file(agent: Agent) -> dict[str, Any]:
    data: dict[str, Any] = written(agent)
    if agent.instructions_file:
        data.pop("instructions", None)
    return data


def _says(text: str, wanted: dict[str, Any]) -> bool:
    try:
        agent, mistakes = fit(parse_yaml(text, ""), Agent)
    except WorkspaceError:
        return False
    return agent is not None and not mistakes and _in_file(agent) == wanted


def _comments(text: str) -> Counter[str]:
    return Counter(comment.rstrip() for comment in Outline(text).comments.values())
