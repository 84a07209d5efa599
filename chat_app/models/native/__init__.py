"""OpenAI's Responses, Anthropic and Google, through pydantic-ai's model layer."""
