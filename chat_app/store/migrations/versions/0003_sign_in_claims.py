"""The domain and tenant that a provider claims, and who made each open invitation."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("accounts", sa.Column("claimed_domain", sa.Text(), nullable=True))
    op.add_column("accounts", sa.Column("claimed_tenant", sa.Text(), nullable=True))
    op.execute(
        """DELETE FROM account_tokens
        WHERE kind = 'invitation' AND account NOT IN (SELECT account FROM memberships)"""
    )
    op.execute(
        """UPDATE account_tokens SET label = COALESCE((
            SELECT NULLIF(actor, '(terminal)') FROM audit_log
            WHERE subject = account_tokens.account AND action IN ('account_made', 'invited')
            ORDER BY at DESC LIMIT 1
        ), '') WHERE kind = 'invitation'"""
    )
