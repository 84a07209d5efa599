"""The review queue's items and their examples."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_KINDS = ("unanswered", "failed", "rated_down", "handed_off")
_LISTED_BY = ["workspace", "state", "size", "last_at", "id"]
_IN_ORDER = ["item_id", "at", "turn_id"]


def upgrade() -> None:
    op.create_table(
        "review_items",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("invented", sa.Boolean(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=True),
        sa.Column("grouped_by", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("conversations", sa.Integer(), nullable=False),
        *(sa.Column(kind, sa.Integer(), nullable=False) for kind in _KINDS),
        sa.Column("last_at", sa.Double(), nullable=False),
        sa.Column("decision", sa.Text(), nullable=True),
        sa.Column("decided_by", sa.Text(), nullable=True),
        sa.Column("decided_at", sa.Double(), nullable=True),
        sa.Column("closed_until", sa.Double(), nullable=True),
        sa.Column("fix", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_review_items")),
    )
    op.create_table(
        "review_examples",
        sa.Column("turn_id", sa.Text(), nullable=False),
        sa.Column("thread_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("rated_down", sa.Boolean(), nullable=False),
        sa.Column("commented", sa.Boolean(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=True),
        sa.Column("follows", sa.Text(), nullable=True),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("reading", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["turn_id"], ["turns.id"], name=op.f("fk_review_examples_turn_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("turn_id", name=op.f("pk_review_examples")),
    )
    op.create_table(
        "review_revisions",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("workspace", name=op.f("pk_review_revisions")),
    )
    for table, columns in (
        ("review_items", _LISTED_BY),
        ("review_items", ["workspace", "topic"]),
        ("review_examples", ["thread_id"]),
        ("review_examples", _IN_ORDER),
    ):
        op.create_index(op.f(f"ix_{table}_{'_'.join(columns)}"), table, columns)
    for table, name, condition, columns in (
        *(("review_items", kind, f"{kind} > 0", _LISTED_BY) for kind in _KINDS),
        ("review_examples", "commented", "commented", _IN_ORDER),
        ("review_examples", "handed_off", "kind = 'handed_off'", _IN_ORDER),
        ("review_examples", "compared", "model IS NOT NULL", ["item_id"]),
    ):
        where = sa.text(condition)
        op.create_index(
            op.f(f"ix_{table}_{name}"), table, columns, sqlite_where=where, postgresql_where=where
        )
