"""When an operator last claimed or answered a conversation."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("handoffs", sa.Column("attended_at", sa.Double(), nullable=True))
    # So that claims do not all lapse the moment that the server is upgraded.
    claimed = sa.text("UPDATE handoffs SET attended_at = :now WHERE state = 'claimed'")
    op.execute(claimed.bindparams(now=time.time()))
