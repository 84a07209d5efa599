"""What the Try it panel shows."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from chat_app.desk.approvals.edits import CardForm
from chat_app.desk.errors import Refused
from chat_app.desk.studio.drafts import Proposal
from chat_app.engine.steps import ToolStep, cards_in
from chat_app.engine.turn import Turn
from chat_app.views import sentences
from chat_app.views.html import turn_html
from chat_app.views.reader import Depth, Reader
from chat_app.views.tables import as_table
from chat_app.web.pages.layout import templates
from chat_app.web.pages.studio.base import Studio
from chat_app.web.pages.studio.operations import Row
from chat_app.workspace.changes import content
from chat_app.workspace.tools.forms import Form


@dataclass(frozen=True)
class _Card:
    step: ToolStep
    edit: CardForm | None
    """None if the person could not edit it."""


@dataclass
class TrialPanel:
    studio: Studio
    thread: str
    question: str
    """The unsent text in the message box."""
    message: str = ""
    """What is being sent: that text, a button's or a form's."""
    errors: list[str] = field(default_factory=list)
    field_errors: dict[str, str] = field(default_factory=dict)
    """By field, for the form that was sent."""
    operation: tuple[Row, Form] | None = None
    """The API operation whose form is open."""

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
            turns=[
                self.turn(turn, proposal, await self._controls(turn, proposal, is_last=turn is turns[-1]))
                for turn in turns
            ],
            is_running=any(turn.status == "running" for turn in turns),
            hand_off=await trials.hand_off(builder, self.thread),
            operation=self.operation,
            is_stale=bool(tried) and content(tried or None) != content(proposal.agent),
        )

    def turn(self, turn: Turn, proposal: Proposal, controls: Markup | None = None) -> Markup:
        shown = turn_html(turn, self._reader(proposal, "detailed"), controls=controls, explained=True)
        return Markup('<div class="st-turn" id="turn-{}">{}</div>').format(turn.id, shown)

    async def _controls(self, turn: Turn, proposal: Proposal, *, is_last: bool) -> Markup | None:
        """Buttons and forms last until the next message. A card for staff outlasts it."""
        trials, builder = self.studio.desk.trials, self.studio.page.person
        cards = [step for step, card in cards_in(turn.steps) if card.state == "open"]
        if turn.status == "running" or not (is_last or cards):
            return None
        return self._render(
            "trial_turn",
            proposal,
            turn=turn,
            is_last=is_last,
            forms=await trials.open_forms(builder, self.thread) if is_last else [],
            cards=[_Card(step, await self._card_form(step)) for step in cards],
            as_table=as_table,
            name_of=sentences.name_of,
            edit_notes=sentences.edit_notes,
        )

    async def _card_form(self, step: ToolStep) -> CardForm | None:
        with suppress(Refused):
            return await self.studio.desk.trials.card_form(
                self.studio.page.person, self.thread, step.approval_id
            )
        return None

    def _reader(self, proposal: Proposal, depth: Depth = "simple") -> Reader:
        return Reader.of(proposal.workspace, self.studio.page.reader.tag, depth)

    def _render(self, name: str, proposal: Proposal, /, **values: Any) -> Markup:
        reader, action = self._reader(proposal), self.studio.url(proposal.agent.id, "/trial")
        shared = {"page": self.studio.page, "reader": reader, "t": reader.t, "action": action}
        return Markup(templates.get_template(f"studio/{name}.html").render(shared | values))
