"""Where each model call of a scenario gets its reply: the script, a recording, the stand-in or a provider."""

import asyncio
from collections.abc import Callable, Iterator, Set
from dataclasses import replace
from datetime import datetime

from chat_app.desk.desk import Desk
from chat_app.engine.turn import Passages
from chat_app.models.checks import OFFLINE
from chat_app.models.money import Rates
from chat_app.models.protocol import Model, ModelError, Reply, Request
from chat_app.offline.model import stream_text
from chat_app.scenarios.fake_model import FakeModel, script_name
from chat_app.scenarios.matchers import shown
from chat_app.scenarios.max_cost import CapReached, RunBudget
from chat_app.scenarios.options import Source
from chat_app.scenarios.phrases import Phrase, phrase
from chat_app.scenarios.recorded_searches import Search, digests_of, first_changed
from chat_app.scenarios.recording import Call, Recording, load_recording
from chat_app.scenarios.recording_keys import Prompt
from chat_app.scenarios.replay import RECORD_AGAIN, Replay, StaleRecording
from chat_app.scenarios.results import Departure
from chat_app.scenarios.scenario import Move, Scenario
from chat_app.workspace.definitions import Agent, Person
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.names import SEARCH
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.workspace import Workspace

OnText = Callable[[str], None]
JUDGE = "(judge)"


