"""Approvals: tool calls that wait for a person's decision, shown as cards."""
