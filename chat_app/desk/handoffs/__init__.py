"""Conversations that are passed to an operator."""
