"""The specialists, tools and search that an agent can choose from, each in the workspace's own words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from chat_app.models.protocol import ToolSchema
from chat_app.offline.routing.words import closest, is_han, is_question, sentences, spaced, terms, words_of
from chat_app.workspace.definitions import Agent, Collaborator
from chat_app.workspace.tools.names import ask_tool
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.workspace import Workspace

SEARCH = "search_docs"
BUILT_IN = frozenset(
    ("hand_off", "read_more", "remember", "forget", "open_skill"),
) | {"list_files", "search_files", "read_file", "write_file"}
_LONGEST_DESCRIPTION = 600


@dataclass(frozen=True, eq=False)
class Option:
    name: str
    kind: Literal["specialist", "search", "tool"]
    schema: ToolSchema
    title: str = ""
    about: str = ""
    texts: Sequence[str] = ()
    """What a message is compared with."""
    bases: tuple[str, ...] = ()
    """The knowledge bases that it searches."""
    tool: Tool | None = None
    agent: Agent | None = None
    inner: Sequence["Option"] = ()
    """A specialist's tools, with those of the agents that it consults."""

    @property
    def parameters(self) -> dict[str, Any]:
        return self.schema.parameters

    @property
    def writes(self) -> bool:
        return bool(self.tool and self.tool.writes)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset[str]().union(*map(terms, self.texts), *(tool.vocabulary for tool in self.inner))

    def is_named_in(self, text: str) -> bool:
        """Whether the text has a tool's verb: its name, its title and its description each begin with one."""
        for verb in (
            word for name in (spaced(self.name), self.title, self.about) for word in words_of(name)[:1]
        ):
            if is_han(verb) and verb[:2] in text:
                return True
            # Spanish adds endings and pronouns to a verb. In English, "booking" is no request to book.
            forms = (
                rf"{verb[:-2]}(?:[aei]r?|es)(?:me|nos)?(?:l[oa]s?)?"
                if verb.endswith(("ar", "er", "ir"))
                else ""
            )
            if any(word == verb or re.fullmatch(forms, word) for word in words_of(text)):
                return True
        return False


def options_of(workspace: Workspace, agent: Agent, offered: Sequence[ToolSchema]) -> list[Option]:
    links = {ask_tool(link.agent): link for link in agent.collaborators}
    options = []
    for schema in offered:
        if link := links.get(schema.name):
            options.append(_specialist(workspace, agent, link, schema))
        elif schema.name == SEARCH and agent.knowledge:
            options.append(Option(SEARCH, "search", schema, bases=tuple(agent.knowledge)))
        elif schema.name in agent.tools or schema.name not in BUILT_IN:
            options.append(_tool(schema, workspace.tools.get(schema.name)))
    return [_with_texts_of(agent, option, options) for option in options]


def _with_texts_of(agent: Agent, option: Option, options: Sequence[Option]) -> Option:
    """An agent's own examples are for its documents, unless they may be for one of its tools."""
    if option.kind != "search":
        return option
    if not (of_tools := [text for other in options if other.kind == "tool" for text in other.texts]):
        return replace(option, texts=[agent.description, *agent.examples])
    return replace(
        option, texts=[one for one in agent.examples if is_question(one) and not closest(one, of_tools)]
    )


def _tool(schema: ToolSchema, tool: Tool | None) -> Option:
    title = (tool and tool.title) or ""
    about = next(iter(sentences(schema.description)), "")
    arguments = schema.parameters.get("properties", {})
    choices = [
        str(choice) for one in arguments.values() if isinstance(one, dict) for choice in one.get("enum", ())
    ]
    aliases = [
        alias for table in (tool.aliases if tool else {}).values() for one in table.values() for alias in one
    ]
    texts = [
        spaced(schema.name),
        title,
        schema.description[:_LONGEST_DESCRIPTION],
        *(tool.examples if tool else ()),
    ]
    texts += [" ".join(map(spaced, arguments)), " ".join([*choices, *aliases])[:_LONGEST_DESCRIPTION]]
    return Option(schema.name, "tool", schema, title, about, list(filter(None, texts)), tool=tool)


def _specialist(workspace: Workspace, caller: Agent, link: Collaborator, schema: ToolSchema) -> Option:
    agent = workspace.agents[link.agent]
    team = [(link, agent), *_consulted_by(workspace, agent, caller)]
    tools = [workspace.tools[name] for _, member in team for name in member.tools if name in workspace.tools]
    # A prerequisite that another specialist also offers is that one's subject.
    others = (workspace.agents.get(other.agent) for other in caller.collaborators if other is not link)
    borrowed = {name for other in others if other for name in other.tools} & {tool.after for tool in tools}
    inner = [
        _tool(ToolSchema(tool.name, tool.description, tool.parameters), tool)
        for tool in tools
        if tool.name not in borrowed
    ]
    texts = [
        text
        for its_link, member in team
        for text in (member.name, its_link.when, member.description, *its_link.keywords, *member.examples)
        if text
    ]
    bases = tuple(dict.fromkeys(base for _, member in team for base in member.knowledge))
    about = link.when or agent.description
    return Option(
        schema.name, "specialist", schema, agent.name, about, texts, bases, agent=agent, inner=inner
    )


def _consulted_by(workspace: Workspace, agent: Agent, caller: Agent) -> Iterator[tuple[Collaborator, Agent]]:
    """The agent's own collaborators, except those that the caller can consult directly."""
    direct = {caller.id, *(link.agent for link in caller.collaborators)}
    for link in agent.collaborators:
        member = workspace.agents.get(link.agent)
        if member and not member.archived and member.id not in direct:
            yield link, member
