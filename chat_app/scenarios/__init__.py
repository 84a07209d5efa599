"""Scripted conversations: the runner, reports, tours and the pytest plugin."""
