"""The HTTP status for each reason in `Refused`."""

from chat_app.desk.errors import Reason

STATUS: dict[Reason, int] = {
    "invalid": 400,
    "unknown": 401,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "limited": 429,
    "busy": 503,
    "unavailable": 503,
}
