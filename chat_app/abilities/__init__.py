"""What an agent can be given: knowledge, guardrails, memory, skills, files and MCP."""
