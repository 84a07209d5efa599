"""A path as people type it, rewritten as OpenAPI's template."""

import re
from collections.abc import Iterable

from chat_app.workspace.openapi.operations import Parameter

_ROUTERS_PLACEHOLDER = re.compile(r"(?<=/)(?::(\w+)|<(?:\w+:)?(\w+)>)(?=[/.?]|$)")
"""Express's `/:id`, and Flask's `/<int:id>`."""
_QUERY_EXPANSION = re.compile(r"\{[?&][^{}]*\}")
"""RFC 6570's `{?page,size}`."""


def path_template(written: str, parameters: Iterable[Parameter]) -> str:
    """Without the query's placeholders that repeat one of its parameters, which would be sent twice."""
    in_query = {each.name for each in parameters if each.location == "query"}
    path = _ROUTERS_PLACEHOLDER.sub(lambda found: f"{{{found[1] or found[2]}}}", written)
    path, _, query = _QUERY_EXPANSION.sub("", path).partition("?")
    kept = [pair for pair in query.split("&") if not ("{" in pair and pair.partition("=")[0] in in_query)]
    return f"{path}?{'&'.join(kept)}" if any(kept) else path