class ReplySources:
    """Raises BadRecording if it is to replay one that cannot be read."""

    def __init__(
        self,
        desk: Desk,
        workspace: Workspace,
        scenario: Scenario,
        source: Source,
        run_budget: RunBudget | None,
        speaker: Callable[[], Person],
    ) -> None:
        self.workspace = workspace
        self.source = source
        self.script = FakeModel(scenario.script)
        self.turn = 0
        self.requests: list[Request] = []
        """The model requests of the current turn."""
        self.now = scenario.now
        self.new_recording: Recording | None = None
        self.replay: Replay | None = None
        self.replaying = source == "replay"
        self.stale: StaleRecording | None = None
        self.capped: CapReached | None = None
        self.run_budget = run_budget
        self._desk = desk
        self.speaker = speaker
        if source == "record":
            self.now = self.now or _wall_clock(workspace)
            self.new_recording = Recording(format=2, now=self.now)
        elif source in ("replay", "live_then_replay"):
            self._load(scenario)

    @property
    def replay_in_use(self) -> Replay | None:
        return self.replay if self.replaying else None

    def take_over(self, scenario: Scenario) -> None:
        """From here on, uses the recording's closest replies in place of the provider."""
        self._load(scenario)
        self.source, self.replaying = "live_then_replay", True

    def go_offline(self) -> None:
        self.source, self.replaying, self.replay = "offline", False, None

    def move_on(self) -> None:
        """Clears the mismatches so far, so that a tour's next move is checked by itself."""
        self.stale = None
        self.script.unexpected.clear()
        if self.replay:
            self.replay.unplayed = [call for call in self.replay.unplayed if call.turn > self.turn]
        self.turn += 1

    def go_back(self, turn: int, said: Set[tuple[str, int]]) -> None:
        """Rewinds to the start of that turn, when the script had `said` these lines."""
        self.turn, self.script.said = turn, set(said)
        if self.replay:
            self.replay.unplayed = [call for call in self.replay.recording.calls if call.turn >= turn]
            self.replay.given = {
                key: given_in for key, given_in in self.replay.given.items() if given_in < turn
            }

    def _load(self, scenario: Scenario) -> None:
        self.replay = self.replay or Replay(load_recording(scenario), scenario.varies)
        then = self.replay.recording.now
        self.now = self.now or then
        if self.source == "replay" and self.replay.recording.calls and self.now.date() != then.date():
            text = f"It was recorded on {then.date()}, and `now` is {self.now.date()}."
            self.stale = StaleRecording(phrase(text, "date_changed"))

    def for_tool(self, agent: Agent, tool: Tool) -> Tool:
        if tool.name != SEARCH or not agent.knowledge or not (self.new_recording or self.replay):
            return tool

        async def search(query: str) -> Passages:
            recorded = await self._recorded_search(agent, query)
            passages: Passages = Passages(recorded.found) if recorded else await tool.function(query)
            if self.new_recording:
                digests = await asyncio.to_thread(digests_of, passages.found, self.workspace, agent.knowledge)
                self.new_recording.searches.append(
                    Search(turn=self.turn, agent=agent.id, query=query, found=passages.found, digests=digests)
                )
            return passages

        return replace(tool, function=search)

    async def _recorded_search(self, agent: Agent, query: str) -> Search | None:
        searches = self.replay.recording.searches if self.replay and self.replaying else []
        wanted = (self.turn, agent.id, query)
        search = next((each for each in searches if (each.turn, each.agent, each.query) == wanted), None)
        if search is None:
            return None
        changed = await asyncio.to_thread(first_changed, search, self.workspace, agent.knowledge)
        if changed and self.source == "replay":
            problem = f'{changed.document} has changed since the recording. "{agent.id}" had read in it:'
            what = phrase(problem, "document_changed", text=changed.document)
            self.stale = self.stale or StaleRecording(what, changed.quote)
            raise ToolError(problem, "off_script")
        return None if changed else search

    def for_agent(self, agent: Agent, name: str, build: Callable[[], Model]) -> Model:
        if self.source == "offline":
            return self._wrap(
                agent, name, lambda: self._desk.agent_factory(self.workspace).model(agent, OFFLINE)
            )
        return self._wrap(agent, name, build)

    def judge(self, model: Model | None) -> Model | None:
        """In a replay, the judge is the one that was recorded."""
        if self.replay and self.source == "replay":
            recording = self.replay.recording
            return (
                _ScenarioModel(self, None, _RecordedModel(recording, JUDGE, ""))
                if JUDGE in recording.models
                else None
            )
        return model and _ScenarioModel(self, None, model)

    def _wrap(self, agent: Agent, name: str, build: Callable[[], Model]) -> Model:
        if self.replay and self.source == "replay":
            return _ScenarioModel(self, agent, _RecordedModel(self.replay.recording, agent.id, name))
        return _ScenarioModel(self, agent, build())

    async def reply(self, agent: Agent | None, model: Model, request: Request, on_text: OnText) -> Reply:
        self.requests.append(request)
        if self.script.has_script(request):
            if self.new_recording:
                self.new_recording.note(request.agent, model)
            return await self._stream(await self.script.reply(request, _discard_text), on_text)
        prompt = Prompt.of(request, agent, self.speaker())
        if self.replay and self.source == "replay":
            try:
                return await self._stream(self.replay.exact(self.turn, request, prompt), on_text)
            except StaleRecording as stale:
                self.stale = self.stale or stale
                raise
        if self.replay:
            return await self._live_or_recorded(self.replay, model, request, prompt, on_text)
        reply = await self._live(model, request, on_text)
        if self.new_recording:
            self.new_recording.add(self.turn, model, request, prompt, reply)
        return reply

    def mismatch(self, scenario: Scenario, move: Move) -> Departure | None:
        """The failure for a model call that is not in the script or the recording, if any."""
        if self.script.unexpected:
            request = self.script.unexpected[0]
            name = script_name(request)
            expected = f'no model call by "{name}" beyond the {len(scenario.script[name])} in its script'
            actual = f"it was called again, having read {shown(request.messages[-1].text)}"
            found = phrase(actual, "beyond_script", agent=request.agent)
            return Departure("script", scenario.script_lines[name][0], phrase(expected, "as_scripted"), found)
        if self.stale:
            recorded = phrase("what was recorded", "as_recorded")
            return Departure("replay", move.line, recorded, self.stale.what, cause=Phrase(self.stale.fix))
        return None

    def unused_lines(self, scenario: Scenario, move: Move, *, ended: bool) -> Iterator[Departure]:
        """Lines that should have been said by the end of this move."""
        if self.replay and self.source == "replay":
            for call in self.replay.unplayed:
                if not self._may_go_unplayed(call) and (call.turn <= self.turn or ended):
                    text = f'a model call by "{call.agent}" in turn {call.turn}, as recorded'
                    found = phrase("it was not made", "stopped_early", agent=call.agent)
                    yield Departure(
                        "replay", move.line, phrase(text, "as_recorded"), found, cause=Phrase(RECORD_AGAIN)
                    )
                    return
        for name, place, line in self.script.unused() if ended else ():
            made = len([request for request in self.script.requests if script_name(request) == name])
            actual = f"the line was never used: its model was called {made} time{'s' * (made != 1)}"
            expected = phrase(f'"{name}" {line}', "as_scripted")
            found = phrase(
                actual, "stopped_early", agent=name.removesuffix(".check").removesuffix(".summary")
            )
            yield Departure("script", scenario.script_lines[name][place + 1], expected, found)

    def _may_go_unplayed(self, call: Call) -> bool:
        """A guardrail's judgement is Frontdesk's, so it may come to pass an answer that it once sent back."""
        agent = self.workspace.agents.get(call.agent)
        may_retry = agent is not None and any(spec.action == "retry" for spec in agent.guardrails)
        return call.purpose in ("judge", "summary") or (may_retry and call.heard.is_correction)

    async def _live(self, model: Model, request: Request, on_text: OnText) -> Reply:
        try:
            paid = (
                self.run_budget.reply_within_limit(model, request, on_text)
                if self.run_budget
                else model.reply(request, on_text)
            )
            return await paid
        except CapReached as reached:
            self.capped = self.capped or reached
            raise

    async def _live_or_recorded(
        self, replay: Replay, model: Model, request: Request, prompt: Prompt, on_text: OnText
    ) -> Reply:
        # Live text is buffered: if the provider fails midway, a recorded one must not follow half of it.
        try:
            if not self.replaying:
                return await self._stream(await self._live(model, request, _discard_text), on_text)
        except ModelError:
            self.replaying = True
        if reply := replay.nearest(self.turn, request, prompt):
            return await self._stream(reply, on_text)
        text = f'The provider failed, and the recording holds no line for "{request.agent}" here.'
        raise StaleRecording(phrase(text, "not_recorded", agent=request.agent))

    async def _stream(self, reply: Reply, on_text: OnText) -> Reply:
        await stream_text(reply.text, on_text, self._desk.mode.pace)
        return reply


