"""Whether people's questions get to an agent, in words, and the button that sees to it."""

from dataclasses import dataclass
from functools import cached_property

from fastapi import APIRouter
from fastapi.responses import Response

from chat_app.desk.studio import links
from chat_app.desk.studio.links import Reach
from chat_app.web.pages.studio.base import CurrentStudio, Studio

router = APIRouter()


@router.post("/studio/agents/{agent_id}/link")
async def link(studio: CurrentStudio, agent_id: str) -> Response:
    """Has the entry agent's draft consult it, and goes on to publishing."""
    page, entry = studio.page, studio.state.files.settings.entry
    key = "studio.callers_changed" if entry in studio.state.released else "studio.linked_and_frozen"
    await studio.desk.drafts.set_callers(page.person, studio.id, agent_id, {entry: True})
    return page.redirect("/studio/publish", studio.t(key, agent=studio.words.agent(entry)), agent=agent_id)


@dataclass(frozen=True)
class ReachView:
    studio: Studio

    @cached_property
    def _reach(self) -> dict[str, Reach]:
        return links.reach_of(self.studio.state)

    def of(self, agent_id: str) -> Reach:
        return self._reach[agent_id]

    def label(self, agent_id: str) -> str:
        nobody = self.of(agent_id) == "neither" and not self._callers(agent_id)
        return self.studio.t("studio.unreached" if nobody else f"studio.reach_{self.of(agent_id)}")

    def why(self, agent_id: str) -> str:
        if not (callers := self._callers(agent_id)):
            return self.studio.t("studio.why_unconsulted")
        return self.studio.t(
            f"studio.why_{self.of(agent_id)}", agents=self.studio.page.reader.listed(callers)
        )

    def to_publish(self, agent_id: str) -> list[str]:
        """The drafts above it whose collaborators have changed, and itself unless it is being dropped."""
        state, above = self.studio.state, [agent_id]
        drafts, live = state.written, state.live()
        for id in above:
            callers = links.callers_of([*drafts.values(), *live.values()], id)
            above += dict.fromkeys(each.id for each in callers if each.id not in above)
        moved = [
            id for id in above[1:] if id in drafts and drafts[id].collaborators != live[id].collaborators
        ]
        return moved if moved and self.of(agent_id) == "production" else [agent_id, *moved]

    def _callers(self, agent_id: str) -> list[str]:
        state, reach = self.studio.state, self.of(agent_id)
        drafts, live = list(state.written.values()), list(state.live().values())
        agents = {"draft": drafts, "production": live}.get(reach, live + drafts)
        return list({each.id: each.name for each in links.callers_of(agents, agent_id)}.values())
