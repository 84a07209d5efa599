"""Which agents a person may speak to directly."""

from __future__ import annotations

from typing import TYPE_CHECKING

from chat_app.desk.errors import Refused
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk


def agents_in_service(workspace: Workspace, person: Person) -> list[str]:
    """Of those that admit the person: the entry agent, the published ones, and all that these consult."""
    admitted = {id: agent for id, agent in workspace.agents.items() if agent.admits(person)}
    queue = [id for id, agent in admitted.items() if id == workspace.settings.entry or agent.version]
    found = set(queue)
    for id in queue:
        consulted = {link.agent for link in admitted[id].collaborators if link.agent in admitted} - found
        found |= consulted
        queue += consulted
    return [id for id in admitted if id in found]


def require_agent(desk: Desk, workspace: Workspace, thread: Thread, person: Person) -> None:
    """An agent that is not for this person reads as missing. Authors also reach those not yet in service."""
    if desk.run_by_author or thread.draft or thread.rehearsal:
        offered = [id for id, agent in workspace.agents.items() if agent.admits(person)]
    else:
        offered = agents_in_service(workspace, person)
    if thread.agent not in offered:
        raise Refused("not_found", "desk.no_agent", agents=", ".join(offered) or "—")
