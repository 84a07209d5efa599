"""Makes each move of a scenario through the desk, as its person would in the chat."""

from contextlib import aclosing, suppress

from chat_app.desk.access import OWNER, has_role
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.engine.forms import SHOW_FORM
from chat_app.engine.runner import Incoming
from chat_app.engine.steps import new_id, step_id_of, walk
from chat_app.engine.turn import Approval, Turn
from chat_app.scenarios.matchers import shown
from chat_app.scenarios.observed_turn import answered
from chat_app.scenarios.phrases import Phrase, phrase
from chat_app.scenarios.results import Departure
from chat_app.scenarios.scenario import CallPattern, Move, Scenario
from chat_app.scenarios.values import as_typed
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person
from chat_app.workspace.tools.names import WITHDRAW
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.document import Node


class CannotMove(Exception):
    """The conversation's state does not allow this move."""

    def __init__(self, departure: Departure, turn: Turn | None) -> None:
        super().__init__(str(departure))
        self.departure = departure
        self.turn = turn


class RoleAssignment:
    """Maps a scenario's people to those who send its messages. Only tours change them."""

    def speaker(self, person: Person, dry_run: DryRun) -> tuple[Person, DryRun]:
        return person, dry_run


class Players:
    def __init__(
        self, desk: Desk, workspace: Workspace, scenario: Scenario, dry_run: DryRun, roles: RoleAssignment
    ) -> None:
        self.desk = desk
        self._roles = roles
        self._workspace = workspace
        self._scenario = scenario
        self._dry_run = dry_run
        self._speakers: dict[str, tuple[Person, Thread]] = {}
        first = scenario.turns[0].person if scenario.turns else None
        self._speaker = first or scenario.person or workspace.default_person.id
        self._open_approvals: dict[str, tuple[Approval, str]] = {}
        """By step id, the approvals that the scenario has yet to decide, each with its turn's id."""

    @property
    def person(self) -> Person:
        return self._speakers[self._speaker][0]

    @property
    def thread(self) -> Thread:
        return self._speakers[self._speaker][1]

    def speaker_for(self, move: Move) -> str:
        """Whose conversation this move belongs in, if it comes next."""
        return (move.user and move.person) or self._speaker

    async def open_thread_for(self, move: Move) -> Thread:
        """Switches to this move's conversation, and starts it if it is new."""
        speaker, workspace = self.speaker_for(move), self._workspace.id
        if speaker not in self._speakers:
            person = self.desk.person(workspace, speaker)
            if self._scenario.groups and speaker == (
                self._scenario.person or self._workspace.default_person.id
            ):
                person = person.model_copy(update={"groups": [*person.groups, *self._scenario.groups]})
            person, dry_run = self._roles.speaker(person, self._dry_run)
            agent = self._scenario.agent
            thread = await self.desk.start_thread(person, workspace, agent=agent, dry_run=dry_run)
            self._speakers[speaker] = person, thread
        self._speaker = speaker
        return self.thread

    def awaited(self, move: Move) -> list[tuple[Approval, str]]:
        """The approvals that this move would decide, each with its turn's id."""
        meant = [kept for kept in self._open_approvals.values() if move.tool in (None, kept[0].tool)]
        return meant[move.card - 1 : move.card] if move.card else meant

    async def make(self, move: Move) -> Turn:
        """The resulting turn, unfiltered. Raises CannotMove or Refused."""
        await self.open_thread_for(move)
        if move.user:
            message = Incoming(move.user, shows_forms=_uses_forms(self._scenario))
            turn = await self.desk.ask(self.person, self.thread.id, message, language=self._scenario.language)
            # A reminder of an open card has no steps, and is stored without that card.
            if turn.sight != "details" and not turn.points_to:
                turn = await self.desk.threads.read_turn(OWNER, turn.id)
            if not turn.points_to:  # A new message withdraws the person's own approvals.
                self._open_approvals = {
                    key: kept for key, kept in self._open_approvals.items() if kept[0].approver
                }
            if any(step.name == WITHDRAW for step in walk(turn.steps)):
                self._open_approvals = {
                    key: kept for key, kept in self._open_approvals.items() if await self._as_it_is_now(*kept)
                }
        elif move.edit:
            turn = await self._edit(move)
        else:
            turn = await (self._decide(move) if move.decide else self._operate(move))
        self._open_approvals = {
            step_id_of(approval.id): (approval, turn.id) for approval in turn.approvals
        } | self._open_approvals
        return turn

    async def leave(self) -> None:
        for _, thread in self._speakers.values():
            with suppress(Refused):  # Its owner has deleted it.
                await self.desk.threads.delete(OWNER, thread.id)

    async def _decide(self, move: Move) -> Turn:
        if not (meant := self.awaited(move)):
            raise await self._no_such_card(move, "decide")
        for approval, turn_id in meant:
            # In a tour, the presenter may have used the card already.
            if card := await self._as_it_is_now(approval, turn_id):
                decider = self._actor_for(move, card.approver)
                await self.desk.decide(decider, card.id, move.decide == "approve", move.reason)
            del self._open_approvals[step_id_of(approval.id)]
        return await self._wait_for_turn(meant[-1][1])

    async def _edit(self, move: Move) -> Turn:
        if not (meant := self.awaited(move)):
            raise await self._no_such_card(move, "edit")
        approval, turn_id = meant[0]
        edits, editor = self.desk.card_edits, self._actor_for(move, None)
        card = await self._as_it_is_now(approval, turn_id) or approval
        schema = (await edits.form(editor, card.id)).form.tool.parameters
        await edits.edit(editor, card.id, as_typed(Node(0, entries=dict(move.edit)), schema, schema))
        edited = await self._as_it_is_now(approval, turn_id) or approval
        self._open_approvals[step_id_of(approval.id)] = edited, turn_id
        return await self._wait_for_turn(turn_id)

    async def _as_it_is_now(self, approval: Approval, turn_id: str) -> Approval | None:
        """The card with any edits, if it is still open."""
        still_open = (await self._wait_for_turn(turn_id)).approvals
        return next((each for each in still_open if step_id_of(each.id) == step_id_of(approval.id)), None)

    async def _no_such_card(self, move: Move, key: str) -> CannotMove:
        expected = phrase("an open approval", "any_approval")
        if move.tool:
            call = CallPattern(move.tool, move.line)
            expected = phrase(f"an open approval for {move.tool}", "asks_approval", call=call)
        actual = phrase("nothing waits for approval", "nothing_waits")
        if waiting := [approval.tool for approval, _ in self._open_approvals.values()]:
            actual = phrase(f"{', '.join(waiting)} waits for approval", "waits", tools=waiting)
        return await self._cannot(move, key, expected, actual)

    async def _operate(self, move: Move) -> Turn:
        hand_off = await self.desk.hand_offs.current(OWNER, self.thread.id)
        if hand_off is None:
            key = "operator" if move.operator else "hand_back"
            expected = phrase("a conversation that is handed off", "status_handed_off")
            raise await self._cannot(
                move, key, expected, phrase("it is with the assistant", "not_handed_off")
            )
        people = self._workspace.settings.people
        if hand_off.operator in people and not move.person:
            operator = self.desk.person(self._workspace.id, hand_off.operator)
        else:
            operator = self._actor_for(move, "operator")
        await self.desk.hand_offs.claim(operator, self.thread.id)
        if move.operator:
            return await self.desk.hand_offs.reply(operator, self.thread.id, move.operator, new_id())
        await self.desk.hand_offs.hand_back(operator, self.thread.id)
        said = await self.desk.threads.read_turns(OWNER, self.thread.id)
        return next(turn for turn in reversed(said) if not turn.is_notice)

    def _actor_for(self, move: Move, role: str | None) -> Person:
        workspace = self._workspace
        if move.person or not role:
            theirs = move.person in (None, self._speaker)
            return self.person if theirs else self.desk.person(workspace.id, move.person)
        able = [each for each in workspace.settings.people.values() if has_role(each, workspace.id, role)]
        able = [each for each in able if each.id != self.thread.owner]
        first = min(able, key=lambda each: each.role != role, default=None)
        return self.desk.person(workspace.id, first.id) if first else OWNER

    async def _wait_for_turn(self, turn_id: str) -> Turn:
        turn = await self.desk.threads.read_turn(OWNER, turn_id)
        if turn.status == "running":
            async with aclosing(self.desk.watch(OWNER, turn.thread)) as changes:
                async for _ in changes:
                    if (turn := await self.desk.threads.read_turn(OWNER, turn_id)).status != "running":
                        break
        return turn

    async def _cannot(self, move: Move, key: str, expected: Phrase, actual: Phrase) -> CannotMove:
        turns = await self.desk.threads.read_turns(OWNER, self.thread.id)
        last = turns[-1] if turns else None
        cause = Phrase()
        if last:
            cause = answered(f"The last turn is {last.status}, with the answer {shown(last.answer)}.", last)
        step = last.steps[-1].id if last and last.steps else None
        return CannotMove(Departure(key, move.line, expected, actual, step, cause), last)


def _uses_forms(scenario: Scenario) -> bool:
    """Otherwise a model is not offered `show_form`, as for a client that shows only words."""
    expected = (each.key for move in scenario.turns for each in move.expect)
    scripted = (tool for lines in scenario.script.values() for line in lines for tool, _ in line.calls)
    return scenario.forms or scenario.tour or "form" in expected or SHOW_FORM in scripted
