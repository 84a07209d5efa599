"""What a message is for: a specialist, a tool, the documents, or a general intent."""
