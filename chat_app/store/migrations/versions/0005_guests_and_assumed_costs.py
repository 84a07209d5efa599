"""Guests' spending, what unpriced calls count for, and the calls that a cap refused."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("charges", sa.Column("assumed_nano_usd", sa.BigInteger(), nullable=True))
    for table in ("charges", "reservations"):
        op.add_column(table, sa.Column("guest", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.drop_index(op.f("ix_charges_workspace_at_nano_usd"), "charges")
    op.create_index(
        op.f("ix_charges_workspace_at_nano_usd_assumed_nano_usd_guest"),
        "charges",
        ["workspace", "at", "nano_usd", "assumed_nano_usd", "guest"],
    )
    op.create_table(
        "refusals",
        sa.Column("turn_id", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("nano_usd", sa.BigInteger(), nullable=False),
        sa.Column("guest", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["turn_id"], ["turns.id"], name=op.f("fk_refusals_turn_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("turn_id", name=op.f("pk_refusals")),
    )
