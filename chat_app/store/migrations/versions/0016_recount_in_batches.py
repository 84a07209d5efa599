"""How far the overview's weeks have been counted again after a change of time zone."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("counted_zones", sa.Column("counted_through", sa.Text()))
