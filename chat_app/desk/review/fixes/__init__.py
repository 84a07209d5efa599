"""Fixing an item of the review queue."""
