"""Which definitions of a workspace's agents are in force."""

from __future__ import annotations

from typing import TYPE_CHECKING

from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk


async def in_force(desk: Desk, workspace_id: str, *, draft: bool = False) -> Workspace:
    """Asked at the start of each turn. Return the same object while nothing changes: it keys caches."""
    return desk.workspace(workspace_id)
