"""Expectations about who was consulted and what was called."""

from collections.abc import Iterator, Sequence

from chat_app.engine.steps import (
    CallStep,
    GuardrailStep,
    Step,
    ToolStep,
    card_of,
    find_steps,
    own_consultations,
)
from chat_app.scenarios.matchers import can_pair_up, shown
from chat_app.scenarios.observed_turn import (
    ObservedTurn,
    as_pattern,
    called_as,
    describe,
    described,
    fired,
    mismatches,
)
from chat_app.scenarios.phrases import Phrase, joined, phrase
from chat_app.scenarios.results import Departure
from chat_app.scenarios.scenario import CallPattern, Expectation, GuardrailPattern

TOTALS = ("model_calls", "tool_calls", "consultations")
Found = Iterator[Departure]


def departure(
    wanted: Expectation,
    expected: Phrase,
    actual: Phrase,
    step: str | None = None,
    cause: Phrase | None = None,
) -> Departure:
    return Departure(wanted.key, wanted.line, expected, actual, step, cause or Phrase())


def consults(wanted: Expectation, seen: ObservedTurn) -> Found:
    agent, consulted = wanted.value, seen.turn.consulted
    if agent not in consulted:
        expected = phrase(f"a consultation of {agent}", "consults", agent=agent)
        actual = phrase("consulted nobody", "consulted_nobody")
        if consulted:
            actual = phrase("consulted " + ", ".join(consulted), "consulted", agents=consulted)
        step = seen.deciding_step(seen.askers_of(agent))
        yield departure(wanted, expected, actual, step, seen.why_not_consulted(agent))


def never_consults(wanted: Expectation, seen: ObservedTurn) -> Found:
    for step in [step for step in own_consultations(seen.turn.steps) if step.name == wanted.value][:1]:
        expected = phrase(f"no consultation of {step.name}", "never_consults", agent=step.name)
        cause = phrase(f'The keyword "{step.keyword}" routed to it.', "keyword", text=step.keyword)
        yield departure(wanted, expected, _by(step), step.id, cause if step.keyword else None)


def calls(wanted: Expectation, seen: ObservedTurn) -> Found:
    ahead = seen.of_kind("tool", "agent")
    for place, pattern in enumerate(wanted.value):
        made = [step for step in _matching(pattern, seen) if _counts_as_made(pattern, step, seen)]
        index = next((i for i, step in enumerate(ahead) if any(step is each for each in made)), None)
        if index is None:
            expected = phrase(f"a call of {pattern}", "calls", call=pattern)
            if place:
                before = wanted.value[place - 1].tool
                expected = phrase(f"{expected}, after {before}", "calls_after", call=pattern, tool=before)
            if made:
                order = list(map(called_as, seen.of_kind("tool", "agent")))
                text = f"{describe(made[-1])}, but only earlier. The order was: {', '.join(order)}"
                actual = phrase(text, "called_in_order", order=order)
                yield Departure(wanted.key, pattern.line, expected, actual, made[-1].id)
            else:
                yield _nearest_miss(wanted, pattern, expected, seen)
            return
        ahead = ahead[index + 1 :]


def never_calls(wanted: Expectation, seen: ObservedTurn) -> Found:
    for step in _matching(wanted.value, seen)[:1]:
        expected = phrase(f"no call of {wanted.value}", "never_calls", call=wanted.value)
        yield departure(wanted, expected, _by(step), step.id)


def asks_approval(wanted: Expectation, seen: ObservedTurn) -> Found:
    pattern: CallPattern = wanted.value
    made = _matching(pattern, seen)
    expected = phrase(f"an open approval for {pattern}", "asks_approval", call=pattern)
    # A typed "yes" leaves a turn of no steps, which points to the cards of the one before.
    cards = [ToolStep(card.tool, card.agent, input=card.input) for card in seen.turn.approvals]
    if any(card.name == pattern.tool and not mismatches(pattern, card) for card in cards):
        return
    if not made:
        yield _nearest_miss(wanted, pattern, expected, seen)
        return
    if card := card_of(made[-1]):
        cause = phrase(f"Its approval is {card.state}.", "card_closed")
    elif made[-1].error:
        cause = Phrase(f"{pattern.tool} asked for no approval.")
    else:
        text = f"{pattern.tool} asked for no approval. See its `needs_approval` in tools.py."
        cause = phrase(text, "needs_no_approval", tool=pattern.tool)
    yield departure(wanted, expected, described(made[-1]), made[-1].id, cause)


