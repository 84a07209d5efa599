"""What the built-in tools share: their JSON Schemas, pages of long text, and the files inside a folder."""

from pathlib import Path
from typing import Any

from chat_app.abilities.knowledge.documents import DocumentFile, find_documents
from chat_app.text.tokens import estimate_tokens
from chat_app.workspace.definitions import Agent
from chat_app.workspace.tools.context import ToolError

PAGE = {"type": "integer", "minimum": 1, "default": 1}
PAGE_TOKENS = 3000


def text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


def parameters(required: dict[str, Any] | None = None, **optional: Any) -> dict[str, Any]:
    required = required or {}
    return {
        "type": "object",
        "properties": required | optional,
        "required": list(required),
        "additionalProperties": False,
    }


def page_tokens(agent: Agent) -> int:
    # The engine cuts a result at a quarter of the window.
    return max(100, min(PAGE_TOKENS, (agent.limits.context_tokens or 5 * PAGE_TOKENS) // 5))


def paginate(text: str, tokens: int) -> list[str]:
    """Joined, the pages are the text. Each ends with a line where it can."""
    pages, start = [], 0
    while start < len(text):
        page = text[start : start + 4 * tokens]
        if (size := estimate_tokens(page)) > tokens:
            page = page[: len(page) * tokens // size]
        if start + len(page) < len(text):
            cuts = (page.rfind(mark, len(page) // 2) + 1 for mark in ("\n", "。", " "))
            page = page[: next(filter(None, cuts), len(page))]
        pages.append(page)
        start += len(page)
    return pages or [""]


def one_page(text: str, number: int, tokens: int) -> dict[str, Any]:
    pages = paginate(text, tokens)
    if number > len(pages):
        raise ToolError(f"There is no page {number}: the last is {len(pages)}.", "invalid_page")
    return {"page": number, "pages": len(pages), "text": pages[number - 1]}


def files_inside(folder: Path) -> dict[str, DocumentFile]:
    """By relative path. Models choose among these names and never give a path, so none leads outside."""
    root = folder.resolve()
    return find_documents(folder, lambda link: Path(link).resolve().is_relative_to(root))
