"""The people and groups that a workspace really has, and whom an audience leaves out."""

from collections.abc import Iterable
from dataclasses import dataclass

from chat_app.desk import access
from chat_app.desk.accounts import names
from chat_app.desk.accounts.callers import Callers
from chat_app.desk.config import Mode
from chat_app.desk.errors import Refused
from chat_app.store import accounts
from chat_app.store.database import Database
from chat_app.workspace.definitions import ROLE_AUDIENCES, Agent, Person, group_key
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class Population:
    people: list[Person]
    """The accounts where people sign in, and else the workspace's `people`."""
    groups: tuple[str, ...]
    """Of `people`, of accounts and of the SSO role map."""
    guests: bool = False
    sso: bool = False
    """Whether someone may yet sign in with any group."""

    def has(self, audience: str) -> bool:
        """Whether this item of an audience is a role, or a group that exists."""
        return group_key(audience) in (*ROLE_AUDIENCES, *map(group_key, self.groups))

    def admitted(self, agent: Agent) -> list[Person]:
        return [person for person in self.people if agent.admits(person)]

    def could_use(self, agent: Agent) -> bool:
        """Whether anybody is in its audience, or may be once they sign in."""
        return not agent.audience or self.sso or bool(self.admitted(agent))

    def left_out(self, agent: Agent) -> list[Person]:
        return [person for person in self.people if not agent.admits(person)]


@dataclass
class Audiences:
    _mode: Mode
    _db: Database
    _callers: Callers

    async def population(self, person: Person, workspace: Workspace) -> Population:
        """Accounts come without their names, unless an administrator asks."""
        access.require_role(person, workspace.id, "builder")
        written, members = list(workspace.settings.people.values()), await self.members(person, workspace.id)
        rules = self._callers.settings.oidc_roles.get(workspace.id, {})
        mapped = [rule.removeprefix("group:") for rule in rules if rule.startswith("group:")]
        groups = names.distinct_groups(
            [*(group for each in written + members for group in each.groups), *mapped]
        )
        if self._mode.local:
            return Population(written, groups)
        return Population(
            members, groups, workspace.settings.guests, bool(self._callers.settings.oidc_issuer)
        )

    async def members(self, person: Person, workspace_id: str) -> list[Person]:
        access.require_role(person, workspace_id, "builder")
        return [
            Person(name=each.name if person.role == "admin" else "", role=held.role, groups=list(held.groups))
            for each in await self._db.read(accounts.candidates, workspace_id)
            if not each.disabled and (held := self._callers.membership_of(each, workspace_id))
        ]


def narrows(before: Iterable[str], after: Iterable[str]) -> bool:
    """Whether anyone at all, now or in future, could be in the first audience and not in the second."""
    old, new = set(map(group_key, before)), set(map(group_key, after))
    return bool(new) and not (old and old <= new)


def check_entry_audience(population: Population, before: Agent, after: Agent, confirmed: bool) -> None:
    """Whoever the entry agent leaves out cannot use the chat at all."""
    if not narrows(before.audience, after.audience):
        return
    if not population.could_use(after):
        raise Refused("invalid", "studio.locks_everyone_out")
    if not confirmed:
        raise Refused("conflict", "studio.confirm_audience")
