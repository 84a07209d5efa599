"""What is derived from the summaries, such as the queue and the figures, and how it hears of changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from sqlalchemy import Connection

from chat_app.engine.turn import Turn
from chat_app.store import summaries, threads
from chat_app.store.summaries import ConversationSummary, TurnSummary
from chat_app.workspace.workspace import Workspace

Tags = Mapping[str, Mapping[str, Sequence[str]]]
"""By thread id and then by kind, the values that a conversation can be found by."""
_IDS_IN_A_QUERY = 500


@dataclass(frozen=True)
class Change:
    """One conversation, as it was summarised and as it now is."""

    before: ConversationSummary | None
    after: ConversationSummary
    turns_before: list[TurnSummary]
    turns: list[TurnSummary]
    """All of them, in order."""
    changed: dict[str, Turn]
    """By id, the turns that were just summarised, with their steps. An unreadable one is left out."""
    comments: dict[str, str]
    """By id, the comments with those turns' ratings."""


class Follower(Protocol):
    """It never hears of dry runs. A backlog comes newest first."""

    async def prepare(self, workspace: Workspace, changes: Sequence[Change]) -> Any:
        """Slow work, outside any transaction. `apply` is given the result."""

    def apply(
        self, connection: Connection, workspace: Workspace, changes: Sequence[Change], prepared: Any
    ) -> Tags | None:
        """Runs in the transaction that stores the summaries, for some or all of the changes prepared."""

    def remove(self, connection: Connection, workspace_id: str, thread_ids: Sequence[str]) -> None:
        """Runs in the transaction that deletes the conversations, while their summaries can still be read."""


class Followers(list[Follower]):
    def remove_threads(self, connection: Connection, workspace_id: str, thread_ids: Sequence[str]) -> None:
        """Deletes conversations with all derived from them. To lock them, take `summaries.lock` first."""
        for start in range(0, len(thread_ids), _IDS_IN_A_QUERY):
            some = thread_ids[start : start + _IDS_IN_A_QUERY]
            summaries.lock(connection)
            if counted := [
                id for id, each in summaries.conversations(connection, some).items() if not each.dry_run
            ]:
                for follower in self:
                    follower.remove(connection, workspace_id, counted)
            threads.remove(connection, some)