def form(wanted: Expectation, seen: ObservedTurn) -> Found:
    asked = [each["form"] for each in seen.turn.shown if "form" in each and seen.turn.status == "completed"]
    forms = [ToolStep(each["tool"], each["agent"], input=each["values"]) for each in asked]
    calls = (CallPattern(each.name, wanted.line, each.input) for each in forms)
    actual = joined("; ", (phrase(f"a form for {call}", "showed_form", call=call) for call in calls))
    if forms and not wanted.value:
        yield departure(wanted, phrase("no form", "never_form"), actual, seen.deciding_step())
    for pattern in wanted.value:
        misses = [mismatches(pattern, each) for each in forms if each.name == pattern.tool]
        if all(misses):
            yield departure(
                wanted,
                phrase(f"a form for {pattern}", "form", call=pattern),
                actual or phrase("no form", "no_form"),
                seen.deciding_step(seen.holders_of(pattern.tool)),
                joined("; ", misses[0]) if misses else seen.why_not_called(pattern.tool),
            )


def in_parallel(wanted: Expectation, seen: ObservedTurn) -> Found:
    patterns: Sequence[CallPattern] = wanted.value
    batches: dict[object, list[Step]] = {}
    for step in find_steps(seen.turn.steps, CallStep):
        batches.setdefault((step.parent_id, step.batch or step.id), []).append(step)
    made = [{step.id for step in _matching(pattern, seen)} for pattern in patterns]
    if any(can_pair_up([[s.id in ids for s in batch] for ids in made]) for batch in batches.values()):
        return
    text = ", ".join(map(str, patterns)) + " at once, from one model reply"
    expected = phrase(text, "in_parallel", calls=patterns)
    text = ", then ".join(" + ".join(step.name for step in batch) for batch in batches.values())
    actual = phrase(text, "called_in_order", order=[list(map(called_as, each)) for each in batches.values()])
    if not batches:
        actual = phrase("nothing was called", "called_nothing")
    first = next((step.id for step in seen.steps if any(step.id in ids for ids in made)), None)
    absent = [pattern.tool for pattern in patterns if not seen.uses_of(pattern.tool)]
    cause = seen.why_not_called(absent[0]) if absent else None
    yield departure(wanted, expected, actual, first or seen.deciding_step(), cause)


def counts(wanted: Expectation, seen: ObservedTurn) -> Found:
    name = wanted.subject
    kinds = dict(zip(TOTALS, ("model", "tool", "agent"), strict=True))
    steps = seen.of_kind(kinds[name]) if name in kinds else seen.uses_of(name)
    if len(steps) != wanted.value:
        names = ", ".join(step.agent if step.kind == "model" else step.name for step in steps)
        surplus = steps[wanted.value].id if len(steps) > wanted.value else seen.deciding_step()
        message, about = (f"count_{name}", {}) if name in kinds else ("count_uses", {"tool": name})
        expected = phrase(f"{name}: {wanted.value}", message, count=wanted.value, **about)
        text = f"{name}: {len(steps)}" + (f" ({names})" if names and name in kinds else "")
        actual = phrase(text, message, count=len(steps), **about)
        yield departure(wanted, expected, actual, surplus, seen.explain_root_cause())


