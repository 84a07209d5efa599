"""Expectations about who was consulted and what was called."""

from collections.abc import Iterator, Sequence

from chat_app.engine.steps import AgentStep, CallStep, GuardrailStep, Step, ToolStep, card_of, find_steps
from chat_app.scenarios.matchers import can_pair_up, shown
from chat_app.scenarios.observed_turn import ObservedTurn, called_as, describe, fired, mismatches
from chat_app.scenarios.results import Departure
from chat_app.scenarios.scenario import CallPattern, Expectation, GuardrailPattern

TOTALS = ("model_calls", "tool_calls", "consultations")
Found = Iterator[Departure]


def departure(
    wanted: Expectation, expected: str, actual: str, step: str | None = None, cause: str = ""
) -> Departure:
    return Departure(wanted.key, wanted.line, expected, actual, step, cause)


def consults(wanted: Expectation, seen: ObservedTurn) -> Found:
    agent = wanted.value
    if agent not in seen.turn.consulted:
        actual = "consulted " + (", ".join(seen.turn.consulted) or "nobody")
        step = seen.deciding_step(seen.askers_of(agent))
        yield departure(wanted, f"a consultation of {agent}", actual, step, seen.why_not_consulted(agent))


def never_consults(wanted: Expectation, seen: ObservedTurn) -> Found:
    for step in [step for step in find_steps(seen.turn.steps, AgentStep) if step.name == wanted.value][:1]:
        cause = f'The keyword "{step.keyword}" routed to it.' if step.keyword else ""
        yield departure(wanted, f"no consultation of {step.name}", _by(step), step.id, cause)


def calls(wanted: Expectation, seen: ObservedTurn) -> Found:
    ahead = seen.of_kind("tool", "agent")
    for place, pattern in enumerate(wanted.value):
        made = [step for step in _matching(pattern, seen) if _counts_as_made(pattern, step, seen)]
        index = next((i for i, step in enumerate(ahead) if any(step is each for each in made)), None)
        if index is None:
            expected = f"a call of {pattern}" + (f", after {wanted.value[place - 1].tool}" if place else "")
            if made:
                order = ", ".join(map(called_as, seen.of_kind("tool", "agent")))
                actual = f"{describe(made[-1])}, but only earlier. The order was: {order}"
                yield Departure(wanted.key, pattern.line, expected, actual, made[-1].id)
            else:
                yield _nearest_miss(wanted, pattern, expected, seen)
            return
        ahead = ahead[index + 1 :]


def never_calls(wanted: Expectation, seen: ObservedTurn) -> Found:
    for step in _matching(wanted.value, seen)[:1]:
        yield departure(wanted, f"no call of {wanted.value}", _by(step), step.id)


def asks_approval(wanted: Expectation, seen: ObservedTurn) -> Found:
    pattern: CallPattern = wanted.value
    made = _matching(pattern, seen)
    expected = f"an open approval for {pattern}"
    # A typed "yes" leaves a turn of no steps, which points to the cards of the one before.
    cards = [ToolStep(card.tool, card.agent, input=card.input) for card in seen.turn.approvals]
    if any(card.name == pattern.tool and not mismatches(pattern, card) for card in cards):
        return
    if not made:
        yield _nearest_miss(wanted, pattern, expected, seen)
        return
    card = card_of(made[-1])
    cause = f"Its approval is {card.state}." if card else f"{pattern.tool} asked for no approval."
    if not card and not made[-1].error:
        cause += " See its `needs_approval` in tools.py."
    yield departure(wanted, expected, describe(made[-1]), made[-1].id, cause)


def in_parallel(wanted: Expectation, seen: ObservedTurn) -> Found:
    patterns: Sequence[CallPattern] = wanted.value
    batches: dict[object, list[Step]] = {}
    for step in find_steps(seen.turn.steps, CallStep):
        batches.setdefault((step.parent_id, step.batch or step.id), []).append(step)
    made = [{step.id for step in _matching(pattern, seen)} for pattern in patterns]
    if any(can_pair_up([[s.id in ids for s in batch] for ids in made]) for batch in batches.values()):
        return
    expected = ", ".join(map(str, patterns)) + " at once, from one model reply"
    actual = ", then ".join(" + ".join(step.name for step in batch) for batch in batches.values())
    first = next((step.id for step in seen.steps if any(step.id in ids for ids in made)), None)
    absent = [pattern.tool for pattern in patterns if not seen.uses_of(pattern.tool)]
    cause = seen.why_not_called(absent[0]) if absent else ""
    yield departure(wanted, expected, actual or "nothing was called", first or seen.deciding_step(), cause)


