"""Shared caps keep running totals, and an address's cap has an index."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "tallies",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        *(sa.Column(group, sa.BigInteger(), nullable=False) for group in ("everyone", "guests", "visitors")),
        sa.PrimaryKeyConstraint("workspace", "at", name=op.f("pk_tallies")),
        sqlite_with_rowid=False,
    )
    op.add_column("charges", sa.Column("tallied", sa.BigInteger(), nullable=False, server_default="0"))
    untallied = "CASE WHEN tallied = coalesce(nano_usd, assumed_nano_usd, 0) THEN 0 ELSE 1 END = 1"
    for name, columns, condition in (
        ("ix_charges_untallied", ["workspace", "at"], untallied),
        (
            "ix_charges_network",
            ["network", "workspace", "at", "nano_usd", "assumed_nano_usd"],
            "network IS NOT NULL",
        ),
    ):
        where = sa.text(condition)
        op.create_index(name, "charges", columns, sqlite_where=where, postgresql_where=where)
