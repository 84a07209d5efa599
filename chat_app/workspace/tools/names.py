"""The names of the tools that the engine itself offers to models."""

HAND_OFF = "hand_off"
READ_MORE = "read_more"
ASK_PREFIX = "ask_"


def ask_tool(agent_id: str) -> str:
    """The name of the tool that consults an agent."""
    return ASK_PREFIX + agent_id