class _ScenarioModel:
    """Routes one agent's calls through `ReplySources`. Scripted and recorded replies count as simulated."""

    def __init__(self, reply_sources: ReplySources, agent: Agent | None, model: Model) -> None:
        """`agent` is None for the judge."""
        self._agent = agent
        self._reply_sources = reply_sources
        self._model = model
        self._scripted = reply_sources.script.has_script(Request(agent.id if agent else JUDGE, "", ()))
        self.name = reply_sources.script.name if self._scripted else model.name
        self.simulated_as = model.simulated_as

    @property
    def window(self) -> int | None:
        return self._model.window

    def rates(self, input_tokens: int) -> Rates | None:
        return self._model.rates(input_tokens)

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        reply = await self._reply_sources.reply(self._agent, self._model, request, on_text)
        self.simulated_as = self._model.simulated_as or (self._model.name if reply.source else None)
        return reply


class _RecordedModel:
    """What is known of the model that a recording was made with. No provider is built for it."""

    def __init__(self, recording: Recording, agent: str, name: str) -> None:
        used = recording.models.get(agent, {})
        self.name = name if name in used else next(iter(used), name)
        self._facts = used.get(self.name)
        self.simulated_as: str | None = self._facts.priced_as if self._facts else name

    @property
    def window(self) -> int | None:
        return self._facts.window if self._facts else None

    def rates(self, input_tokens: int) -> Rates | None:
        return self._facts.rates if self._facts else None

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        raise StaleRecording(
            phrase("A recording has no provider to call.", "not_recorded", agent=request.agent)
        )


def _discard_text(_: str) -> None:
    pass


def _wall_clock(workspace: Workspace) -> datetime:
    """Without a zone, so that it is the same date and time wherever it is replayed."""
    return datetime.now(workspace.settings.zone).replace(tzinfo=None, second=0, microsecond=0)