def counts(wanted: Expectation, seen: ObservedTurn) -> Found:
    name = wanted.subject
    kinds = dict(zip(TOTALS, ("model", "tool", "agent"), strict=True))
    steps = seen.of_kind(kinds[name]) if name in kinds else seen.uses_of(name)
    if len(steps) != wanted.value:
        names = ", ".join(step.agent if step.kind == "model" else step.name for step in steps)
        surplus = steps[wanted.value].id if len(steps) > wanted.value else seen.deciding_step()
        actual = f"{name}: {len(steps)}" + (f" ({names})" if names and name in kinds else "")
        yield departure(wanted, f"{name}: {wanted.value}", actual, surplus, seen.explain_root_cause())


def guardrails(wanted: Expectation, seen: ObservedTurn) -> Found:
    pattern: GuardrailPattern = wanted.value
    if not _firings(pattern, seen):
        actual = "; ".join(f"{_as_pattern(step)} fired" for step in seen.steps if fired(step))
        declared = [
            f"{agent.id}.yaml {shown(spec.model_dump(exclude={'kind'}, exclude_defaults=True), 150)}"
            for agent in seen.workspace.agents.values()
            for spec in agent.guardrails
            if spec.kind == pattern.kind
        ]
        cause = f"{pattern.kind} is declared " + (
            f"in {', '.join(declared)}." if declared else "by no agent."
        )
        step = seen.deciding_step([pattern.by or ""])
        yield departure(wanted, f"the guardrail {pattern} to fire", actual or "none fired", step, cause)


def never_guardrails(wanted: Expectation, seen: ObservedTurn) -> Found:
    for step in _firings(wanted.value, seen)[:1]:
        actual = f"{_as_pattern(step)} fired: {step.output}"
        yield departure(wanted, f"the guardrail {wanted.value} not to fire", actual, step.id)


def hands_off(wanted: Expectation, seen: ObservedTurn) -> Found:
    if (seen.turn.status == "handed_off") != wanted.value:
        able = seen.workspace.agents[seen.turn.agent].hand_off
        cause = "" if able else f"{seen.turn.agent}.yaml does not have `hand_off: true`."
        step = next((step.id for step in seen.uses_of("hand_off")), seen.deciding_step())
        expected = "a hand-off to a person" if wanted.value else "no hand-off"
        yield departure(wanted, expected, f"the turn is {seen.turn.status}", step, cause)


def _matching(pattern: CallPattern, seen: ObservedTurn) -> list[Step]:
    return [step for step in seen.uses_of(pattern.tool) if not mismatches(pattern, step)]


def _counts_as_made(pattern: CallPattern, step: Step, seen: ObservedTurn) -> bool:
    """Calling a tool that the agent does not have is no use of it, unless a failure is what is expected."""
    reached = not step.error or step.error.code != "unknown_tool"
    return reached or bool(pattern.error) or seen.move.expected("task_success") is False


def _nearest_miss(wanted: Expectation, pattern: CallPattern, expected: str, seen: ObservedTurn) -> Departure:
    uses = seen.uses_of(pattern.tool)
    if not uses:
        actual = "called " + (", ".join(map(called_as, seen.of_kind("tool", "agent"))) or "nothing")
        step = seen.deciding_step(seen.holders_of(pattern.tool))
        return Departure(wanted.key, pattern.line, expected, actual, step, seen.why_not_called(pattern.tool))
    nearest = min(uses, key=lambda step: len(mismatches(pattern, step)))
    cause = "; ".join(mismatches(pattern, nearest)) or f"{nearest.agent}.yaml does not give it that tool"
    return Departure(wanted.key, pattern.line, expected, describe(nearest), nearest.id, cause + ".")


def _by(step: Step) -> str:
    return f'in "{step.agent}", {describe(step)}'


def _as_pattern(step: GuardrailStep) -> GuardrailPattern:
    return GuardrailPattern(step.name, step.agent, step.at, step.action)


def _firings(pattern: GuardrailPattern, seen: ObservedTurn) -> list[GuardrailStep]:
    return [
        step
        for step in seen.steps
        if fired(step)
        and all(value in (None, getattr(_as_pattern(step), name)) for name, value in vars(pattern).items())
    ]
