"""What outside systems gave a scenario: kept by `--record`, and given in their place by `--replay`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Protocol

from chat_app.engine.recorder import OutsideResult, ServerTools
from chat_app.scenarios.phrases import phrase
from chat_app.scenarios.recording import BadRecording, Recording, ToolResult, load_recording
from chat_app.scenarios.replay import Replay, StaleRecording
from chat_app.scenarios.scenario import Scenario
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.workspace import Workspace


class Playing(Protocol):
    """The scenario's state. A tour changes it as it goes."""

    turn: int
    new_recording: Recording | None
    stale: StaleRecording | None

    @property
    def replay_in_use(self) -> Replay | None: ...

    @property
    def is_strict(self) -> bool:
        """Whether what the recording lacks is a failure. Otherwise the outside system is asked."""


class ScenarioRecorder:
    """The engine's `Recorder`, on a scenario's recording."""

    def __init__(self, playing: Playing) -> None:
        self._playing = playing

    def recall(self, agent: str, tool: str, arguments: Any) -> OutsideResult | None:
        if not (replay := self._playing.replay_in_use):
            return None
        found = self._take(replay, replay.recording.results, agent, tool, arguments)
        return found.gave if found else None

    def keep(self, agent: str, tool: str, arguments: Any, result: OutsideResult) -> None:
        if recording := self._playing.new_recording:
            turn = self._playing.turn
            recording.results.append(
                ToolResult(turn=turn, agent=agent, tool=tool, arguments=arguments, gave=result)
            )

    @property
    def covers_mcp(self) -> bool:
        replay = self._playing.replay_in_use
        return replay is None or replay.recording.servers is not None

    def recall_server(self, server: str) -> ServerTools | None:
        if not (replay := self._playing.replay_in_use):
            return None
        tools = (replay.recording.servers or {}).get(server)
        if tools is None and self._playing.is_strict:
            text = f'The recording does not hold the tools of the MCP server "{server}".'
            self._note(StaleRecording(phrase(text, "server_not_recorded", text=server)))
            return "not_recorded"
        return tools

    def keep_server(self, server: str, tools: ServerTools) -> None:
        if (recording := self._playing.new_recording) and recording.servers is not None:
            recording.servers.setdefault(server, tools)

    def _take(self, replay: Replay, recorded: Any, agent: str, tool: str, arguments: Any) -> Any:
        """The first such call that has not been given yet: a second one may have had another result."""
        wanted = (self._playing.turn, agent, tool)
        left = [
            each
            for each in recorded
            if (each.turn, each.agent, each.tool) == wanted and id(each) not in replay.given
        ]
        for each in left:
            if replay.as_in_this_run(each.arguments) == arguments:
                replay.given[id(each)] = each.turn
                return each
        if not self._playing.is_strict:
            return None
        text = f'The recording has no result for this call of {tool} by "{agent}":'
        lines = [*(f"-{_text(each.arguments)}" for each in left), f"+{_text(arguments)}"]
        self._note(StaleRecording(phrase(text, "outside_not_recorded", tool=tool), "\n".join(lines)))
        raise ToolError(f"The recording has no result for this call of {tool}.", "off_script")

    def _note(self, stale: StaleRecording) -> None:
        self._playing.stale = self._playing.stale or stale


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


def _text(arguments: Any) -> str:
    return json.dumps(arguments, ensure_ascii=False)