def guardrails(wanted: Expectation, seen: ObservedTurn) -> Found:
    pattern: GuardrailPattern = wanted.value
    if not _firings(pattern, seen):
        firings = (as_pattern(step) for step in seen.steps if fired(step))
        actual = joined("; ", (phrase(f"{each} fired", "fired", guardrail=each) for each in firings))
        declared = [
            (agent.id, shown(spec.model_dump(exclude={"kind"}, exclude_defaults=True), 150))
            for agent in seen.workspace.agents.values()
            for spec in agent.guardrails
            if spec.kind == pattern.kind
        ]
        cause = phrase(f"{pattern.kind} is declared by no agent.", "guardrail_missing")
        if declared:
            files = ", ".join(f"{agent}.yaml {settings}" for agent, settings in declared)
            owners = [agent for agent, _ in declared]
            cause = phrase(f"{pattern.kind} is declared in {files}.", "guardrail_of", agents=owners)
        expected = phrase(f"the guardrail {pattern} to fire", "guardrails", guardrail=pattern)
        step = seen.deciding_step([pattern.by or ""])
        yield departure(wanted, expected, actual or phrase("none fired", "none_fired"), step, cause)


def never_guardrails(wanted: Expectation, seen: ObservedTurn) -> Found:
    for step in _firings(pattern := wanted.value, seen)[:1]:
        expected = phrase(f"the guardrail {pattern} not to fire", "never_guardrails", guardrail=pattern)
        actual = phrase(f"{as_pattern(step)} fired: {step.output}", "fired", guardrail=as_pattern(step))
        yield departure(wanted, expected, actual, step.id)


def hands_off(wanted: Expectation, seen: ObservedTurn) -> Found:
    agent, status = seen.turn.agent, seen.turn.status
    if seen.is_handed_off != wanted.value:
        cause = None
        if not seen.workspace.agents[agent].hand_off:
            cause = phrase(f"{agent}.yaml does not have `hand_off: true`.", "cannot_hand_off", agent=agent)
        step = next((step.id for step in seen.uses_of("hand_off")), seen.deciding_step())
        expected = phrase("a hand-off to a person", "status_handed_off")
        if not wanted.value:
            expected = phrase("no hand-off", "no_hand_off")
        actual = seen.ending(f"the turn is {status}")
        if status == "handed_off" and not seen.is_handed_off:
            actual = phrase("it is with the assistant", "not_handed_off")
        yield departure(wanted, expected, actual, step, cause)


def _matching(pattern: CallPattern, seen: ObservedTurn) -> list[Step]:
    return [step for step in seen.uses_of(pattern.tool) if not mismatches(pattern, step)]


def _counts_as_made(pattern: CallPattern, step: Step, seen: ObservedTurn) -> bool:
    """Calling a tool that the agent does not have is no use of it, unless a failure is what is expected."""
    reached = not step.error or step.error.code != "unknown_tool"
    return reached or bool(pattern.error) or seen.move.expected("task_success") is False


def _nearest_miss(
    wanted: Expectation, pattern: CallPattern, expected: Phrase, seen: ObservedTurn
) -> Departure:
    uses = seen.uses_of(pattern.tool)
    if not uses:
        actual = phrase("called nothing", "called_nothing")
        if called := list(map(called_as, seen.of_kind("tool", "agent"))):
            actual = phrase("called " + ", ".join(called), "called", tools=called)
        step = seen.deciding_step(seen.holders_of(pattern.tool))
        return Departure(wanted.key, pattern.line, expected, actual, step, seen.why_not_called(pattern.tool))
    nearest = min(uses, key=lambda step: len(mismatches(pattern, step)))
    cause = joined("; ", mismatches(pattern, nearest)) or phrase(
        f"{nearest.agent}.yaml does not give it that tool",
        "lacks_tool",
        agent=nearest.agent,
        tool=pattern.tool,
    )
    cause = joined("", [cause, Phrase(".")])
    return Departure(wanted.key, pattern.line, expected, described(nearest), nearest.id, cause)


def _by(step: Step) -> Phrase:
    return joined(" ", [Phrase(f'in "{step.agent}",'), described(step)])


def _firings(pattern: GuardrailPattern, seen: ObservedTurn) -> list[GuardrailStep]:
    return [
        step
        for step in seen.steps
        if fired(step)
        and all(value in (None, getattr(as_pattern(step), name)) for name, value in vars(pattern).items())
    ]
