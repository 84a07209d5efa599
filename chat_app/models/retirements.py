"""Models that their providers have shut down, or soon will.

Checking a workspace fetches nothing, and genai-prices keeps retired models unmarked, so they are listed here.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime

from chat_app.models.endpoints import Endpoint
from chat_app.models.prices import billed_by

_SNAPSHOT = r"(-latest|-\d{8}|-\d{4}-\d\d-\d\d)?"

# By provider: the names, the day of the shutdown (empty for one long past), and a current model to move to.
_RETIREMENTS = {
    "anthropic": [
        (r"claude-(instant|v?[12]).*|claude-3-(5-|7-)?sonnet", "", "claude-sonnet-5-5"),
        (r"claude-3-(5-)?haiku", "", "claude-haiku-4-5"),
        (r"claude-3-opus", "2026-01-05", "claude-opus-5-5"),
        (r"claude-sonnet-4(-0)?|claude-4-sonnet", "2026-06-15", "claude-sonnet-5-5"),
        (r"claude-opus-4(-0)?|claude-4-opus", "2026-06-15", "claude-opus-5-5"),
        (r"claude-opus-4-1", "2026-08-05", "claude-opus-5-5"),
        (r"claude-sonnet-4-5", "2026-11-30", "claude-sonnet-5-5"),
        (r"claude-opus-4-5", "2027-01-22", "claude-opus-5-5"),
    ],
    "openai": [
        (r"(text-|code-)?(ada|babbage|curie|davinci)(-001)?|(text|code)-davinci-00[23]", "", "gpt-6-luna"),
        (r"gpt-3\.5-turbo(-16k)?-(0301|0613|1106)", "", "gpt-6-luna"),
        (
            r"gpt-4-32k.*|gpt-4(-1106)?-vision-preview|gpt-4-(0314|0125-preview|turbo-preview)",
            "",
            "gpt-6.1-sol",
        ),
        (r"gpt-4\.5-preview|o1-(mini|preview)|codex-mini", "", "gpt-6.1-sol"),
        (r"chatgpt-4o", "2026-02-17", "gpt-6.1-sol"),
        (r"gpt-5(\.1)?-chat|gpt-5(\.[12])?-codex(-mini|-max)?", "2026-07-23", "gpt-6.1-sol"),
        (r"gpt-5\.[23]-chat", "2026-08-10", "gpt-6.1-sol"),
        (r"gpt-3\.5-turbo(-0125|-16k)?|gpt-4\.1-nano|o4-mini", "2026-10-23", "gpt-6-luna"),
        (
            r"gpt-4(-0613|-1106-preview|-turbo)?|gpt-4o-2024-05-13|o1(-pro)?|o3-mini",
            "2026-10-23",
            "gpt-6.1-sol",
        ),
        (r"gpt-5(-pro)?|o3(-pro)?", "2026-12-11", "gpt-6.1-sol"),
        (r"gpt-5-mini", "2026-12-11", "gpt-6.1-terra"),
        (r"gpt-5-nano", "2026-12-11", "gpt-6-luna"),
        (r"gpt-(4o|4\.1)(-mini)?", "2027-01-14", "gpt-6-luna"),
        (r"gpt-5\.1|gpt-5\.3-codex", "2027-04-01", "gpt-6.1-sol"),
        (r"gpt-5\.4-nano", "2027-04-01", "gpt-6-luna"),
    ],
    "google": [
        (r"gemini-1\.[05]-.*|gemini-pro-vision|gemini-2\.5-(pro|flash)-preview-\d.*", "", "gemini-3.8-flash"),
        (r"gemini-3-pro-preview", "2026-03-09", "gemini-3.1-pro-preview"),
        (r"gemini-3\.1-flash-lite-preview", "2026-05-25", "gemini-3.5-flash-lite"),
        (r"gemini-2\.0-flash(-lite)?(-001)?", "2026-06-01", "gemini-3.5-flash-lite"),
        (r"gemini-2\.5-pro", "2026-12-01", "gemini-3.8-flash"),
        (r"gemini-2\.5-flash", "2026-12-01", "gemini-3.5-flash-lite"),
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
    for names, day, replacement in _RETIREMENTS.get(provider, ()):
        if re.fullmatch(f"({names}){_SNAPSHOT}", model.removeprefix("models/")):
            return Retirement(date.fromisoformat(day) if day else None, replacement)
    return None
