"""What no scenario reached."""

from dataclasses import dataclass

from chat_app.engine.steps import walk
from chat_app.scenarios.observed_turn import fired
from chat_app.scenarios.results import Report


@dataclass(frozen=True)
class Unreached:
    agents: list[str]
    tools: list[str]
    guardrails: list[str]
    """Those that never fired, as `agent: kind`."""


def unreached(report: Report) -> Unreached:
    turns = [turn for result in report.results for turn in result.turns]
    steps = [step for turn in turns for step in walk(turn.steps)]
    worked = {turn.agent for turn in turns} | {step.name for step in steps if step.kind == "agent"}
    tools = (step for step in steps if step.kind == "tool")
    called = {step.name for step in tools if not step.error or step.error.code != "unknown_tool"}
    firings = {(step.agent, step.name, step.at) for step in steps if fired(step)}
    agents = [agent for agent in report.workspace.agents.values() if not agent.archived]
    offered = [
        tool
        for agent in agents
        for tool in (
            *report.workspace.tools_of(agent),
            *["search_docs"] * bool(agent.knowledge),
            *["hand_off"] * agent.hand_off,
        )
    ]
    silent = [
        f"{agent.id}: {spec.kind}"
        for agent in agents
        for spec in agent.guardrails
        if not any((agent.id, spec.kind, at) in firings for at in spec.at)
    ]
    return Unreached(
        agents=[agent.id for agent in agents if agent.id not in worked],
        tools=[tool for tool in dict.fromkeys(offered) if tool not in called],
        guardrails=list(dict.fromkeys(silent)),
    )
