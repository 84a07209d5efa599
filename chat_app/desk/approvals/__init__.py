"""Cards that wait for a person's decision."""
