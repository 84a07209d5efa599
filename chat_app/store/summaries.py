"""What lists and figures need to know of each turn and conversation. All of it is derived from the turns."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Integer,
    Row,
    Table,
    Text,
    func,
    select,
)

from chat_app.store import search_index
from chat_app.store.base import metadata, upsert
from chat_app.store.invented import INVENTED

_LOCK_KEY = 0x73756D6D

turn_summaries = Table(
    "turn_summaries",
    metadata,
    Column("turn_id", Text, ForeignKey("turns.id", ondelete="CASCADE"), primary_key=True),
    Column("thread_id", Text, nullable=False, index=True),
    Column("workspace", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("at", Double, nullable=False),
    Column("author", Text, nullable=False),
    Column("person", Text),
    Column("outcome", Text),
    Column("cause", Text),
    Column("step_id", Text),
    Column("step_agent", Text),
    Column("evidence", Text, nullable=False),
    *(Column(name, JSON, nullable=False) for name in ("agents", "tools", "documents", "subjects")),
    Column("rating", Integer),
    Column("rated_at", Double),
    Column("commented", Boolean, nullable=False),
    Column("nano_usd", BigInteger, nullable=False),
    Column("cost_bases", JSON, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("terms", Text, nullable=False),
)
conversation_summaries = Table(
    "conversation_summaries",
    metadata,
    Column("thread_id", Text, ForeignKey("threads.id", ondelete="CASCADE"), primary_key=True),
    Column("workspace", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("person_name", Text, nullable=False),
    Column("dry_run", Boolean, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("last_at", Double, nullable=False),
    Column("messages", Integer, nullable=False),
    Column("outcomes", JSON, nullable=False),
    Column("last_outcome", Text),
    Column("handed_off", Boolean, nullable=False),
    Column("resolution", Text, nullable=False),
    *(Column(name, JSON, nullable=False) for name in ("agents", "tools", "documents", "subjects")),
    Column("helpful", Integer, nullable=False),
    Column("unhelpful", Integer, nullable=False),
    Column("nano_usd", BigInteger, nullable=False),
    Column("cost_bases", JSON, nullable=False),
    Column("tags", JSON, nullable=False),
)


@dataclass(frozen=True)
class TurnSummary:
    turn_id: str
    thread_id: str
    workspace: str
    number: int
    at: float
    author: Literal["customer", "operator", "notice"] = "customer"
    person: str | None = None
    """The customer's id. Staff are not named, so erasing one leaves nothing here."""
    outcome: str | None = None
    """None if the turn could not be read."""
    cause: str | None = None
    step_id: str | None = None
    """The step where it went wrong."""
    step_agent: str | None = None
    evidence: str = "nothing"
    agents: tuple[str, ...] = ()
    """The agent that was spoken to, then those consulted."""
    tools: tuple[str, ...] = ()
    documents: tuple[str, ...] = ()
    """Those cited."""
    subjects: tuple[str, ...] = ()
    rating: int | None = None
    rated_at: float | None = None
    """None for a rating that an earlier release stored."""
    commented: bool = False
    nano_usd: int = 0
    """The cost of the calls that have a price."""
    cost_bases: tuple[str, ...] = ()
    seconds: float = 0
    terms: str = ""
    """The search terms of its words and its person, with spaces between."""


@dataclass(frozen=True)
class ConversationSummary:
    thread_id: str
    workspace: str
    person: str
    person_name: str
    dry_run: bool
    started_at: float
    last_at: float
    messages: int
    """The customer's."""
    outcomes: tuple[str, ...]
    last_outcome: str | None
    handed_off: bool
    resolution: str
    agents: tuple[str, ...]
    tools: tuple[str, ...]
    documents: tuple[str, ...]
    subjects: tuple[str, ...]
    helpful: int
    unhelpful: int
    nano_usd: int
    cost_bases: tuple[str, ...]
    tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """More that it can be found by, such as `{"item": [its queue items]}`."""

    @property
    def invented(self) -> bool:
        return self.person.startswith(INVENTED)

    def with_tags(self, tags: Mapping[str, Iterable[str]]) -> "ConversationSummary":
        """Each kind that is given replaces that kind."""
        merged = {kind: sorted(set(values)) for kind, values in {**self.tags, **tags}.items()}
        return replace(self, tags={kind: values for kind, values in merged.items() if values})


S = TypeVar("S", TurnSummary, ConversationSummary)


def lock(connection: Connection) -> None:
    """Makes this the only transaction that changes summaries, or what is counted from them.

    Take it before any conversation's lock, since its holder may wait for one.
    """
    if connection.dialect.name == "postgresql":  # SQLite has one writer anyway.
        connection.execute(select(func.pg_advisory_xact_lock(_LOCK_KEY)))


def of_thread(connection: Connection, thread_id: str) -> list[TurnSummary]:
    return of_threads(connection, [thread_id])[thread_id]


def of_threads(connection: Connection, thread_ids: Collection[str]) -> defaultdict[str, list[TurnSummary]]:
    query = select(turn_summaries).where(turn_summaries.c.thread_id.in_(thread_ids))
    found = defaultdict(list)
    for row in connection.execute(query.order_by(turn_summaries.c.number)):
        found[row.thread_id].append(_from_row(TurnSummary, row))
    return found


def conversations(connection: Connection, thread_ids: Collection[str]) -> dict[str, ConversationSummary]:
    query = select(conversation_summaries).where(conversation_summaries.c.thread_id.in_(thread_ids))
    return {row.thread_id: _from_row(ConversationSummary, row) for row in connection.execute(query)}


def save_turns(connection: Connection, changed: Iterable[TurnSummary]) -> None:
    upsert(connection, turn_summaries, [vars(each) for each in changed])


def save_conversations(
    connection: Connection, changed: Iterable[ConversationSummary], *, keep_tags: bool = False
) -> None:
    rows = [vars(each) for each in changed]
    upsert(connection, conversation_summaries, rows, fixed=["tags"] if keep_tags else [])


def search_entry(summary: ConversationSummary, turns: Iterable[TurnSummary]) -> search_index.Entry:
    rated = {"up": summary.helpful, "down": summary.unhelpful}
    facets = {
        "outcome": summary.outcomes,
        "agent": summary.agents,
        "tool": summary.tools,
        "subject": summary.subjects,
        "resolution": [summary.resolution],
        "rating": [rating for rating, count in rated.items() if count] or ["none"],
        "invented": ["yes" if summary.invented else "no"],
        "real": [] if summary.dry_run else ["yes"],
        **summary.tags,
    }
    terms = {search_index.term(summary.workspace, kind, each) for kind in facets for each in facets[kind]}
    terms.update(*(turn.terms.split() for turn in turns))
    return search_index.Entry(
        summary.thread_id, summary.workspace, summary.started_at, summary.last_at, terms
    )


def tag(connection: Connection, thread_id: str, kind: str, values: Iterable[str]) -> None:
    """Replaces the conversation's tags of one kind. Take `lock` first."""
    summary = conversations(connection, [thread_id]).get(thread_id)
    if summary and (tagged := summary.with_tags({kind: values})) != summary:
        save_conversations(connection, [tagged])
        search_index.save(connection, [search_entry(tagged, of_thread(connection, thread_id))])


def _from_row(kind: type[S], row: Row[Any]) -> S:
    values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in row._asdict().items()}
    return kind(**values)
