"""How much of the earlier conversation a turn can afford to send, and leaving out the rest."""

from collections.abc import Sequence
from decimal import Decimal

from chat_app.engine.guardrail import Guardrail
from chat_app.engine.run import AgentRun
from chat_app.engine.token_counts import message_tokens
from chat_app.engine.transcript import NOTE, note
from chat_app.models.money import tokens_for
from chat_app.models.prices import counted_rates
from chat_app.models.protocol import Message

SUMMARY = "Summary of the earlier conversation: "
DROPPED = "Earlier messages were dropped."


def placeholder(text: str) -> list[Message]:
    """The exchange that replaces the messages that are left out."""
    return [note(text), Message("assistant", "Noted.")]


def placeholder_in(messages: Sequence[Message]) -> list[Message]:
    found = messages and messages[0].text.startswith((NOTE + SUMMARY, NOTE + DROPPED))
    return list(messages[:2]) if found else []


def question_index(messages: Sequence[Message]) -> int:
    """Where the current question is. All before it is the earlier conversation."""
    for index in reversed(range(len(messages))):
        if messages[index].role == "user" and not messages[index].text.startswith(NOTE):
            return index
    return 0


def earlier_tokens(messages: Sequence[Message]) -> int:
    return message_tokens(messages[: question_index(messages)])


def shortened(messages: Sequence[Message], tokens: int) -> Sequence[Message]:
    """Drops the oldest exchanges, until those before the current question fit in `tokens`."""
    if not (start := question_index(messages)):
        return messages
    if (earlier := message_tokens(messages[:start])) <= tokens or earlier <= message_tokens(
        placeholder(DROPPED)
    ):
        return messages
    summary = placeholder_in(messages)
    first = summary if summary and message_tokens(summary) <= tokens else placeholder(DROPPED)
    size = message_tokens(first)
    for index in reversed(range(len(summary), start)):
        size += message_tokens(messages[index : index + 1])
        if size > tokens:
            break
        if messages[index].role == "user":  # So that no call is parted from its result.
            start = index
    return [*first, *messages[start:]]


def history_budget(run: AgentRun) -> Decimal:
    """Dollars for the earlier conversation, over all of a turn's calls. The other half is for its work."""
    return min(limit.usd for limit in (run.context.budget, *run.context.host.spend_limits())) / 2


def history_budget_left(run: AgentRun, needed: Decimal) -> Decimal:
    """Dollars still free for history, keeping back what is `needed` for a short reply without it."""
    budget = run.context.budget
    return max(Decimal(0), min(history_budget(run) - budget.spent_on_history, budget.left - needed))


def flag_shortened(run: AgentRun) -> None:
    if not any(step.kind == "guardrail" and step.name == "context" for step in run.steps):
        run.flag("context", run.context.say("turn.trimmed"), action="trim")


def history_to_check(run: AgentRun, history: list[Message], checks: Sequence[Guardrail]) -> list[Message]:
    """The newest part of a client's history that fits the budget and window of every model check."""
    models = [run.context.host.model(run.agent, c.spec.model) for c in checks if c.spec.calls_model]
    size = most = message_tokens(history)
    for model in models:
        affordable = tokens_for(history_budget(run) / 3 / len(models), counted_rates(model, size).input)
        window = run.agent.limits.context_tokens or model.window
        most = min(most, affordable, window // 2 if window else most)
    start = 0
    while size > most:
        size -= message_tokens(history[start : start + 1])
        start += 1
    if start:
        flag_shortened(run)
    return history[start:]
