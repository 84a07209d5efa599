"""The overview's weekly counts, and an invented month's publications."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

_COUNTS = (
    "conversations confirmed answered person unresolved unfinished no_request up down unrated"
    " real estimated simulated unpriced nano_usd"
)


def upgrade() -> None:
    op.create_table(
        "weekly_counts",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("invented", sa.Boolean(), nullable=False),
        sa.Column("week", sa.Date(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in _COUNTS.split()),
        sa.PrimaryKeyConstraint(
            "workspace", "invented", "week", "agent", "subject", name=op.f("pk_weekly_counts")
        ),
    )
    op.create_table(
        "counted_zones",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("zone", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("workspace", name=op.f("pk_counted_zones")),
    )
    op.create_table(
        "invented_publications",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("workspace", "document", name=op.f("pk_invented_publications")),
    )
    op.create_index(op.f("ix_audit_log_workspace_action_at"), "audit_log", ["workspace", "action", "at"])
