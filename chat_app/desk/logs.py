"""Structured logs: one JSON object a line, each with the id of the turn that it came from."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime

from chat_app.desk.errors import Refused

CURRENT_TURN: ContextVar[str | None] = ContextVar("turn", default=None)

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "turn": CURRENT_TURN.get(),
        }
        line |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def configure(style: str | None) -> None:
    """Without a style, Python's default stands: warnings and errors as plain text."""
    if not style:
        return
    if style != "json":
        raise Refused("invalid", "desk.bad_log_style", style=style)
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.getLogger().addHandler(handler)
    logging.getLogger("chat_app").setLevel(logging.INFO)
