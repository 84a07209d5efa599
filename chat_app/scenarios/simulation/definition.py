"""Reads a scenario's `customer`, and reports what would make its runs meaningless."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from chat_app.scenarios.data_changes import ANY_KEY
from chat_app.scenarios.file_format import WrittenCustomer, WrittenScenario
from chat_app.scenarios.names import NameChecker
from chat_app.scenarios.scenario import Customer, Expectation
from chat_app.scenarios.simulation.manners import MANNERS, manners_in
from chat_app.workspace.mistakes import KeyPath
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.document import Node

_WHAT_TO_EXPECT = (
    'Beside "customer", add "expect" with the `calls`, `never_calls` or `data` that mean success.'
)


def read_customer(written: WrittenCustomer, names: NameChecker) -> Customer:
    if not written.goal.strip():
        names.add(("customer", "goal"), '"goal" is empty.', "Say what the customer wants, in a sentence.")
    manners = [
        each for text in _lines(written.manner, ("customer", "manner"), names) for each in manners_in(text)
    ]
    for manner in manners:
        if manner not in MANNERS and (close := get_close_matches(manner.lower(), MANNERS, 1, 0.8)):
            problem = f'"{manner}" is no manner that has a name, so the model gets just those words.'
            mistake = names.file.mistake(("customer", "manner"), problem, f'Did you mean "{close[0]}"?')
            names.file.warnings.append(mistake)
    facts = list(_lines(written.facts, ("customer", "facts"), names))
    return Customer(names.line(("customer",)), written.goal, facts, manners, written.max_turns)


def report_conflicts(written: WrittenScenario, expect: Sequence[Expectation], names: NameChecker) -> None:
    if not written.customer:
        if "staff" in written.model_fields_set:
            names.add(("staff",), '"staff" belongs with "customer".', 'In "turns", staff act with "decide".')
        return
    if written.turns:
        fix = 'Remove one. A first message that matters can go in the "goal".'
        names.add(("turns",), 'a scenario has "turns" or a "customer", not both.', fix)
    if written.tour:
        names.add(("tour",), "a tour needs fixed lines, and this customer is simulated.", "Remove it.")
    if not expect:
        names.add(("customer",), "nothing is expected, so this scenario could not fail.", _WHAT_TO_EXPECT)
    elif not any(_can_fail(each, names.workspace) for each in expect):
        problem = "no agent can do what this forbids, so this scenario could not fail."
        names.add(("expect",), problem, _WHAT_TO_EXPECT)


def _can_fail(wanted: Expectation, workspace: Workspace) -> bool:
    agents = workspace.agents.values()
    tools = {name: tool for agent in agents for name, tool in workspace.tools_of(agent).items()}
    match wanted.key:
        case "may_change":
            return ANY_KEY not in wanted.value and any(tool.writes for tool in tools.values())
        case "never_calls":
            return wanted.value.tool in tools or wanted.value.tool not in workspace.tools_by_name
        case "never_consults":
            return any(link.agent == wanted.value for agent in agents for link in agent.collaborators)
        case "hands_off":
            return bool(wanted.value) or any(agent.hand_off for agent in agents)
    return True


def _lines(node: Node | None, path: KeyPath, names: NameChecker) -> Iterator[str]:
    """Text, a list or a mapping, as one line for each item. Values stay as they were written."""
    if node is None or node.is_empty:
        return
    if node.entries is not None:
        for key, value in node.entries.items():
            if value.is_empty:
                fix = "Give it one. Between { and }, text that holds a comma goes in quotes."
                names.add((*path, key), f'"{key}" has no value.', fix)
            yield f"{key}: {_inline(value)}"
    elif node.items is not None:
        yield from (_inline(item) for item in node.items if not item.is_empty)
    elif text := _inline(node):
        yield text


def _inline(node: Node) -> str:
    if node.entries is not None:
        return ", ".join(f"{key}: {_inline(value)}" for key, value in node.entries.items())
    return "; ".join(map(_inline, node.items)) if node.items is not None else (node.text or "").strip()
