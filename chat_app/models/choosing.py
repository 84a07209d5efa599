"""Which model answers for an agent. An `override`, such as --model, takes the place of every agent's."""

from chat_app.workspace.definitions import Agent
from chat_app.workspace.workspace import Workspace


def model_of(agent: Agent, workspace: Workspace, override: str | None) -> str:
    return override or agent.model or workspace.settings.model
