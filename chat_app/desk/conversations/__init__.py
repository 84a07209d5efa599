"""Sending messages, running their turns, and reading what is stored."""
