"""The tools of an agent with `files`."""

import asyncio
import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from chat_app.abilities.files.contents import suffix_of, without_formulas
from chat_app.abilities.files.folder import MOST_FILES, MOST_MEGABYTES, FileStore, Folder, Listed, plain_name
from chat_app.abilities.guardrails.stored_text import Screened, screen
from chat_app.abilities.helpers import PAGE, one_page, page_tokens, paginate, parameters, text
from chat_app.abilities.knowledge.blocks import Unreadable, visible
from chat_app.engine.guardrail import Guardrail
from chat_app.engine.tool_source import ToolListing, ToolScope
from chat_app.text.catalogue import t
from chat_app.text.normalize import fold
from chat_app.workspace.mistakes import suggest
from chat_app.workspace.tools.context import Context, ToolError
from chat_app.workspace.tools.tool import Tool

WRITABLE = (".md", ".txt", ".csv", ".json", ".html")
MOST_WRITTEN = 1_000_000
_MOST_MATCHES = 10
_MATCH_TOKENS = 100
_PROMPT = "This conversation has a folder of files, with any that the person attaches."


@dataclass(frozen=True)
class FileTools:
    """The tool source for `files`."""

    store: Callable[[str], FileStore]
    """Given a thread's id."""

    async def list_tools(self, scope: ToolScope) -> ToolListing:
        workspace, agent, turn = scope.workspace, scope.agent, scope.turn
        if not agent.files:
            return ToolListing()
        # A written file goes straight to the person, so it must also pass the entry agent's guardrails.
        entry = workspace.agents[turn.agent]
        guardrails = [*scope.guardrails(agent), *(scope.guardrails(entry) if entry is not agent else ())]
        folder = Folder(workspace.folder / "files", self.store(turn.thread))
        own = _FileFunctions(folder, page_tokens(agent), guardrails, turn.language)
        return ToolListing(_tools(own, writable=agent.files == "write"), _PROMPT)


def _tools(own: "_FileFunctions", *, writable: bool) -> list[Tool]:
    name = text("The file's name.")
    tools = [
        Tool("list_files", "List the files in this conversation's folder.", parameters(), own.list_files),
        Tool(
            "search_files",
            "Find the lines in the files that have some words, and their pages.",
            parameters({"query": text("The words to look for.")}),
            own.search_files,
        ),
        Tool("read_file", "Read one page of a file.", parameters({"name": name}, page=PAGE), own.read_file),
    ]
    if writable:
        description = f"Create or replace a file ({', '.join(WRITABLE)}), which the person can download."
        schema = parameters({"name": name, "content": text("All of its text.")})
        tools.append(
            Tool(
                "write_file", description, schema, own.write_file, takes_context=True, writes=True, local=True
            )
        )
    return tools


@dataclass(frozen=True)
class _FileFunctions:
    folder: Folder
    page_tokens: int
    guardrails: Sequence[Guardrail]
    language: str

    async def list_files(self) -> dict[str, Any]:
        return {"files": list(map(asdict, (await self.folder.listing()).values()))}

    async def search_files(self, query: str) -> dict[str, Any]:
        texts = {}
        for file in (await self.folder.listing()).values():
            with suppress(Unreadable):
                texts[file.name] = await self.folder.text(file)
        return {"matches": await asyncio.to_thread(find_lines, texts, query, self.page_tokens)}

    async def read_file(self, name: str, page: int = 1) -> dict[str, Any]:
        files = await self.folder.listing()
        if (file := _named(name, files)) is None:
            hint = suggest(name, files, "The files are") or "The folder is empty."
            raise ToolError(t("files.not_found", self.language, name=name), "not_found", hint)
        try:
            whole = await self.folder.text(file)
        except Unreadable as why:
            raise ToolError(why.sentence(self.language), "unreadable") from None
        return {"name": file.name, **await asyncio.to_thread(one_page, whole, page, self.page_tokens)}

    async def write_file(self, ctx: Context, name: str, content: str) -> dict[str, Any]:
        if len(content) > MOST_WRITTEN:
            raise self._error("invalid_content", "files.too_long", limit=MOST_WRITTEN)
        try:
            name = screen(name.strip().removeprefix("./"), self.guardrails, "output")
            content = await asyncio.to_thread(screen, visible(content), self.guardrails, "output")
        except Screened as refusal:
            raise ToolError(refusal.message or t("files.refused", self.language), "blocked") from None
        if name != plain_name(name) or suffix_of(name) not in WRITABLE:
            raise self._error("invalid_name", "files.bad_name", kinds=", ".join(WRITABLE))
        if (there := (await self.folder.listing()).get(name)) and there.origin == "upload":
            raise self._error("invalid_name", "files.is_upload", name=name)
        is_table = suffix_of(name) == ".csv"
        content = without_formulas(content) if is_table else content
        # Without a byte order mark, Excel misreads accents and Chinese.
        data = content.encode("utf-8-sig" if is_table and not content.isascii() else "utf-8")
        if (download := await self.folder.store.write(name, data, content)) is None:
            raise self._error("folder_full", "files.full", count=MOST_FILES, limit=MOST_MEGABYTES)
        ctx.shown.append({"file": download})
        return {"name": name, "bytes": len(data)}

    def _error(self, code: str, key: str, **values: object) -> ToolError:
        return ToolError(t(key, self.language, **values), code)


def _named(name: str, files: dict[str, Listed]) -> Listed | None:
    """Models get case and accents wrong, and drop folders."""
    wanted = fold(name.strip().replace("\\", "/").removeprefix("./"))
    alike = [file for each, file in files.items() if wanted in (fold(each), fold(each.rpartition("/")[2]))]
    return files.get(name) or (alike[0] if len(alike) == 1 else None)


def find_lines(texts: Mapping[str, str], query: str, page_tokens: int) -> list[dict[str, Any]]:
    """The best first: those with the query as it was typed, then those with most of its words."""
    from chat_app.abilities.knowledge import search_terms  # These load the search engine.
    from chat_app.abilities.knowledge.relevance import relevance

    words = search_terms.question_words(query, search_terms.UNKNOWN, occurs=lambda term: False)
    exact = fold(query.strip())

    def matches() -> Iterator[tuple[float, dict[str, Any]]]:
        for name, content in texts.items():
            for number, page in enumerate(paginate(content, page_tokens), 1):
                for line in (part for whole in page.split("\n") for part in paginate(whole, _MATCH_TOKENS)):
                    terms = set(search_terms.terms(search_terms.words_of(line), search_terms.UNKNOWN))
                    score = relevance(words, terms, set(), 1) + 10 * bool(exact and exact in fold(line))
                    if score >= 1:
                        yield score, {"name": name, "page": number, "text": line.strip()}

    return [match for _, match in heapq.nlargest(_MOST_MATCHES, matches(), key=lambda pair: pair[0])]
