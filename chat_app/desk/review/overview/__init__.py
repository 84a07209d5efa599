"""A manager's figures, and an invented month to show them with."""
