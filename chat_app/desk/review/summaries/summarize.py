"""Summarises a turn, and a conversation from its turns' summaries."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from chat_app.desk.review.summaries import terms
from chat_app.desk.review.summaries.evidence import evidence_of
from chat_app.desk.review.summaries.resolution import resolution_of
from chat_app.desk.review.summaries.subjects import subjects_of
from chat_app.engine.outcome import outcome_of
from chat_app.engine.steps import ToolStep, find_steps, walk
from chat_app.engine.turn import Turn
from chat_app.store.spending import NANO
from chat_app.store.stale_turns import StaleTurn
from chat_app.store.summaries import ConversationSummary, TurnSummary
from chat_app.store.threads import Thread


def summarize_row(thread: Thread, row: StaleTurn) -> TurnSummary:
    """What is known of a turn without reading its body."""
    summary = TurnSummary(row.id, thread.id, thread.workspace, row.number, row.started_at)
    return replace(summary, rating=row.rating, rated_at=row.rated_at, commented=bool(row.comment))


def summarize_turn(thread: Thread, row: StaleTurn, turn: Turn) -> TurnSummary:
    outcome = outcome_of(turn)
    is_customers = not turn.is_notice and not turn.operator
    charges = [step.charge for step in walk(turn.steps) if step.charge]
    # A model may ask for a tool that does not exist, by any name that a customer suggests.
    calls = (s for s in find_steps(turn.steps, ToolStep) if not (s.error and s.error.code == "unknown_tool"))
    found_by = terms.of_turn(turn, row.comment)
    if is_customers:
        found_by |= terms.of_person(thread.workspace, turn.person)
    return replace(
        summarize_row(thread, row),
        author="customer" if is_customers else "notice" if turn.is_notice else "operator",
        person=turn.person.id if is_customers else None,
        outcome=outcome.kind if outcome else None,
        cause=outcome.cause if outcome else None,
        step_id=outcome.step_id if outcome else None,
        step_agent=outcome.agent if outcome else None,
        evidence=evidence_of(turn, outcome),
        agents=_distinct([turn.agent], turn.consulted),
        tools=_distinct(call.name for call in calls),
        documents=_distinct(source.document for source in turn.sources),
        subjects=tuple(sorted(subjects_of(turn))),
        nano_usd=round(sum(charge.usd or 0 for charge in charges) / NANO),
        cost_bases=_distinct(charge.basis for charge in charges),
        seconds=turn.seconds,
        terms=" ".join(sorted(found_by)),
    )


def summarize_conversation(
    thread: Thread, turns: Sequence[TurnSummary], changed: Iterable[Turn], before: ConversationSummary | None
) -> ConversationSummary:
    names = [turn.person.name for turn in changed if turn.person.id == thread.owner]
    outcomes = [turn.outcome for turn in turns if turn.author == "customer" and turn.outcome]
    handed_off = any(turn.outcome == "handed_off" for turn in turns)
    return ConversationSummary(
        thread_id=thread.id,
        workspace=thread.workspace,
        person=thread.owner,
        person_name=names[-1] if names else before.person_name if before else "",
        dry_run=thread.dry_run,
        started_at=min(turn.at for turn in turns),
        last_at=max(turn.at for turn in turns),
        messages=sum(turn.author == "customer" for turn in turns),
        outcomes=_distinct(outcomes),
        last_outcome=outcomes[-1] if outcomes else None,
        handed_off=handed_off,
        resolution=resolution_of([(turn.evidence, turn.rating) for turn in turns], handed_off),
        agents=_distinct([thread.agent], *(turn.agents for turn in turns)),
        tools=_distinct(*(turn.tools for turn in turns)),
        documents=_distinct(*(turn.documents for turn in turns)),
        subjects=_distinct(*(turn.subjects for turn in turns)),
        helpful=sum(turn.rating == 1 for turn in turns),
        unhelpful=sum(turn.rating == 0 for turn in turns),
        nano_usd=sum(turn.nano_usd for turn in turns),
        cost_bases=_distinct(*(turn.cost_bases for turn in turns)),
        tags=before.tags if before else {},
    )


def _distinct(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(chain(*groups)))
