"""Notes about a person that outlast a conversation."""
