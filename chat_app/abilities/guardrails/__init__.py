"""The kinds of guardrail, and what they share. The engine acts on what they find."""
