"""Editing, trying and publishing agents, for the Studio and the command line."""
