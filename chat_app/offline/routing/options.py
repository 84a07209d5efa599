"""The specialists, tools and search that an agent can choose from, each in the workspace's own words."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from chat_app.models.protocol import ToolSchema
from chat_app.offline.routing.words import (
    closest,
    is_enquiry,
    is_han,
    is_question,
    sentences,
    spaced,
    terms,
    words_of,
)
from chat_app.workspace.definitions import Agent, Collaborator
from chat_app.workspace.tools.names import ask_tool
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.workspace import Workspace

SEARCH = "search_docs"
BUILT_IN = frozenset(
    ("hand_off", "read_more", "remember", "forget", "open_skill"),
) | {"list_files", "search_files", "read_file", "write_file"}
MANY_EXAMPLES = 25
_LONGEST_TEXT = 600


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
    writes: bool = False
    tool: Tool | None = None
    agent: Agent | None = None
    inner: Sequence["Option"] = ()
    """A specialist's tools, with those of the agents that it consults."""

    @property
    def parameters(self) -> dict[str, Any]:
        return self.schema.parameters

    @property
    def runs_at_once(self) -> bool:
        """A tool that needs no argument shows no form first, and its result is then the answer."""
        return self.kind == "tool" and not self.writes and not self.parameters.get("required")

    @property
    def takes_free_text(self) -> bool:
        fields = (one for one in self.parameters.get("properties", {}).values() if isinstance(one, dict))
        return any(one.get("type") == "string" and not one.keys() & {"enum", "format"} for one in fields)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset[str]().union(*map(terms, self.texts), *(tool.vocabulary for tool in self.inner))

    def verb_in(self, text: str) -> str:
        """A tool's verb, if the text has it. Its name, its title and its description each begin with one."""
        verbs = {verb for name in (spaced(self.name), self.title, self.about) for verb in words_of(name)[:1]}
        said = (verb for word in words_of(text) for verb in sorted(verbs) if _is_form_of(verb, word))
        return next((verb[:2] if is_han(verb) else verb for verb in said), "")


def _is_form_of(verb: str, word: str) -> bool:
    """Spanish adds endings and pronouns to an order. In English, "booking" is no order to book."""
    if is_han(verb):
        return verb[:2] in word
    if verb.endswith(("ar", "er", "ir")) and word.startswith(root := verb[:-2]):
        return bool(re.fullmatch("(?:[aei]r?|es)(?:me|nos)?(?:l[oa]s?)?", word.removeprefix(root)))
    return word == verb


def options_of(
    workspace: Workspace, agent: Agent, offered: Sequence[ToolSchema], writing: Collection[str] = ()
) -> list[Option]:
    """`writing` names the tools that write, among those from outside the workspace's own code."""
    links = {ask_tool(link.agent): link for link in agent.collaborators}
    listed = workspace.tools_of(agent)
    options = []
    for schema in offered:
        if link := links.get(schema.name):
            options.append(_specialist(workspace, agent, link, schema))
        elif schema.name == SEARCH and agent.knowledge:
            options.append(Option(SEARCH, "search", schema, bases=tuple(agent.knowledge)))
        elif schema.name in listed or schema.name not in BUILT_IN:
            options.append(_tool(schema, listed.get(schema.name), schema.name in writing))
    own = _for_documents(agent, [option for option in options if option.kind == "tool"])
    return [replace(option, texts=own) if option.kind == "search" else option for option in options]


def _for_documents(agent: Agent, tools: Sequence[Option]) -> list[str]:
    """An agent's own examples are for its documents, unless they may be for one of its tools."""
    if not tools:
        return _distinct([agent.description, *agent.examples])

    def rivals(example: str) -> list[str]:
        return [text for tool in tools if not (tool.writes and is_enquiry(example)) for text in tool.texts]

    return _distinct(one for one in agent.examples if is_question(one) and not closest(one, rivals(one)))


def _tool(schema: ToolSchema, tool: Tool | None, writes: bool = False) -> Option:
    title = (tool and tool.title) or ""
    about = next(iter(sentences(schema.description)), "")
    arguments = schema.parameters.get("properties", {})
    values = [
        str(value) for one in arguments.values() if isinstance(one, dict) for value in one.get("enum", ())
    ]
    texts = [spaced(schema.name), title, schema.description, " ".join(map(spaced, arguments))]
    if tool:
        values += (alias for table in tool.aliases.values() for names in table.values() for alias in names)
    texts = _distinct([*texts, " ".join(values), *(tool.examples if tool else ())])
    writes = writes or bool(tool and tool.writes)
    return Option(schema.name, "tool", schema, title, about, texts, writes=writes, tool=tool)


def _specialist(workspace: Workspace, caller: Agent, link: Collaborator, schema: ToolSchema) -> Option:
    agent = workspace.agents[link.agent]
    team = [(link, agent), *_consulted_by(workspace, agent, caller)]
    tools = [workspace.tools[name] for _, member in team for name in member.tools if name in workspace.tools]
    # A prerequisite that another specialist also offers is that one's subject.
    others = (workspace.agents.get(other.agent) for other in caller.collaborators if other is not link)
    theirs = {name for other in others if other for name in workspace.tools_of(other)}
    borrowed = theirs & {tool.after for tool in tools}
    inner = [
        _tool(ToolSchema(tool.name, tool.description, tool.parameters), tool)
        for tool in tools
        if tool.name not in borrowed
    ]
    texts = _distinct(
        text
        for its_link, member in team
        for text in (*_labels(member), its_link.when, *its_link.keywords, *member.examples)
    )
    bases = tuple(dict.fromkeys(base for _, member in team for base in member.knowledge))
    about = link.when or agent.description
    return Option(
        schema.name, "specialist", schema, agent.name, about, texts, bases, agent=agent, inner=inner
    )


def _labels(agent: Agent) -> list[str]:
    """Beside many examples, a name of a word or two only misleads: "Home" would draw "my home town"."""
    has_many = len(agent.examples) >= MANY_EXAMPLES
    return [text for text in (agent.name, agent.description) if not has_many or len(words_of(text)) > 3]


def _consulted_by(workspace: Workspace, agent: Agent, caller: Agent) -> Iterator[tuple[Collaborator, Agent]]:
    """The agent's own collaborators, except those that the caller can consult directly."""
    direct = {caller.id, *(link.agent for link in caller.collaborators)}
    for link in agent.collaborators:
        member = workspace.agents.get(link.agent)
        if member and not member.archived and member.id not in direct:
            yield link, member


def _distinct(texts: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(text[:_LONGEST_TEXT] for text in texts if text and text.strip()))
