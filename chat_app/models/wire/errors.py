"""What a provider's error means: whose fault it is, and whether to try again."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from chat_app.models.protocol import ErrorCode, ModelError
from chat_app.models.wire.events import count_at, object_at, text_at

# Providers share no codes for these, so their words are matched.
_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance|credits)|enforced_spend_limit_reached|credit balance is too low"
    r"|billing_(hard_limit|not_active|error)|specified (workspace )?api usage limits"
)
_OVERFLOW = re.compile(
    r"context[_ ](length|window|size|limit)|prompt is too long|maximum prompt length|input is too long"
    r"|exceeds the maximum number of tokens|maximum model length|reduce the length of the messages"
    r"|request_too_large|too many (input )?tokens(?! per)|`inputs` tokens \+"
)
_BAD_KEY = re.compile(r"api[_ ]key[_ ](invalid|not valid|expired)|(invalid|incorrect)[_ ]api[_ ]key")
_UNKNOWN_MODEL = re.compile(r"model_not_found|(invalid|unknown|not a valid)[_ ]model|model not exist")
_FILTERED = ("content_filter", "refusal", "safety", "recitation", "blocklist", "prohibited_content", "spii")
_ABANDONED = ("error", "abort", "insufficient_system_resource", "malformed_function_call")
# An error inside a stream has no status of its own.
_STATUS_BY_WORD = {
    "rate_limit": 429,
    "authentication_error": 401,
    "invalid_request": 400,
    "invalid_prompt": 400,
}


def refusal(status: int, headers: Mapping[str, str], body: bytes) -> ModelError:
    """A response whose status is not 200."""
    said: Any = body.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        said = json.loads(said)
    fault = _fault(status, said, f"HTTP {status}: ")
    if (advice := headers.get("x-should-retry")) and fault.code not in ("no_credit", "context_overflow"):
        fault.retryable = advice == "true"
    fault.retry_after = _retry_after(headers)
    return fault


def stream_error(error: Any) -> ModelError:
    """An error inside a response whose status is 200."""
    fields = error if isinstance(error, dict) else {}
    status = count_at(fields, "status_code") or count_at(fields, "code")
    if not 400 <= status < 600:
        kind = f"{fields.get('type')} {fields.get('code')}"
        status = next((status for word, status in _STATUS_BY_WORD.items() if word in kind), 500)
    return _fault(status, error, "")


def unfinished(finish: str) -> ModelError | None:
    """The error in a reply's reason for ending, if it is one."""
    if finish.lower() in _FILTERED:
        return ModelError("bad_request", f"The provider's content filter stopped the reply: {finish}.")
    if finish.lower() in _ABANDONED:
        return ModelError("provider_error", f"The provider gave up on the reply: {finish}.", retryable=True)
    return None


def _fault(status: int, said: Any, prefix: str) -> ModelError:
    code = _code(status, str(said).lower())
    retryable = code == "rate_limited" or (code == "provider_error" and status >= 400)
    return ModelError(code, prefix + (_message(said) or "no explanation given"), retryable=retryable)


def _code(status: int, words: str) -> ErrorCode:
    if status == 402 or _NO_CREDIT.search(words):
        return "no_credit"
    if status == 413 or _OVERFLOW.search(words):
        return "context_overflow"
    if status == 429:
        return "rate_limited"
    if status in (401, 403) or _BAD_KEY.search(words):
        return "bad_key"
    if status == 404 or _UNKNOWN_MODEL.search(words):
        return "unknown_model"
    return "bad_request" if 400 <= status < 500 and status not in (408, 409) else "provider_error"


def _message(said: Any) -> str:
    if isinstance(said, list):
        return "; ".join(map(_message, said[:5]))
    if not isinstance(said, dict):
        return " ".join(str(said).split())
    inner = next((said[key] for key in ("error", "message", "detail", "msg") if said.get(key)), None)
    if isinstance(inner, str):
        inner = text_at(said, "message") or inner
    message = _message(inner) if inner else str(said)
    if isinstance(field := said.get("loc"), list):  # FastAPI names the field that it refused.
        message = f"{'.'.join(map(str, field))}: {message}"
    upstream = text_at(object_at(said, "metadata"), "raw")  # OpenRouter keeps the real cause here.
    return f"{message}: {upstream}" if upstream else message


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,9}(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) / per_second
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None
