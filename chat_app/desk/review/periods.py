"""Days as people type them."""

from datetime import date

from chat_app.desk.errors import Refused


def read_day(text: str, today: date) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Refused("invalid", "search.bad_day", value=text, example=today) from None
