"""JSON Schema's date-time has a UTC offset. Without one, its reader would assume a zone of its own."""

from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any

from chat_app.workspace.tools.schemas import Schema, types_of


def with_offset(text: str, zone: tzinfo | None) -> str:
    """A time with no offset is in `zone`, or in the server's if that is None."""
    moment = datetime.fromisoformat(text)
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=zone) if zone else moment.astimezone()
    return moment.isoformat()


def with_offsets(value: Any, schema: Schema, zone: tzinfo | None) -> Any:
    """At any depth of a schema without references, wherever text can only be a date-time."""
    options = schema.get("anyOf", [schema])
    if isinstance(value, list):
        items: Schema = next((option["items"] for option in options if "items" in option), {})
        return [with_offsets(item, items, zone) for item in value]
    if isinstance(value, dict):
        parts = {key: part for option in options for key, part in option.get("properties", {}).items()}
        return {key: with_offsets(item, parts.get(key, {}), zone) for key, item in value.items()}
    formats = {option.get("format") for option in options if "string" in types_of(option)}
    if isinstance(value, str) and formats == {"date-time"}:
        with suppress(ValueError, OverflowError):  # Deep in a large schema, nothing has checked it.
            return _with_a_valid_offset(value, zone)
    return value


def _with_a_valid_offset(text: str, zone: tzinfo | None) -> str:
    """RFC 3339 cannot write an offset with seconds, such as most zones give .NET's empty date in year 1."""
    written = text if datetime.fromisoformat(text).tzinfo else with_offset(text, zone)
    return text if len(datetime.fromisoformat(written).strftime("%z")) > len("+0100") else written
