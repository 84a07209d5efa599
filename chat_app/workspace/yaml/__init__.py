"""YAML with line numbers: reading, validating, and writing back with comments."""
