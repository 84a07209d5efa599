"""What a person's role and workspace allow. These rules need no store."""

from collections.abc import Callable

from pydantic import Field

from chat_app.desk.errors import Refused
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Agent, Person
from chat_app.workspace.workspace import Workspace

OWNER = Person(id="(terminal)", name="Administrator", role="admin")
"""Whoever runs a command on the server. They can read the database anyway, so they may do everything."""


class Member(Person):
    """A person in one workspace: their role there counts nowhere else."""

    workspace: str
    address: str | None = Field(default=None, exclude=True, repr=False)
    """An anonymous guest's network address, which is never stored."""


class CustomerView(Member):
    """Someone in local mode who is shown what a guest is shown. Guests' spending caps do not apply."""

    @classmethod
    def of(cls, person: Person) -> "CustomerView":
        return cls.model_validate(vars(person) | {"role": "user"})

    @property
    def is_customer(self) -> bool:
        return True


def belongs(person: Person, workspace_id: str) -> bool:
    return not isinstance(person, Member) or person.workspace == workspace_id


def has_role(person: Person, workspace_id: str, role: str) -> bool:
    """An administrator may do whatever an operator or a builder may. A customer has no role."""
    return belongs(person, workspace_id) and person.role in (role, "admin") and not person.is_customer


def require_role(person: Person, workspace_id: str, role: str) -> None:
    if not has_role(person, workspace_id, role):
        raise Refused("forbidden", "desk.needs_role", role=role)


def require_owner(person: Person) -> None:
    if person is not OWNER:
        raise Refused("forbidden", "page.not_for_you")


def owns(person: Person, thread: Thread) -> bool:
    return person is OWNER or (person.id == thread.owner and belongs(person, thread.workspace))


def agents_in_service(workspace: Workspace, person: Person) -> list[str]:
    """The agents that the person may use: the entry agent, the published ones, and all that these consult."""
    return reachable_agents(workspace, lambda agent: agent.admits(person))


def reachable_agents(workspace: Workspace, counts: Callable[[Agent], bool]) -> list[str]:
    """From the entry agent and the published ones, through the agents that count."""
    agents = {id: agent for id, agent in workspace.agents.items() if counts(agent)}
    queue = [id for id, agent in agents.items() if id == workspace.settings.entry or agent.version]
    found = set(queue)
    for id in queue:
        consulted = {link.agent for link in agents[id].collaborators if link.agent in agents} - found
        found |= consulted
        queue += consulted
    return [id for id in agents if id in found]
