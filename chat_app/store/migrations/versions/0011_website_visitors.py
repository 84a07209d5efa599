"""Spending by signed-in visitors and by network address, and the guests who have signed in."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    for table in ("charges", "reservations", "refusals"):
        op.add_column(table, sa.Column("visitor", sa.Boolean(), server_default=sa.false(), nullable=False))
        op.add_column(table, sa.Column("network", sa.Text(), nullable=True))
    op.drop_index(op.f("ix_charges_workspace_at_nano_usd_assumed_nano_usd_guest"), "charges")
    op.create_index(
        "ix_charges_for_caps",
        "charges",
        ["workspace", "at", "nano_usd", "assumed_nano_usd", "guest", "visitor", "network"],
    )
    op.create_table(
        "network_keys",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("until", sa.Double(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("workspace", "until", name=op.f("pk_network_keys")),
    )
    op.create_table(
        "guest_merges",
        sa.Column("guest", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("guest_since", sa.Double(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("guest", name=op.f("pk_guest_merges")),
    )
