"""What outside systems gave a scenario: kept by `--record`, and given in their place by `--replay`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar

from chat_app.engine.recorder import Changes, OutsideResult, ServerTools
from chat_app.engine.specialist import Answer
from chat_app.scenarios.phrases import phrase
from chat_app.scenarios.recording import BadRecording, OutsideCall, RemoteAnswer, ToolResult, load_recording
from chat_app.scenarios.replay import Replay, StaleRecording
from chat_app.scenarios.reply_sources import ReplySources
from chat_app.scenarios.scenario import Scenario
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.names import ask_tool
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.workspace import Workspace

Recorded = TypeVar("Recorded", bound=OutsideCall)


class ScenarioRecorder:
    """The engine's `Recorder`. In a tour, what the recording lacks is asked of the outside system."""

    def __init__(self, sources: ReplySources) -> None:
        self._sources = sources

    def recall(self, agent: str, tool: Tool, arguments: Any) -> OutsideResult | None:
        replay, call = self._sources.replay_in_use, self._call(agent, tool.name, arguments, **tool.settings)
        found = replay and self._take(replay, replay.recording.results, call)
        return found.gave if found else None

    def keep(self, agent: str, tool: Tool, arguments: Any, result: OutsideResult) -> None:
        if recording := self._sources.new_recording:
            call = self._call(agent, tool.name, arguments, **tool.settings)
            recording.results.append(ToolResult(**dict(call), gave=result))

    def recall_answer(self, agent: str, question: str) -> RemoteAnswer | None:
        replay, call = self._sources.replay_in_use, self._call(agent, ask_tool(agent), {"question": question})
        return self._take(replay, replay.recording.answers, call) if replay else None

    def keep_answer(self, agent: str, question: str, answer: Answer, state: Changes) -> None:
        if recording := self._sources.new_recording:
            call = self._call(agent, ask_tool(agent), {"question": question})
            recording.answers.append(RemoteAnswer(**dict(call), gave=answer, state=state))

    @property
    def covers_mcp(self) -> bool:
        replay = self._sources.replay_in_use
        return replay is None or replay.recording.servers is not None

    def recall_server(self, server: str) -> ServerTools | None:
        if not (replay := self._sources.replay_in_use):
            return None
        tools = (replay.recording.servers or {}).get(server)
        if tools is None and self._sources.source == "replay":
            text = f'The recording does not hold the tools of the MCP server "{server}".'
            self._note(StaleRecording(phrase(text, "server_not_recorded", text=server)))
            return "not_recorded"
        return tools

    def keep_server(self, server: str, tools: ServerTools) -> None:
        if (recording := self._sources.new_recording) and recording.servers is not None:
            recording.servers.setdefault(server, tools)

    def _call(self, agent: str, tool: str, arguments: Any, **settings: Any) -> OutsideCall:
        turn, person = self._sources.turn, self._sources.speaker().name
        return OutsideCall(
            turn=turn, person=person, agent=agent, tool=tool, arguments=arguments, settings=settings
        )

    def _take(self, replay: Replay, recorded: Sequence[Recorded], call: OutsideCall) -> Recorded | None:
        """The first such call that has not been given yet: a second one may have had another result."""
        left = [
            each
            for each in recorded
            if (each.turn, each.agent, each.tool) == (call.turn, call.agent, call.tool)
            and id(each) not in replay.given
        ]
        for each in left:
            then = each.person, each.settings, replay.as_in_this_run(each.arguments)
            if then == (call.person, call.settings, call.arguments):
                replay.given[id(each)] = each.turn
                return each
        if self._sources.source != "replay":
            return None
        problem = f"The recording has no result for this call of {call.tool}"
        change = "\n".join([*(f"-{_line(each)}" for each in left), f"+{_line(call)}"])
        self._note(StaleRecording(phrase(f"{problem}:", "outside_not_recorded", tool=call.tool), change))
        raise ToolError(f"{problem}.", "off_script")

    def _note(self, stale: StaleRecording) -> None:
        self._sources.stale = self._sources.stale or stale


def recorded_server_tools(workspace: Workspace, scenarios: Sequence[Scenario]) -> set[str] | None:
    """The names that MCP tools may have, or None unless every server in use is in some recording."""
    missing = {use.server for agent in workspace.agents.values() for use in agent.mcp}
    names = set()
    for scenario in scenarios:
        with suppress(BadRecording):
            for server, tools in (load_recording(scenario).servers or {}).items():
                if not isinstance(tools, str):
                    missing.discard(server)
                    names |= {prefix + tool["name"] for tool in tools for prefix in ("", f"{server}_")}
    return None if missing else names


def _line(call: OutsideCall) -> str:
    settings = f", with {json.dumps(call.settings, ensure_ascii=False)}" if call.settings else ""
    return f"{json.dumps(call.arguments, ensure_ascii=False)} for {call.person}{settings}"
