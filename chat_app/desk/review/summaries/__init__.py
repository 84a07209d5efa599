"""A summary of each turn and conversation, kept current in the background."""
