"""The names that a scenario uses must exist: a misspelt one under `never_` would pass for ever."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

from chat_app.engine.forms import SHOW_FORM
from chat_app.text.normalize import fold
from chat_app.workspace.mistakes import KeyPath, Mistake, lines, suggest
from chat_app.workspace.stored_scenarios import stored_paths
from chat_app.workspace.tools.names import HAND_OFF, READ_MORE, WITHDRAW, ask_tool
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.document import YamlFile


class KnownNames:
    """What a workspace has, looked up once for all of its scenarios."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.stored = stored_paths(workspace)
        agents = workspace.agents.values()
        self.tools = [*workspace.tools_by_name, "search_docs", HAND_OFF, READ_MORE, WITHDRAW, SHOW_FORM]
        self.tools += [ask_tool(agent.id) for agent in agents]
        self.has_more_tools = any(each.memory or each.skills or each.files or each.mcp for each in agents)
        """Tool sources such as MCP servers list their tools only once they have started."""

    @cached_property
    def documents(self) -> list[str]:
        return [path for _, path in documents_of(self.workspace)]


class NameChecker:
    """Checks the names in one scenario file, and collects its mistakes."""

    def __init__(self, known: KnownNames, file: YamlFile, *, is_stored: bool = False) -> None:
        self.known = known
        self.workspace = known.workspace
        self.file = file
        self.is_stored = is_stored
        self.mistakes: list[Mistake] = []
        self.unconfirmed: list[Mistake] = []
        """Mistakes, unless a tool source turns out to have a tool named as their `subject`."""

    def add(self, path: KeyPath, problem: str, fix: str = "") -> None:
        self.mistakes.append(self.file.mistake(path, problem, fix))

    def line(self, path: KeyPath) -> int:
        node = self.file.find(path)
        return (node.key or node).line

    def among(
        self, path: KeyPath, name: str | None, choices: Collection[str], what: str, fix: str = ""
    ) -> None:
        if name is not None and name not in choices:
            self.mistakes.append(self._unknown(path, name, choices, what, fix))

    def agent(self, path: KeyPath, name: str | None) -> None:
        self.among(path, name, self.workspace.agents, "agent")

    def person(self, path: KeyPath, name: str | None) -> None:
        self.among(path, name, self.workspace.settings.people, "person", "See `people` in workspace.yaml.")

    def tool(self, path: KeyPath, name: str | None, also: Collection[str] = ()) -> None:
        choices = [*self.known.tools, *also]
        if name is not None and name not in choices:
            gone = "If it was renamed or removed in tools.py, this scenario still needs it."
            if listed := self.workspace.tools.get(name):
                gone = f'Only an agent\'s file names the API. Here, write "{listed.name}".'
            mistake = self._unknown(path, name, choices, "tool", gone)
            (self.unconfirmed if self.known.has_more_tools else self.mistakes).append(mistake)

    def document(self, path: KeyPath, name: str) -> None:
        if not any(is_document(document, name) for document in self.known.documents):
            self.among(
                path, name, self.known.documents, "document", "Give its path within its knowledge base."
            )

    def _unknown(self, path: KeyPath, name: str, choices: Collection[str], what: str, fix: str) -> Mistake:
        advice = lines(suggest(name, choices), fix)
        node, code = self.file.find(path), f"unknown_{what}" if what.isalpha() else ""
        if node.key and node.key.text == name:
            mistake = self.file.mistake_at(node.key, f'no {what} is named "{name}".', advice)
            return replace(mistake, code=code, subject=name)
        return self.file.mistake(path, f'no {what} is named "{name}".', advice, code=code, subject=name)


def documents_of(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Each one's knowledge base, and its path there."""
    for base in workspace.folders_in("knowledge"):
        for parent in filter(None, (workspace.folder / "knowledge", workspace.uploads)):
            files = (path for path in (parent / base).rglob("*") if path.is_file())
            yield from ((base, path.relative_to(parent / base).as_posix()) for path in files)


def is_document(document: str, name: str) -> bool:
    """Whether `name` is the document's path in its knowledge base, or the end of that path."""
    return f"/{fold(document)}".endswith("/" + fold(name).replace("\\", "/"))
