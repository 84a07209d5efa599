"""The seven kinds of guardrail. The engine decides what happens to what they find."""
