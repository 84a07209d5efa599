"""Studio edits to agents and documents that `frontdesk pull` has not yet written to the files."""

from dataclasses import dataclass

from sqlalchemy import Column, Connection, Double, LargeBinary, Table, Text, delete, select, update

from chat_app.store.base import metadata, upsert

agent_edits = Table(
    "agent_edits",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("definition", Text, nullable=False),
    Column("original", Text),
    Column("at", Double, nullable=False),
    Column("author", Text, nullable=False),
)
agent_deletions = Table(
    "agent_deletions",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("original", Text),
)
document_edits = Table(
    "document_edits",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("base", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("digest", Text),
    Column("original", Text),
    Column("content", LargeBinary),
)


@dataclass(frozen=True)
class AgentEdit:
    workspace: str
    agent: str
    definition: str
    original: str | None
    """What the agent's file said when the Studio first overrode it. None if it had no file."""
    at: float
    author: str


@dataclass(frozen=True)
class AgentDeletion:
    """Kept for ever, so that old records keep the agent's name, and no new agent inherits them."""

    workspace: str
    agent: str
    name: str
    original: str | None
    """What its file said, while that file is still to be deleted."""


@dataclass(frozen=True)
class DocumentEdit:
    workspace: str
    base: str
    name: str
    digest: str | None
    """The upload's digest. None if the document was removed."""
    original: str | None
    """The digest of the workspace's own file of that name, if there was one."""

    @property
    def hides_a_file(self) -> bool:
        return self.digest is None and self.original is not None


def of_agents(connection: Connection, workspace: str) -> dict[str, AgentEdit]:
    query = select(agent_edits).filter_by(workspace=workspace).order_by(agent_edits.c.agent)
    return {row.agent: AgentEdit(*row) for row in connection.execute(query)}


def save_agent(connection: Connection, edit: AgentEdit) -> None:
    upsert(connection, agent_edits, [vars(edit)])


def drop_agent(connection: Connection, workspace: str, agent: str) -> None:
    connection.execute(delete(agent_edits).filter_by(workspace=workspace, agent=agent))


def deletions(connection: Connection, workspace: str) -> dict[str, AgentDeletion]:
    query = select(agent_deletions).filter_by(workspace=workspace).order_by(agent_deletions.c.agent)
    return {row.agent: AgentDeletion(*row) for row in connection.execute(query)}


def save_deletion(connection: Connection, deletion: AgentDeletion) -> None:
    upsert(connection, agent_deletions, [vars(deletion)])


def settle_deletion(connection: Connection, workspace: str, agent: str) -> None:
    """From now on, a file with that id counts again."""
    connection.execute(
        update(agent_deletions).filter_by(workspace=workspace, agent=agent).values(original=None)
    )


def of_documents(connection: Connection, workspace: str) -> list[DocumentEdit]:
    columns = [column for column in document_edits.c if column.name != "content"]
    query = select(*columns).filter_by(workspace=workspace).order_by(*document_edits.primary_key)
    return [DocumentEdit(*row) for row in connection.execute(query)]


def content_of(connection: Connection, edit: DocumentEdit) -> bytes | None:
    content: bytes | None = connection.scalar(select(document_edits.c.content).filter_by(**vars(edit)))
    return content


def save_document(connection: Connection, edit: DocumentEdit, content: bytes | None) -> None:
    upsert(connection, document_edits, [vars(edit) | {"content": content}])


def drop_document(connection: Connection, workspace: str, base: str, name: str) -> None:
    connection.execute(delete(document_edits).filter_by(workspace=workspace, base=base, name=name))
