"""An agent's audience as choices, and who is in it, in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from chat_app.desk.accounts import names
from chat_app.desk.studio.audiences import Population, narrows
from chat_app.desk.studio.links import reached
from chat_app.text.normalize import fold
from chat_app.web.pages.studio.base import Studio
from chat_app.workspace.definitions import ROLE_AUDIENCES, Agent, Person, group_key
from chat_app.workspace.workspace import Workspace

MAX_NAMED = 12
_GUEST = Person(name="", guest=True)


@dataclass(frozen=True)
class AudienceView:
    studio: Studio
    population: Population

    @classmethod
    async def of(cls, studio: Studio) -> "AudienceView":
        return cls(studio, await studio.desk.audiences.population(studio.page.person, studio.state.files))

    def choices(self, chosen: Sequence[str]) -> dict[str, list[str]]:
        """The groups and the roles. One that is chosen keeps its spelling."""
        offered = names.distinct_groups([*chosen, *self.population.groups, *ROLE_AUDIENCES])
        groups = [each for each in offered if group_key(each) not in ROLE_AUDIENCES]
        roles = [each for role in ROLE_AUDIENCES for each in offered if group_key(each) == role]
        return {"groups": sorted(groups, key=fold), "roles": roles}

    def with_typed(self, chosen: Sequence[str], typed: str) -> list[str]:
        """A typed name that differs from an existing group only by case or accents is that group."""
        existing = {fold(group): group for group in self.population.groups}
        return list(
            names.distinct_groups(
                [*chosen, *(existing.get(fold(each), each) for each in names.groups([typed]))]
            )
        )

    def summary(self, agent: Agent) -> list[str]:
        t = self.studio.t
        if not agent.audience:
            return [t("studio.audience_everyone")]
        agent = agent.model_copy(update={"archived": False})
        admitted, left_out = self._named(self.population.admitted(agent)), self._left_out(agent)
        told = [
            t("studio.audience_admitted", people=self._listed(admitted))
            if admitted
            else t("studio.audience_nobody")
        ]
        return told + ([t("studio.audience_left_out", people=self._listed(left_out))] if left_out else [])

    def stopped_above(self, workspace: Workspace, agent: Agent) -> str:
        """Who is in its audience, but not in that of any agent through which they could get to it."""
        if agent.id not in reached(workspace):
            return ""

        def gets_there(person: Person) -> bool:
            theirs = {id: each for id, each in workspace.agents.items() if each.admits(person)}
            return agent.id in reached(replace(workspace, agents=theirs))

        stopped = self._named([each for each in self.population.admitted(agent) if not gets_there(each)])
        if self.population.guests and agent.admits(_GUEST) and not gets_there(_GUEST):
            stopped.append(self.studio.t("studio.audience_guests"))
        return self.studio.t("studio.audience_stopped_above", people=self._listed(stopped)) if stopped else ""

    def lock_out(self, before: Agent, after: Agent) -> str:
        """Whom this change to an agent shuts out of the chat. Empty unless it is the entry agent."""
        if after.id != self.studio.state.files.settings.entry or not narrows(before.audience, after.audience):
            return ""
        people = [*self._left_out(after), self.studio.t("studio.audience_newcomers")]
        return self.studio.t("studio.entry_locks_out", agent=after.name, people=self._listed(people))

    def _left_out(self, agent: Agent) -> list[str]:
        guests = [self.studio.t("studio.audience_guests")] if self.population.guests else []
        return [*self._named(self.population.left_out(agent)), *guests]

    def _named(self, people: Sequence[Person]) -> list[str]:
        """By name, or else counted by role: when there are many, or the builder may not see their names."""
        if len(people) <= MAX_NAMED and all(person.name for person in people):
            return [person.name for person in people]
        t, number = self.studio.t, self.studio.page.reader.number
        return [
            t("studio.audience_accounts", role=t(f"chat.role_{role}"), number=number(count))
            for role, count in Counter(person.role for person in people).items()
        ]

    def _listed(self, items: list[str]) -> str:
        return self.studio.page.reader.listed(items)


def confirmation_of(audience: Sequence[str]) -> str:
    """The value of the box that confirms a lock-out, so that it confirms no other audience."""
    return names.join_groups(sorted(map(group_key, audience)))
