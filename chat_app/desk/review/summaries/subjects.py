"""What a turn was about, read from its steps: the documents that it cited and the tools that it called."""

from chat_app.engine.steps import ToolStep, find_steps
from chat_app.engine.turn import Turn
from chat_app.workspace.tools.names import HAND_OFF, READ_MORE, SEARCH, WITHDRAW

DOCUMENT, TOOL = "document:", "tool:"
# These serve any request, so they say nothing of its subject or of whether it was met.
_PLUMBING = (SEARCH, HAND_OFF, READ_MORE, WITHDRAW, "show_form", "open_skill", "remember", "forget")
_LONGEST = 300


def subjects_of(turn: Turn) -> set[str]:
    """Such as `document:pool.md` and `tool:book_table`. None holds a customer's words."""
    tools = {call.name for call in tool_calls(turn) if not _is_made_up(call)}
    tools |= {shown["form"]["tool"] for shown in turn.shown if "form" in shown}
    subjects = {DOCUMENT + source.document for source in turn.sources} | {TOOL + name for name in tools}
    return {subject[:_LONGEST] for subject in subjects}


def tool_calls(turn: Turn) -> list[ToolStep]:
    """Those that do something for the customer."""
    return [call for call in find_steps(turn.steps, ToolStep) if call.name not in _PLUMBING]


def _is_made_up(call: ToolStep) -> bool:
    return bool(call.error and call.error.code == "unknown_tool")
