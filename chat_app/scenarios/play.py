"""Plays one scenario on a desk, a turn at a time, for tests, publishing and tours."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from chat_app.desk.access import OWNER
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.engine.steps import walk
from chat_app.engine.turn import Turn
from chat_app.models.protocol import Model
from chat_app.scenarios.checks import check, right_tool_choice
from chat_app.scenarios.conversation_checks import as_one_turn, check_conversation
from chat_app.scenarios.judge import judge_rubrics
from chat_app.scenarios.max_cost import RunBudget
from chat_app.scenarios.observed_turn import ObservedTurn
from chat_app.scenarios.options import Options
from chat_app.scenarios.phrases import phrase
from chat_app.scenarios.players import CannotMove, Players, RoleAssignment
from chat_app.scenarios.recorded_outside import ScenarioRecorder
from chat_app.scenarios.remote_answers import ScenarioSpecialist
from chat_app.scenarios.reply_sources import ReplySources
from chat_app.scenarios.results import Departure, Played, Result
from chat_app.scenarios.scenario import Expectation, Move, Scenario
from chat_app.store.threads import Thread
from chat_app.workspace.workspace import Workspace


class Play:
    """Raises BadRecording if it is to replay one that cannot be read."""

    def __init__(
        self,
        desk: Desk,
        workspace: Workspace,
        scenario: Scenario,
        options: Options | None = None,
        *,
        judge: Model | None = None,
        run_budget: RunBudget | None = None,
        roles: RoleAssignment | None = None,
    ) -> None:
        options = options or Options()
        self.workspace = workspace
        self.scenario = scenario
        self.reply_sources = ReplySources(
            desk, workspace, scenario, options.source, run_budget, lambda: self.players.person
        )
        self.result = Result(scenario, notes=[warning.headline for warning in scenario.warnings])
        dry_run = DryRun(
            models=self.reply_sources.for_agent,
            tools=self.reply_sources.for_tool,
            specialists=partial(ScenarioSpecialist, self.reply_sources),
            recorder=ScenarioRecorder(self.reply_sources),
            stubs=scenario.stubs,
            live_writes=options.live_writes,
            now=self.reply_sources.now,
            workspace=workspace,
        )
        self.players = Players(desk, workspace, scenario, dry_run, roles or RoleAssignment())
        self._judge = judge

    @property
    def thread(self) -> Thread:
        """The conversation of whoever spoke last."""
        return self.players.thread

    @property
    def upcoming(self) -> Move | None:
        done = len(self.result.played)
        return self.scenario.turns[done] if done < len(self.scenario.turns) else None

    async def step(self) -> Played:
        move = self.upcoming
        assert move, "The scenario has ended."
        played = await self.make(move)
        if not (self.result.stopped or played.departures or self.upcoming):
            played.departures += await self.check_conversation(self.scenario.expect)
        if not (self.result.stopped or played.departures):
            played.departures += self.reply_sources.unused_lines(self.scenario, move, ended=not self.upcoming)
        return played

    async def make(self, move: Move) -> Played:
        """Makes a move, which need not be one of the scenario's own, and checks its turn."""
        self.reply_sources.turn = len(self.result.played) + 1
        if move.user:
            self.reply_sources.requests = []
        if move.optional and not self.players.awaited(move):
            self.result.played.append(skipped := Played(move, None))
            return skipped
        try:
            played = await self._checked(move, await self.players.make(move))
        except CannotMove as cannot:
            played = Played(move, cannot.turn, [cannot.departure])
        except Refused as refusal:
            actual = phrase(str(refusal), "was_refused", refusal=refusal)
            refused = Departure("refused", move.line, phrase(f"{move} to be accepted", "not_refused"), actual)
            played = Played(move, None, [] if move.expected("refused") else [refused], refusal=refusal)
        self.result.played.append(played)
        budget = self.reply_sources.run_budget
        if capped := self.reply_sources.capped or (budget and budget.embedding_refused):
            self.result.stopped = capped.detail
        return played

    async def check_conversation(self, expect: Sequence[Expectation]) -> list[Departure]:
        """Checks all that has happened in the conversation of whoever spoke last."""
        if not expect:
            return []
        desk, thread = self.players.desk, self.thread.id
        turn = as_one_turn(await desk.threads.read_turns(OWNER, thread))
        data = await desk.threads.read_data(OWNER, thread)
        as_shown = desk.visibility.visible(self.players.person, turn)
        is_handed_off = bool(await desk.hand_offs.current(OWNER, thread))
        whole = Move(expect[0].line, expect=expect)
        seen = ObservedTurn(self.workspace, whole, turn, as_shown, (), data, is_handed_off)
        before = {name: json.loads(text) for name, text in self.workspace.seeds.items()}
        return check_conversation(seen, before)

    async def run(self) -> Result:
        """Stops at the first turn that fails a check, since the later ones build on it."""
        while self.upcoming and not self.result.departures and not self.result.stopped:
            await self.step()
        return self.result

    async def _checked(self, move: Move, turn: Turn) -> Played:
        steps = list(walk(turn.steps))
        if mismatch := self.reply_sources.mismatch(self.scenario, move):
            lost = next((step.id for step in steps if step.error and step.error.code == "off_script"), None)
            return Played(move, turn, [replace(mismatch, step_id=lost)])
        desk = self.players.desk
        wants_data = any(expectation.key == "data" for expectation in move.expect)
        data = await desk.threads.read_data(OWNER, turn.thread) if wants_data else {}
        as_shown = desk.visibility.visible(self.players.person, turn)
        is_handed_off = bool(await desk.hand_offs.current(OWNER, turn.thread))
        requests = self.reply_sources.requests
        seen = ObservedTurn(self.workspace, move, turn, as_shown, requests, data, is_handed_off)
        played = Played(move, turn, check(seen), right_tool_choice(seen))
        for step in steps:
            fix = "Give it a stub" if self.scenario.customer else "Give it a stub, or pass --live-writes"
            note = f"{step.name} writes, so it did not run. {fix}."
            if step.error and step.error.code == "write_refused" and note not in self.result.notes:
                self.result.notes.append(note)
        if not played.departures:
            played.departures += await judge_rubrics(seen, self.result, self.reply_sources, self._judge)
        return played
