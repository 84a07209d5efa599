"""Turns a provider's error into a ModelError: its code, and whether to retry."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from chat_app.models.protocol import ErrorCode, ModelError
from chat_app.models.wire.events import count_at, object_at, text_at

# Providers share no codes for these, so the message is matched.
_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance|credits)|enforced_spend_limit_reached|credit balance is too low"
    r"|billing_(hard_limit|not_active|error)|specified (workspace )?api usage limits"
)
_OVERFLOW = re.compile(
    r"context[_ ](length|window|size|limit)|prompt is too long|maximum prompt length|input is too long"
    r"|exceeds the maximum number of tokens|maximum model length|reduce the length of the messages"
    r"|request_too_large|too many (input )?tokens(?! per|, please wait)|`inputs` tokens \+"
    r"|max_model_len|tokens\) is too long|longer than the (maximum|model)|maximum (allowed|input) length"
    r"|max_(completion_)?tokens must be at least 1, got [-0]"  # vLLM subtracts the prompt from the window.
)
_TOKEN_RATE = re.compile(r"tokens per (min|hour|day)|rate_limit_exceeded")
_ASKED_FOR = re.compile(r"limit:? (\d{1,9}), requested:? ~?(\d{1,9})")
_DAILY_QUOTA = re.compile(r"quota(id|_limit)\W+[\w-]{0,99}perday")
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?(ms|h|m|s)")
_WAIT = re.compile(
    rf"(?:retry_?delay\W+|(?:retry|try again) (?:in|after) )((?:{_DURATION.pattern})+)(?:\b|econd|inute)"
)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_BAD_KEY = re.compile(r"api[_ ]key[_ ](invalid|not valid|expired)|(invalid|incorrect)[_ ]api[_ ]key")
_UNKNOWN_MODEL = re.compile(r"model_not_found|(invalid|unknown|not a valid)[_ ]model|model not exist")
_FILTERED = re.compile(
    r"content_filter|refusal|safety|recitation|blocklist|prohibited|spii|language|escalation|model_armor|pup_"
)
_ABANDONED = re.compile(
    r"error|abort|insufficient_system_resource|malformed|unexpected_tool_call|too_many_tool_calls"
    r"|missing_thought_signature|schema_enforcement_failed|^other$"
)
# An error inside a stream has no status of its own.
_STATUS_BY_WORD = {
    "rate_limit": 429,
    "authentication_error": 401,
    "invalid_request": 400,
    "invalid_prompt": 400,
}


def http_error(status: int, headers: Mapping[str, str], body: bytes) -> ModelError:
    """A response whose status is not 200."""
    payload: Any = body.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        payload = json.loads(payload)
    error = _classify(status, payload, f"HTTP {status}: ")
    if (should_retry := headers.get("x-should-retry")) and error.code not in (
        "no_credit",
        "context_overflow",
    ):
        error.retryable = should_retry == "true"
    if (seconds := retry_after(headers)) is not None:
        error.retry_after = seconds
    return error


def stream_error(error: Any) -> ModelError:
    """An error inside a response whose status is 200."""
    fields = error if isinstance(error, dict) else {}
    status = count_at(fields, "status_code") or count_at(fields, "code")
    if not 400 <= status < 600:
        kind = f"{fields.get('type')} {fields.get('code')}"
        status = next((status for word, status in _STATUS_BY_WORD.items() if word in kind), 500)
    return _classify(status, error, "")


def finish_error(finish: str) -> ModelError | None:
    """The error for a finish reason that means failure, else None."""
    if _FILTERED.search(finish.lower()):
        return filtered(finish)
    return abandoned(finish) if _ABANDONED.search(finish.lower()) else None


def filtered(reason: str) -> ModelError:
    return ModelError("bad_request", f"The provider's content filter stopped the reply: {reason}.")


def abandoned(reason: str) -> ModelError:
    return ModelError("provider_error", f"The provider gave up on the reply: {reason}.", retryable=True)


def cut_stream() -> ModelError:
    return ModelError("cut_stream", "The stream ended before the reply did.", retryable=True)


def _classify(status: int, payload: Any, prefix: str) -> ModelError:
    text = str(payload).lower()
    code = _code(status, text)
    error = ModelError(code, prefix + (_message(payload) or "no explanation given"))
    error.retryable = code == "provider_error" and status >= 400
    # Gemini gives the wait in its body twice, and rounds `retryDelay` down.
    waits = [_seconds(wait[1]) for wait in _WAIT.finditer(text)]
    error.retry_after = max(waits, default=None)
    if code == "rate_limited":
        error.retryable = not _DAILY_QUOTA.search(text)  # Gemini names a wait of seconds for these too.
        if sizes := _ASKED_FOR.search(text):
            error.excess_tokens = max(0, int(sizes[2]) - int(sizes[1]))
    return error


def _seconds(duration: str) -> float:
    return sum(float(number) * _SECONDS[unit] for number, unit in _DURATION.findall(duration))


def _code(status: int, text: str) -> ErrorCode:
    if status == 402 or _NO_CREDIT.search(text):
        return "no_credit"
    if status == 413 and _TOKEN_RATE.search(text):  # Groq
        return "rate_limited"
    if status == 413 or _OVERFLOW.search(text):
        return "context_overflow"
    if status == 429:
        return "rate_limited"
    if status in (401, 403) or _BAD_KEY.search(text):
        return "bad_key"
    if status == 404 or _UNKNOWN_MODEL.search(text):
        return "unknown_model"
    return "bad_request" if 400 <= status < 500 and status not in (408, 409) else "provider_error"


def _message(payload: Any) -> str:
    if isinstance(payload, list):
        return "; ".join(map(_message, payload[:5]))
    if not isinstance(payload, dict):
        return " ".join(str(payload).split())
    inner = next((payload[key] for key in ("error", "message", "detail", "msg") if payload.get(key)), None)
    if isinstance(inner, str):
        inner = text_at(payload, "message") or inner
    message = _message(inner) if inner else str(payload)
    if isinstance(field := payload.get("loc"), list):  # FastAPI names the field that it refused.
        message = f"{'.'.join(map(str, field))}: {message}"
    upstream = text_at(object_at(payload, "metadata"), "raw")  # OpenRouter keeps the real cause here.
    return f"{message}: {upstream}" if upstream else message


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,9}(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) / per_second
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None
