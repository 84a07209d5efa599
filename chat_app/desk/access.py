"""Who may do what."""

from __future__ import annotations

from typing import TYPE_CHECKING

from chat_app.desk.errors import Refused
from chat_app.store import audit, handoffs, threads
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

OWNER = Person(id="(terminal)", name="Administrator", role="admin")
"""Whoever runs a command on the server. They hold the database, so nothing is kept from them."""


class Member(Person):
    """A person in one workspace: their role there counts nowhere else."""

    workspace: str


def belongs(person: Person, workspace_id: str) -> bool:
    return not isinstance(person, Member) or person.workspace == workspace_id


def has_role(person: Person, workspace_id: str, role: str) -> bool:
    """An administrator may do whatever an operator or a builder may."""
    return belongs(person, workspace_id) and person.role in (role, "admin")


def require_role(person: Person, workspace_id: str, role: str) -> None:
    if not has_role(person, workspace_id, role):
        raise Refused("forbidden", "desk.needs_role", role=role)


def owns(person: Person, thread: Thread) -> bool:
    return person is OWNER or (person.id == thread.owner and belongs(person, thread.workspace))


def reviews(desk: Desk, person: Person, workspace_id: str) -> bool:
    return belongs(person, workspace_id) and person.role == desk.workspace(workspace_id).settings.reviewer


async def own_thread(desk: Desk, person: Person, thread_id: str) -> Thread:
    """Someone else's conversation reads as missing, so that ids cannot be probed."""
    thread = await desk.db.read(threads.get, thread_id)
    if thread is None or not owns(person, thread):
        raise Refused("not_found", "desk.no_thread", thread=thread_id)
    return thread


async def readable_thread(desk: Desk, person: Person, thread_id: str, *, logged: bool = True) -> Thread:
    """Their own, one that is handed to them, or any if they are the reviewer, which is `logged`."""
    thread = await desk.db.read(threads.get, thread_id)
    if thread and owns(person, thread):
        return thread
    if thread and thread.workspace in desk.workspaces:
        if thread.hand_off and has_role(person, thread.workspace, "operator"):
            hand_off = await desk.db.read(handoffs.get, thread.hand_off)
            if hand_off and hand_off.operator in (None, person.id):
                return thread
        if reviews(desk, person, thread.workspace):
            if logged:
                await desk.db.write(audit.record, thread.workspace, person.id, "reviewed", thread.id)
            return thread
    raise Refused("not_found", "desk.no_thread", thread=thread_id)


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
    if desk.run_by_author or thread.draft or thread.dry_run:
        offered = [id for id, agent in workspace.agents.items() if agent.admits(person)]
    else:
        offered = agents_in_service(workspace, person)
    if thread.agent not in offered:
        raise Refused("not_found", "desk.no_agent", agents=", ".join(offered) or "—")
