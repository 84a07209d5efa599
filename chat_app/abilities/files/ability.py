"""The tools of an agent with `files`."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from chat_app.abilities.files.contents import suffix_of, without_formulas
from chat_app.abilities.files.folder import MOST_FILES, MOST_MEGABYTES, Folder, Listed, plain_name
from chat_app.abilities.knowledge.blocks import Unreadable, visible
from chat_app.abilities.paging import one_page, page_tokens
from chat_app.abilities.parameters import PAGE, parameters, text
from chat_app.abilities.screening import Screened, screen
from chat_app.engine.checks import Guardrail
from chat_app.engine.team import Ability
from chat_app.text.catalogue import t
from chat_app.text.folding import fold
from chat_app.workspace.context import Context
from chat_app.workspace.definitions import Agent
from chat_app.workspace.errors import ToolError
from chat_app.workspace.mistakes import suggest
from chat_app.workspace.tools import Tool

WRITABLE = (".md", ".txt", ".csv", ".json", ".html")
MOST_WRITTEN = 1_000_000
_BRIEFING = "This conversation has a folder of files, with any that the person attaches."


def files_ability(folder: Folder, agent: Agent, guardrails: Sequence[Guardrail], language: str) -> Ability:
    """`guardrails` are those that a written file must pass, since it goes to the person."""
    own = _FileTools(folder, page_tokens(agent), guardrails, language)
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
    if agent.files == "write":
        description = f"Create or replace a file ({', '.join(WRITABLE)}), which the person can download."
        schema = parameters({"name": name, "content": text("All of its text.")})
        tools.append(
            Tool(
                "write_file", description, schema, own.write_file, takes_context=True, writes=True, local=True
            )
        )
    return Ability(tools, {"instructions": _BRIEFING})


@dataclass(frozen=True)
class _FileTools:
    folder: Folder
    page_tokens: int
    guardrails: Sequence[Guardrail]
    language: str

    async def list_files(self) -> dict[str, Any]:
        return {"files": list(map(asdict, (await self.folder.listing()).values()))}

    async def search_files(self, query: str) -> dict[str, Any]:
        from chat_app.abilities.files.searching import find_lines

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
        # Without the mark, Excel misreads accents and Chinese.
        data = content.encode("utf-8-sig" if is_table and not content.isascii() else "utf-8")
        if (download := await self.folder.shelf.write(name, data, content)) is None:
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
