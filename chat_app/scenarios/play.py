"""One scenario on a desk, a turn at a time. It knows no screen: tests, gates and tours all drive it."""

from dataclasses import replace

from chat_app.desk import threads
from chat_app.desk.access import OWNER
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.desk.rehearsal import Rehearsal
from chat_app.desk.visibility import visible
from chat_app.engine.steps import walk
from chat_app.engine.turn import Turn
from chat_app.models.protocol import Model
from chat_app.scenarios.checks import check, chose_well
from chat_app.scenarios.judging import judge_rubrics
from chat_app.scenarios.observing import Observed
from chat_app.scenarios.options import Options
from chat_app.scenarios.players import CannotMove, Casting, Players
from chat_app.scenarios.results import Departure, Played, Result
from chat_app.scenarios.scenario import Move, Scenario
from chat_app.scenarios.spending import Purse
from chat_app.scenarios.voices import Voices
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
        purse: Purse | None = None,
        casting: Casting | None = None,
    ) -> None:
        options = options or Options()
        self.workspace = workspace
        self.scenario = scenario
        self.voices = Voices(desk, workspace, scenario, options.source, purse)
        self.result = Result(scenario, notes=[warning.headline for warning in scenario.warnings])
        rehearsal = Rehearsal(
            models=self.voices.for_agent,
            stubs=scenario.stubs,
            live_writes=options.live_writes,
            now=self.voices.now,
            workspace=workspace,
        )
        self.players = Players(desk, workspace, scenario, rehearsal, casting or Casting())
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
        self.voices.turn = len(self.result.played) + 1
        if move.user:
            self.voices.requests = []
        try:
            played = await self._checked(move, await self.players.make(move))
        except CannotMove as cannot:
            played = Played(move, cannot.turn, [cannot.departure])
        except Refused as refusal:
            refused = Departure("refused", move.line, f"{move} to be accepted", str(refusal))
            played = Played(move, None, [] if move.expected("refused") else [refused], refusal=refusal)
        self.result.played.append(played)
        if self.voices.capped:
            self.result.stopped = self.voices.capped.detail
        elif not played.departures:
            played.departures += self.voices.left_over(self.scenario, move, ended=not self.upcoming)
        return played

    async def run(self) -> Result:
        """Up to the first turn that departs, since the later ones build on it."""
        while self.upcoming and not self.result.departures and not self.result.stopped:
            await self.step()
        return self.result

    async def _checked(self, move: Move, turn: Turn) -> Played:
        steps = list(walk(turn.steps))
        if astray := self.voices.astray(self.scenario, move):
            lost = next((step.id for step in steps if step.error and step.error.code == "off_script"), None)
            return Played(move, turn, [replace(astray, step_id=lost)])
        desk = self.players.desk
        wants_data = any(expectation.key == "data" for expectation in move.expect)
        data = await threads.read_data(desk, OWNER, turn.thread) if wants_data else {}
        as_shown = visible(desk, self.players.person, turn)
        seen = Observed(self.workspace, move, turn, as_shown, self.voices.requests, data)
        played = Played(move, turn, check(seen), chose_well(seen))
        for step in steps:
            note = f"{step.name} writes, so it did not run. Give it a stub, or pass --live-writes."
            if step.error and step.error.code == "write_refused" and note not in self.result.notes:
                self.result.notes.append(note)
        if not played.departures:
            played.departures += await judge_rubrics(seen, self.result, self.voices, self._judge)
        return played
