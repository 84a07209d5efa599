"""Documents read into passages, indexed, and searched."""
