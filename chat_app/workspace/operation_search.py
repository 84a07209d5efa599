"""Finds operations by the words of their names, routes, titles and tags."""

from collections.abc import Iterable

from chat_app.text.normalize import fold
from chat_app.workspace.openapi.operations import Summary


def matching(summaries: Iterable[Summary], query: str, *, api_name: str = "") -> list[Summary]:
    """Those that hold every word. With a query, the shortest names come first, as the closest."""
    words = fold(query).split()
    found = [each for each in summaries if all(map(_text(each, api_name).__contains__, words))]
    return sorted(found, key=lambda each: len(each.name)) if words else found


def _text(summary: Summary, api_name: str) -> str:
    names = (f"{api_name}.{summary.name}", summary.operation_id)
    return fold(" ".join((*names, summary.method, summary.path, summary.title, *summary.tags)))
