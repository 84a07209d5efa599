"""The review queue: turns that went wrong, with like ones as one item."""
