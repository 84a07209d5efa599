"""A file that is written again keeps its earlier revisions."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("files", sa.Column("written_as", sa.Text(), nullable=True))
    op.add_column("files", sa.Column("revision", sa.Integer(), server_default="0", nullable=False))
