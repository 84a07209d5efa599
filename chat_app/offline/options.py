"""The specialists, tools and search that an agent can choose from, with their descriptions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from chat_app.models.protocol import ToolSchema
from chat_app.offline.document_samples import DocumentSample, sample_documents
from chat_app.offline.slots import Slot, slots_of
from chat_app.offline.words import sentences, spaced, stems, terms
from chat_app.workspace.definitions import Agent, Collaborator
from chat_app.workspace.tools.names import ask_tool
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.workspace import Workspace

SEARCH = "search_docs"
BUILT_IN = frozenset(
    ("hand_off", "read_more", "remember", "forget", "open_skill"),
) | {"list_files", "search_files", "read_file", "write_file"}
ACTIONS = frozenset(
    ("#book", "#buy", "#cancel", "#change", "#remove", "#report", "#request", "#refund", "#pay")
)


@dataclass(frozen=True, eq=False)
class Option:
    name: str
    kind: Literal["specialist", "search", "tool"]
    title: str = ""
    about: str = ""
    texts: Sequence[str] = ()
    """What a message is compared with."""
    documents: DocumentSample = field(default_factory=DocumentSample)
    slots: Sequence[Slot] = ()
    tool: Tool | None = None
    agent: Agent | None = None
    inner: Sequence["Option"] = ()
    """A specialist's tools."""

    @property
    def writes(self) -> bool:
        return bool(self.tool and self.tool.writes)

    @property
    def passages(self) -> Sequence[frozenset[str]]:
        return self.documents.passages

    @property
    def tools(self) -> Sequence["Option"]:
        return [self] if self.kind == "tool" else self.inner

    def has_write_verb(self, text: str) -> bool:
        """Whether the message has the verb of one of its writing tools."""
        # Mentioning a fault counts as reporting it.
        said = terms(text) | ({"#report"} if "#fault" in terms(text) else set())
        return any(tool.writes and tool.verbs & said for tool in self.tools)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return terms(" ".join(self.texts))

    @cached_property
    def known(self) -> frozenset[str]:
        labels = (f"{spaced(slot.name)} {slot.about}" for slot in self.slots)
        return frozenset(stems(" ".join([spaced(self.name), self.title, self.about, *labels])))

    @cached_property
    def verbs(self) -> frozenset[str]:
        """The words for what a tool does: each of its names begins with one."""
        heads = [text.split()[0][:12] for text in (spaced(self.name), self.title, self.about) if text.split()]
        meanings = ACTIONS & terms(". ".join(f"{head} a" for head in heads))
        return frozenset([*(term for head in heads for term in stems(head)[:1] if len(term) > 1), *meanings])


def options_of(workspace: Workspace, agent: Agent, offered: Sequence[ToolSchema]) -> list[Option]:
    links = {ask_tool(link.agent): link for link in agent.collaborators}
    options = []
    for schema in offered:
        if link := links.get(schema.name):
            options.append(_specialist(workspace, agent, link, schema.name))
        elif schema.name == SEARCH and agent.knowledge:
            # With tools beside them, there is no telling which examples are meant for the documents.
            texts = [] if agent.tools else [agent.description, *agent.examples]
            options.append(
                Option(
                    SEARCH,
                    "search",
                    texts=texts,
                    documents=sample_documents(workspace.folder, agent.knowledge),
                )
            )
        elif schema.name in agent.tools or schema.name not in BUILT_IN:
            options.append(_tool(schema, workspace.tools.get(schema.name)))
    return options


def _tool(schema: ToolSchema, tool: Tool | None) -> Option:
    slots = slots_of(schema.name, schema.parameters, tool.aliases if tool else {})
    title = (tool and tool.title) or ""
    about = next(iter(sentences(schema.description)), "")
    labels = " ".join(slot.label for slot in slots)
    values = " ".join(name for slot in slots for name, _ in slot.names)
    texts = [text for text in (spaced(schema.name), title, schema.description[:600], labels, values) if text]
    return Option(schema.name, "tool", title, about, texts, slots=slots, tool=tool)


def _specialist(workspace: Workspace, caller: Agent, link: Collaborator, name: str) -> Option:
    agent = workspace.agents[link.agent]
    team = [(link, agent), *_consulted_by(workspace, agent, caller)]
    tools = [workspace.tools[name] for _, member in team for name in member.tools if name in workspace.tools]
    inner = [_tool(ToolSchema(tool.name, tool.description, tool.parameters), tool) for tool in tools]
    texts = [
        text
        for its_link, member in team
        for text in (member.name, its_link.when, member.description, *its_link.keywords, *member.examples)
        if text
    ]
    texts += [" ".join(option.texts) for option in inner]
    documents = sample_documents(workspace.folder, [base for _, member in team for base in member.knowledge])
    about = link.when or agent.description
    return Option(name, "specialist", agent.name, about, texts, documents, agent=agent, inner=inner)


def _consulted_by(workspace: Workspace, agent: Agent, caller: Agent) -> Iterator[tuple[Collaborator, Agent]]:
    """The agent's own collaborators, except those that the caller can consult directly."""
    direct = {caller.id, *(link.agent for link in caller.collaborators)}
    for link in agent.collaborators:
        member = workspace.agents.get(link.agent)
        if member and not member.archived and member.id not in direct:
            yield link, member
