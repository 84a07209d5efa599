"""What an author writes: definitions, tools, loading and error messages."""
