"""Tracing each amount in an answer to where it came from."""
