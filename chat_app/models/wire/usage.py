"""Each protocol's token counts as a Usage: input includes the cache, and output includes reasoning."""

from decimal import Decimal

from chat_app.models.money import Usage
from chat_app.models.wire.events import Event, count_at, object_at, objects_at


def openai_usage(usage: Event) -> Usage | None:
    """Chat Completions says `prompt` and `completion` where Responses says `input` and `output`."""
    input_tokens = count_at(usage, "prompt_tokens") or count_at(usage, "input_tokens")
    output_tokens = count_at(usage, "completion_tokens") or count_at(usage, "output_tokens")
    cost = _reported_cost(usage)
    if not (input_tokens or output_tokens or cost):
        return None  # Zeros are how some servers say that they did not count.
    details = object_at(usage, "prompt_tokens_details") or object_at(usage, "input_tokens_details")
    cached = (
        count_at(details, "cached_tokens")
        or count_at(usage, "prompt_cache_hit_tokens")
        or count_at(usage, "cached_tokens")
    )
    # xAI and Gemini count reasoning in the total alone; Vercel's gateway, only among the details.
    unlisted = max(0, count_at(usage, "total_tokens") - input_tokens - output_tokens)
    output_tokens += unlisted
    written = object_at(usage, "completion_tokens_details") or object_at(usage, "output_tokens_details")
    reasoning = count_at(written, "reasoning_tokens")
    return Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens + reasoning if reasoning > output_tokens else output_tokens,
        cached_tokens=min(cached, input_tokens),
        cache_write_tokens=count_at(details, "cache_write_tokens")
        or count_at(usage, "cache_creation_input_tokens"),
        reported_usd=cost,
        reasoning_tokens=reasoning or unlisted,
    )


def _reported_cost(usage: Event) -> Decimal | None:
    if (ticks := _amount(usage, "cost_in_usd_ticks")) is not None:
        return ticks / 10**10
    cost = _amount(usage, "cost")
    if cost is not None and usage.get("is_byok"):
        # With one's own key, `cost` is only the router's fee, and the provider bills the rest.
        upstream = _amount(object_at(usage, "cost_details"), "upstream_inference_cost")
        return None if upstream is None else cost + upstream
    return cost


def _amount(parent: Event, key: str) -> Decimal | None:
    value = parent.get(key)
    is_amount = isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 10**15
    return Decimal(repr(value)) if is_amount else None


def anthropic_usage(usage: Event) -> Usage | None:
    parts = objects_at(usage, "iterations") or [usage]

    def total(key: str) -> int:
        return sum(count_at(part, key) for part in parts)

    cached, writes = total("cache_read_input_tokens"), total("cache_creation_input_tokens")
    one_hour_writes = sum(
        count_at(object_at(part, "cache_creation"), "ephemeral_1h_input_tokens") for part in parts
    )
    counted = Usage(
        total("input_tokens") + cached + writes,
        total("output_tokens"),
        cached,
        writes,
        min(one_hour_writes, writes),
        reasoning_tokens=count_at(object_at(usage, "output_tokens_details"), "thinking_tokens"),
    )
    return counted if counted != Usage() else None


def google_usage(usage: Event) -> Usage | None:
    counted = Usage(
        count_at(usage, "promptTokenCount") + count_at(usage, "toolUsePromptTokenCount"),
        count_at(usage, "candidatesTokenCount") + count_at(usage, "thoughtsTokenCount"),
        count_at(usage, "cachedContentTokenCount"),
        reasoning_tokens=count_at(usage, "thoughtsTokenCount"),
    )
    return counted if counted != Usage() else None
