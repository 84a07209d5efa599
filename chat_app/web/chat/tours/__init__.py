"""Guided tours in the chat."""
