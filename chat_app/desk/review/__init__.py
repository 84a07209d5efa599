"""Learning from conversations; the audit log; and a person's own data."""
