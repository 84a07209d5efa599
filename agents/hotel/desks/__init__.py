"""The tools of each desk, and what they share."""
