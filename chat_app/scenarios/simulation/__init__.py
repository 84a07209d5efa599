"""Simulated customers: a model plays the person in a scenario that gives a goal in place of lines."""
