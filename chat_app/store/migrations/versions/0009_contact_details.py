"""The contact details that a customer leaves with a hand-off."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("handoffs", sa.Column("contact", sa.Text(), nullable=True))
