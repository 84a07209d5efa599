"""Summaries of turns and conversations, and their search index. Every stored turn starts out stale."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_LISTS = ("agents", "tools", "documents", "subjects", "cost_bases")
_ADD = "INSERT INTO search_terms (rowid, terms) VALUES (new.key, new.terms);"
_REMOVE = "INSERT INTO search_terms (search_terms, rowid, terms) VALUES ('delete', old.key, old.terms);"
_FULL_TEXT_INDEX = {
    "sqlite": [
        "CREATE VIRTUAL TABLE search_terms USING fts5"
        "(terms, content=search_entries, content_rowid=key, tokenize=ascii, detail=none, columnsize=0)",
        f"CREATE TRIGGER search_terms_add AFTER INSERT ON search_entries BEGIN {_ADD} END",
        f"CREATE TRIGGER search_terms_remove AFTER DELETE ON search_entries BEGIN {_REMOVE} END",
    ],
    # Every search reads the whole list of pending entries, so it is kept short.
    "postgresql": [
        "CREATE INDEX search_terms ON search_entries USING gin (string_to_array(terms, ' ')) "
        "WITH (gin_pending_list_limit = 256)"
    ],
}


def upgrade() -> None:
    op.add_column("turns", sa.Column("rated_at", sa.Double(), nullable=True))
    op.add_column("turns", sa.Column("stale", sa.BigInteger(), server_default="0", nullable=True))
    is_stale = sa.text("stale IS NOT NULL")
    op.create_index(
        "ix_turns_stale", "turns", ["workspace", "stale"], sqlite_where=is_stale, postgresql_where=is_stale
    )
    op.create_table(
        "turn_summaries",
        *_required(sa.Text(), "turn_id", "thread_id", "workspace", "author", "evidence"),
        *(sa.Column(name, sa.Text()) for name in ("person", "outcome", "cause", "step_id", "step_agent")),
        *_required(sa.Integer(), "number"),
        *_required(sa.Double(), "at", "seconds"),
        sa.Column("rating", sa.Integer()),
        sa.Column("rated_at", sa.Double()),
        *_required(sa.Boolean(), "commented"),
        *_required(sa.BigInteger(), "nano_usd"),
        *_required(sa.JSON(), *_LISTS),
        *_required(sa.Text(), "terms"),
        _belongs_to("turn_summaries", "turn_id", "turns.id"),
        sa.PrimaryKeyConstraint("turn_id", name=op.f("pk_turn_summaries")),
    )
    op.create_index(op.f("ix_turn_summaries_thread_id"), "turn_summaries", ["thread_id"])
    op.create_table(
        "conversation_summaries",
        *_required(sa.Text(), "thread_id", "workspace", "person", "person_name", "resolution"),
        sa.Column("last_outcome", sa.Text()),
        *_required(sa.Boolean(), "dry_run", "handed_off"),
        *_required(sa.Double(), "started_at", "last_at"),
        *_required(sa.Integer(), "messages", "helpful", "unhelpful"),
        *_required(sa.BigInteger(), "nano_usd"),
        *_required(sa.JSON(), *_LISTS, "outcomes", "tags"),
        _belongs_to("conversation_summaries", "thread_id", "threads.id"),
        sa.PrimaryKeyConstraint("thread_id", name=op.f("pk_conversation_summaries")),
    )
    op.create_table(
        "search_entries",
        sa.Column(
            "key", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), autoincrement=False, nullable=False
        ),
        *_required(sa.Text(), "thread_id", "workspace"),
        *_required(sa.Double(), "started_at"),
        *_required(sa.Text(), "terms"),
        _belongs_to("search_entries", "thread_id", "threads.id"),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_search_entries")),
        sa.UniqueConstraint("thread_id", name=op.f("uq_search_entries_thread_id")),
    )
    op.create_index(op.f("ix_search_entries_workspace_key"), "search_entries", ["workspace", "key"])
    for statement in _FULL_TEXT_INDEX[op.get_bind().dialect.name]:
        op.execute(statement)


def _required(kind: sa.types.TypeEngine[Any], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _belongs_to(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [parent], name=op.f(f"fk_{table}_{column}"), ondelete="CASCADE")
