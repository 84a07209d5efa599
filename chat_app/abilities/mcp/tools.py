"""Converts an MCP server's tool to a `Tool`, and its results to JSON."""

import json
from contextlib import suppress
from functools import lru_cache
from typing import Any, cast

from jsonschema import Draft202012Validator, SchemaError, validators
from mcp import McpError, types
from pydantic_core import to_jsonable_python

from chat_app.abilities.mcp.connection import Connection
from chat_app.abilities.mcp.errors import Kind, ServerError, without_secrets
from chat_app.engine.recorder import Recorder
from chat_app.engine.redaction import map_text
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import McpServer, McpUse
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.schemas import portable
from chat_app.workspace.tools.tool import Tool

_MOST_DESCRIPTION = 4000
_FIELDS_USED = {"name", "title", "description", "inputSchema", "annotations"}


async def offered_tools(connection: Connection, server: str, recorder: Recorder | None) -> list[types.Tool]:
    """Raises ServerError. A replay takes them from its recording, and starts no server."""
    if recorder is None:
        return await connection.tools()
    if (recorded := recorder.recall_server(server)) is not None:
        if isinstance(recorded, str):
            raise ServerError(cast(Kind, recorded))
        return [types.Tool.model_validate(tool) for tool in recorded]
    try:
        tools = await connection.tools()
    except ServerError as error:
        recorder.keep_server(server, error.kind)
        raise
    recorder.keep_server(server, [tool.model_dump(include=_FIELDS_USED, exclude_none=True) for tool in tools])
    return tools


def as_tool(
    name: str, offered: types.Tool, connection: Connection, use: McpUse, server: McpServer, language: str
) -> Tool | None:
    """None if its input schema is invalid."""
    if (schema := _valid_schema(json.dumps(offered.inputSchema))) is None:
        return None
    # A server's own claim that a tool only reads is not taken on trust.
    writes = not (use.no_approval is True or offered.name in (use.no_approval or ()))

    async def call(**arguments: Any) -> Any:
        session = None
        try:
            session = await connection.ready()
            result = await connection.call(session, offered.name, to_jsonable_python(arguments))
        except McpError as error:
            raise ToolError(without_secrets(error.error.message, server)) from None
        except ServerError as failure:
            problem = t("abilities.mcp_failed", language, name=use.server, cause=failure.cause(language))
            if session and writes:
                unknown = f"{problem} {t('turn.outcome_unknown', language)}"
                raise ToolError(unknown, "outcome_unknown", "Do not try it again.") from None
            raise ToolError(problem, "server_failed") from None
        if result.isError:
            raise ToolError(without_secrets(_text(result), server) or t("turn.tool_failed", language))
        return map_text(_value(result), lambda _, text: without_secrets(text, server))

    return Tool(
        name,
        (offered.description or offered.name)[:_MOST_DESCRIPTION],
        schema,
        call,
        title=offered.title or (offered.annotations.title if offered.annotations else None),
        writes=writes,
        needs_approval=writes,
        timeout=server.timeout,
    )


@lru_cache(maxsize=1024)
def _valid_schema(schema_text: str) -> dict[str, Any] | None:
    schema = {"type": "object"} | json.loads(schema_text)
    try:
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
        return portable(schema) if schema["type"] == "object" else None
    except (SchemaError, LookupError, TypeError, ValueError, RecursionError):
        return None


def _value(result: types.CallToolResult) -> Any:
    if (structured := result.structuredContent) is not None:
        # The SDKs wrap a result that is not an object.
        return structured["result"] if list(structured) == ["result"] else structured
    text = _text(result)
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _text(result: types.CallToolResult) -> str:
    return "\n".join(map(_part_text, result.content))


def _part_text(part: types.ContentBlock) -> str:
    if isinstance(part, types.TextContent):
        return part.text
    if isinstance(part, types.ResourceLink):
        return f"{part.name}: {part.uri}"
    if isinstance(part, types.EmbeddedResource) and isinstance(part.resource, types.TextResourceContents):
        return part.resource.text
    return f"(Left out: one {part.type}, since only text is passed on.)"
