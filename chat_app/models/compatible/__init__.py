"""Our own client for servers that speak OpenAI's Chat Completions."""
