"""Signals are polled on PostgreSQL too, and one process does the housekeeping for those like it."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.drop_table("signals")  # Its rows matter for a moment only.
    op.create_table(
        "signals",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("topic_hash", sa.Integer()),
        sa.Column("txid", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_signals")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_signals_txid"), "signals", ["txid"], sqlite_where=sa.text("txid IS NOT NULL"))
    op.add_column("processes", sa.Column("serves", sa.Text()))
