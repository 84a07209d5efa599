"""The names of the tools that Frontdesk itself offers to models."""

HAND_OFF = "hand_off"
READ_MORE = "read_more"
WITHDRAW = "withdraw_approval_request"
ASK_PREFIX = "ask_"
SEARCH = "search_docs"
GIVEN_BY = {
    SEARCH: "knowledge",
    HAND_OFF: "hand_off",
    "open_skill": "skills",
    **dict.fromkeys(("remember", "forget"), "memory"),
    **dict.fromkeys(("list_files", "search_files", "read_file", "write_file"), "files"),
}
"""The key in an agent's file that gives each tool. Without that key, an author's tool may have the name."""


def ask_tool(agent_id: str) -> str:
    """The name of the tool that consults an agent."""
    return ASK_PREFIX + agent_id
