"""Deleting an agent. Its conversations, usage and versions stay, and its id is never given out again."""

from dataclasses import dataclass

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.desk.studio.documents import readers_of
from chat_app.desk.studio.drafts import draft_of, store_draft
from chat_app.desk.studio.links import published_callers, with_link
from chat_app.desk.studio.names import check_name
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.desk.workspaces.state import WorkspaceState, encode_agent
from chat_app.store import audit, edits, versions
from chat_app.store.edits import AgentDeletion, DocumentEdit
from chat_app.workspace.changes import content
from chat_app.workspace.definitions import Person


@dataclass
class Deletions:
    _definitions: Definitions

    async def delete(self, person: Person, workspace_id: str, agent_id: str, *, with_uploads: bool) -> None:
        """It is taken out of every draft too. Its file is only hidden, until `frontdesk pull` deletes it."""
        access.require_role(person, workspace_id, "builder")

        def store(connection: Connection, latest: WorkspaceState) -> None:
            agent = draft_of(latest, agent_id)
            check_deletable(latest, agent_id)
            for other in latest.written.values():
                if other.id != agent_id:
                    store_draft(connection, latest, person, with_link(latest, other, agent_id, False))
            for upload in own_uploads(latest, agent_id) if with_uploads else ():
                edits.drop_document(connection, workspace_id, upload.base, upload.name)
                if upload.digest:
                    name = f"{upload.base}/{upload.name}"
                    audit.record(connection, workspace_id, person.id, "remove_document", name)
            in_file = latest.files.agents.get(agent_id)
            original = encode_agent(in_file) if in_file else None
            edits.save_deletion(connection, AgentDeletion(workspace_id, agent_id, agent.name, original))
            edits.drop_agent(connection, workspace_id, agent_id)
            versions.withdraw(connection, workspace_id, agent_id)
            audit.record(
                connection, workspace_id, person.id, "delete_agent", agent_id, definition=content(agent)
            )

        await self._definitions.change(workspace_id, store)

    async def restore_file(self, person: Person, workspace_id: str, agent_id: str) -> None:
        """The agent comes back as its file has it, unpublished."""
        access.require_role(person, workspace_id, "builder")

        def store(connection: Connection, latest: WorkspaceState) -> None:
            if agent_id not in latest.hidden_files:
                raise Refused("not_found", "studio.no_agent", agent=agent_id)
            check_name(latest, latest.files.agents[agent_id])
            edits.settle_deletion(connection, workspace_id, agent_id)
            audit.record(connection, workspace_id, person.id, "restore_agent", agent_id)

        await self._definitions.change(workspace_id, store)


def check_deletable(state: WorkspaceState, agent_id: str) -> None:
    """A published version changes only through the gate, so it must stop consulting the agent first."""
    name = draft_of(state, agent_id).name
    if agent_id == state.files.settings.entry:
        raise Refused("conflict", "studio.delete_entry", agent=name)
    if callers := published_callers(state, agent_id):
        users = ", ".join(caller.name for caller in callers)
        raise Refused("conflict", "studio.delete_consulted", agent=name, users=users)


def own_uploads(state: WorkspaceState, agent_id: str) -> list[DocumentEdit]:
    """What the Studio holds of the bases that no other agent reads."""
    bases = {edit.base for edit in state.documents}
    own = {base for base in bases if [reader.id for reader in readers_of(state, base)] == [agent_id]}
    return [edit for edit in state.documents if edit.base in own and not edit.hides_a_file]
