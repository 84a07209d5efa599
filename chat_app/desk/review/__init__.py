"""The audit log, reviewers, and a person's own data."""
