"""The sentence that tells a reader that a stand-in is answering."""

from chat_app.models.endpoints import model_of
from chat_app.views.reader import Reader
from chat_app.workspace.workspace import Workspace


def stand_in_note(workspace: Workspace, override: str | None, reader: Reader, *, sees_costs: bool) -> str:
    """Empty if every agent has a real model."""
    agents = [agent for agent in workspace.agents.values() if not agent.archived]
    offline = [model_of(agent, workspace, override) == "offline" for agent in agents]
    if not any(offline):
        return ""
    key = "chat.offline" if all(offline) else "chat.partly_offline"
    return reader.t(key if sees_costs else f"{key}_for_customers")
