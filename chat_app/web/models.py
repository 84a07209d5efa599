"""Which models answer in a workspace, so that the offline stand-in is always labelled."""

from chat_app.desk.config import Config
from chat_app.workspace.workspace import Workspace


def models_in(workspace: Workspace, config: Config) -> set[str]:
    agents = (agent for agent in workspace.agents.values() if not agent.archived)
    return {config.model or agent.model or workspace.settings.model for agent in agents}
