"""Changing an agent's file, and leaving the rest of it as its author wrote it."""
