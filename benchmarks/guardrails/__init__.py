"""How often each guardrail is wrong, in both directions, and what it costs."""
