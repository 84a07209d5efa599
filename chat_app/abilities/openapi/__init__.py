"""Calls the operations of the APIs that a workspace names."""
