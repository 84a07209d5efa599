"""What the Try it panel shows."""

from dataclasses import dataclass, field, replace
from typing import Any

from markupsafe import Markup

from chat_app.desk.studio.drafts import Proposal
from chat_app.engine.turn import Turn
from chat_app.views.html import turn_html
from chat_app.views.reader import Reader
from chat_app.web.pages.layout import templates
from chat_app.web.pages.studio.base import Studio
from chat_app.workspace.changes import content

_CONTROLS = ("choices",)
"""Of `Turn.shown`, what the panel draws as controls in place of text."""


@dataclass
class TrialPanel:
    studio: Studio
    thread: str
    question: str
    """The unsent text in the message box."""
    errors: list[str] = field(default_factory=list)

    @classmethod
    def typed(cls, studio: Studio) -> "TrialPanel":
        return cls(studio, studio.page.typed("trial"), studio.page.typed("question"))

    async def values(self, proposal: Proposal) -> dict[str, Any]:
        """For trial.html."""
        page = self.studio.page
        trial = self.studio.desk.trials.find(page.person, self.thread)
        people = proposal.workspace.settings.people
        admitted = next(
            (id for id, each in people.items() if proposal.agent.admits(each)), next(iter(people))
        )
        return {
            "trial": self,
            "conversation": await self.conversation(proposal),
            "try_as": page.typed("try_as", trial.user.id if trial else admitted),
            "try_agent": page.typed("try_agent", trial.agent if trial else proposal.agent.id),
        }

    async def conversation(self, proposal: Proposal) -> Markup:
        trials, builder = self.studio.desk.trials, self.studio.page.person
        trial, turns = trials.find(builder, self.thread), await trials.read(builder, self.thread)
        tried = trial and trial.workspace and trial.workspace.agents.get(proposal.agent.id)
        return self._render(
            "trial_conversation",
            proposal,
            turns=[self.turn(turn, proposal, is_last=turn is turns[-1]) for turn in turns],
            is_running=any(turn.status == "running" for turn in turns),
            hand_off=await trials.hand_off(builder, self.thread),
            is_stale=bool(tried) and content(tried or None) != content(proposal.agent),
        )

    def turn(self, turn: Turn, proposal: Proposal, *, is_last: bool = True) -> Markup:
        is_open = is_last and turn.status != "running"
        plain = [part for part in turn.shown if not (is_open and any(key in part for key in _CONTROLS))]
        shown = turn_html(replace(turn, shown=plain), self._reader(proposal))
        return self._render("trial_turn", proposal, turn=turn, shown=shown, is_open=is_open)

    def _reader(self, proposal: Proposal) -> Reader:
        return Reader.of(proposal.workspace, self.studio.page.reader.tag, "detailed")

    def _render(self, name: str, proposal: Proposal, /, **values: Any) -> Markup:
        reader, action = self._reader(proposal), self.studio.url(proposal.agent.id, "/trial")
        shared = {"page": self.studio.page, "reader": reader, "t": reader.t, "action": action}
        return Markup(templates.get_template(f"studio/{name}.html").render(shared | values))
