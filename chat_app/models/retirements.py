"""Models that their providers have shut down, or soon will.

Checking a workspace fetches nothing. pydantic-ai lists Anthropic's and OpenAI's, and a few of Google's.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime

from chat_app.models.endpoints import SERVICES, Endpoint
from chat_app.models.prices import billed_by, is_direct

_LISTED_BY_LIBRARY = ("anthropic", "openai", "google")
_SNAPSHOT = r"(-latest|-\d{8}|-\d{4}-\d\d-\d\d)?"

# Those that it lacks: the names, the day of the shutdown (empty for one long past), and a model to move to.
_RETIREMENTS = {
    "google": [
        (r"gemini-1\.[05]-.*|gemini-pro-vision|gemini-2\.5-(pro|flash)-preview-\d.*", "", "gemini-3.8-flash"),
        (r"gemini-3-pro-preview", "2026-03-09", "gemini-3.1-pro-preview"),
        (r"gemini-3\.1-flash-lite-preview", "2026-05-25", "gemini-3.5-flash-lite"),
        (r"gemini-2\.0-flash(-lite)?(-001)?", "2026-06-01", "gemini-3.5-flash-lite"),
        (r"gemini-3\.1-flash-lite", "2027-05-07", "gemini-3.5-flash-lite"),
    ],
    "groq": [
        (r"(mixtral|gemma2?|llama[23])-.*|llama-3\.1-(70b|405b)-.*|llama-3\.2-.*", "", "openai/gpt-oss-120b"),
        (r"deepseek-r1-distill-.*", "", "openai/gpt-oss-120b"),
        (r"llama-3\.3-70b-versatile", "2026-08-16", "openai/gpt-oss-120b"),
    ],
    "cerebras": [
        (r"llama-4-.*|llama3\.1-70b|qwen-3-coder-480b|zai-glm-4\.6", "", "gpt-oss-120b"),
        (r"llama-3\.3-70b|qwen-3-32b", "2026-02-16", "gpt-oss-120b"),
        (r"llama3\.1-8b|qwen-3-235b-a22b-instruct-2507", "2026-05-27", "gpt-oss-120b"),
    ],
    "deepseek": [(r"deepseek-(chat|reasoner)", "2026-07-24", "deepseek-flash")],
}


@dataclass(frozen=True)
class Retirement:
    day: date | None
    """None if it is past, on a day that we do not know."""
    replacement: str = ""

    @property
    def has_happened(self) -> bool:
        return self.day is None or self.day <= datetime.now(UTC).date()


def retirement_of(endpoint: Endpoint) -> Retirement | None:
    """On the schedule of whoever serves the model: Azure and Bedrock keep some that their makers retire."""
    provider, model = billed_by(endpoint) or ("", "")
    model = model.removeprefix("models/")
    for names, day, replacement in _RETIREMENTS.get(provider, ()):
        if re.fullmatch(f"({names}){_SNAPSHOT}", model):
            return Retirement(date.fromisoformat(day) if day else None, replacement)
    # The library is slow to import, which is not worth it for a compatible server's names.
    if provider in _LISTED_BY_LIBRARY and (endpoint.provider in _LISTED_BY_LIBRARY or is_direct(endpoint)):
        return _announced(provider, model)
    return None


def _announced(provider: str, model: str) -> Retirement | None:
    # Its public way in, a model's profile, would import the provider's SDK too. The version is pinned.
    from pydantic_ai.providers import _model_deprecations as lists

    listed = {
        "anthropic": lists.ANTHROPIC_MODEL_DEPRECATIONS,
        "openai": lists.OPENAI_MODEL_DEPRECATIONS,
        "google": lists.GEMINI_API_MODEL_DEPRECATIONS,
    }[provider]
    # An alias ends with the last of its snapshots, but OpenAI dates its aliases separately.
    stem = re.escape(model.removesuffix("-latest").removesuffix("-0"))
    snapshots = [
        name for name in listed if provider == "anthropic" and re.fullmatch(rf"{stem}-\d{{8}}", name)
    ]
    if not (entry := listed.get(max(snapshots, default=model))) or not entry.retirement_date:
        return None
    replacement = entry.replacement
    for _ in listed:  # A replacement may have been retired in its turn.
        if replacement in listed:
            replacement = listed[replacement].replacement
    return Retirement(entry.retirement_date, replacement or SERVICES[provider].suggested or "")
