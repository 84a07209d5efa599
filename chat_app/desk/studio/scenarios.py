"""Storing and deleting the scenarios that are made in the browser. They apply at once, on every replica."""

from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.desk.workspaces.state import WorkspaceState
from chat_app.store import audit, scenarios
from chat_app.workspace.definitions import Person
from chat_app.workspace.stored_scenarios import free_name, name_from
from chat_app.workspace.workspace import Workspace


@dataclass
class StoredScenarios:
    _definitions: Definitions

    async def save(self, person: Person, workspace_id: str, title: str, text: str) -> str:
        """Returns its name. The caller has checked the text, and the person has read it."""
        store = partial(store_scenario, person=person, title=title, text=text)
        return await self._definitions.change(workspace_id, store)

    async def delete(self, person: Person, workspace_id: str, name: str) -> None:
        """For administrators, like overriding the gate: it too lets a failing draft be published."""
        access.require_role(person, workspace_id, "admin")

        def drop(connection: Connection, state: WorkspaceState) -> None:
            if name not in state.files.stored_scenarios:
                raise Refused("not_found", "scenarios.not_stored", name=name)
            scenarios.drop(connection, workspace_id, name)
            audit.record(connection, workspace_id, person.id, "delete_scenario", name)

        await self._definitions.change(workspace_id, drop)


def store_scenario(
    connection: Connection, state: WorkspaceState, person: Person, title: str, text: str
) -> str:
    """Returns its name, which is made from the title. The same text is stored once."""
    workspace_id = state.files.id
    access.require_role(person, workspace_id, "builder")
    # Read again, since one transaction may store several.
    latest = replace(state.files, stored_scenarios=scenarios.of_workspace(connection, workspace_id))
    name = _name_for(latest, title, text)
    if name not in latest.stored_scenarios:
        scenarios.add(connection, workspace_id, name, text)
        audit.record(connection, workspace_id, person.id, "save_scenario", name)
    return name


def with_scenario(workspace: Workspace, title: str, text: str) -> Workspace:
    """The workspace as it would be with this scenario stored."""
    stored = {**workspace.stored_scenarios, _name_for(workspace, title, text): text}
    return replace(workspace, stored_scenarios=stored)


def _name_for(workspace: Workspace, title: str, text: str) -> str:
    same = (name for name, stored in workspace.stored_scenarios.items() if stored == text)
    return next(same, None) or free_name(workspace, name_from(title))
