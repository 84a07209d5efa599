"""The overview's figures in words, each with the search behind it, and their weekly charts."""

from dataclasses import dataclass, replace
from decimal import Decimal

from babel.dates import format_interval, format_skeleton

from chat_app.desk.review.overview.overview import Group, Publication, Week
from chat_app.desk.review.search.filters import Filter
from chat_app.desk.review.summaries.resolution import RESOLUTIONS, RESOLVED
from chat_app.engine.steps import name_of_file
from chat_app.store.weekly_counts import Counts
from chat_app.views.reader import Reader

NOTHING = "—"
_RATINGS = {"up": "up", "down": "down", "unrated": "none"}


@dataclass(frozen=True)
class Figure:
    text: str
    size: int
    """How many conversations `filter` lists."""
    filter: Filter
    note: str = ""


@dataclass(frozen=True)
class Bar:
    figure: Figure
    heights: dict[str, float]
    """Each series' amount, stacked. In a chart, it is a part of the scale."""


def count(group: Group, name: str, reader: Reader) -> Figure:
    """`name` is `conversations`, a resolution, `resolved` or a rating. The note is its share."""
    size, all = getattr(group.counts, name), group.counts.conversations
    narrowed = group.filter
    if name in _RATINGS:
        narrowed = replace(narrowed, rating=_RATINGS[name])
    elif name in (*RESOLUTIONS, "resolved"):
        narrowed = replace(narrowed, resolution=name)
    return Figure(reader.number(size), size, narrowed, _percent(size, all, reader))


def share(group: Group, name: str, reader: Reader) -> Figure:
    found = count(group, name, reader)
    return replace(found, text=found.note, note="")


def cost(group: Group, reader: Reader) -> Figure:
    """Per resolved conversation. It opens them all, since it divides the cost of all."""
    counts, each = group.counts, _cost_each(group.counts)
    if each is None:
        text = reader.money(None) if counts.resolved else NOTHING
        return Figure(text, counts.conversations, group.filter)
    notes = [reader.t(f"overview.cost_{kind}") for kind in cost_caveats(counts)]
    return Figure(reader.money(each), counts.conversations, group.filter, ", ".join(notes))


def cost_caveats(counts: Counts) -> list[str]:
    found = [kind for kind in ("simulated", "estimated", "unpriced") if getattr(counts, kind)]
    if counts.simulated and (counts.real or counts.estimated):
        found[0] = "partly_simulated"
    return found


def chart(measure: str, weeks: list[Week], reader: Reader) -> list[tuple[Week, list[Bar]]]:
    drawn = [_bars(measure, week.group, reader) for week in weeks]
    tallest = 1 if measure == "resolved" else max(sum(bar.heights.values()) for bars in drawn for bar in bars)

    def scaled(bar: Bar) -> Bar:
        return Bar(bar.figure, {series: amount / tallest for series, amount in bar.heights.items() if amount})

    return [(week, [*map(scaled, bars)]) for week, bars in zip(weeks, drawn, strict=True)]


def period(weeks: list[Week], reader: Reader) -> str:
    return format_interval(weeks[0].first, weeks[-1].last, "yMMMd", locale=reader.locale)


def week_start(week: Week, reader: Reader) -> str:
    return format_skeleton("MMMd", week.first, locale=reader.locale)


def week_span(week: Week, reader: Reader) -> str:
    if week.first == week.last:
        return week_start(week, reader)
    return format_interval(week.first, week.last, "MMMd", locale=reader.locale)


def publication_text(publication: Publication, reader: Reader) -> str:
    subject = publication.subject
    name = name_of_file(subject) if "/" in subject else reader.agent(subject)
    return reader.t(f"overview.did_{publication.action}", name=name, version=publication.version)


def _bars(measure: str, group: Group, reader: Reader) -> list[Bar]:
    counts = group.counts
    if measure == "resolved":
        parts: dict[str, float] = {
            name: getattr(counts, name) / (counts.conversations or 1) for name in RESOLVED
        }
        return [Bar(share(group, "resolved", reader), parts)]
    if measure == "cost":
        series = "simulated" if counts.simulated else "estimated" if cost_caveats(counts) else "cost"
        return [Bar(cost(group, reader), {series: float(_cost_each(counts) or 0)})]
    names = ("up", "down") if measure == "ratings" else ("conversations",)
    return [Bar(count(group, name, reader), {name: getattr(counts, name)}) for name in names]


def _cost_each(counts: Counts) -> Decimal | None:
    """None if nothing was resolved, or no call had a price."""
    if not counts.resolved or (counts.unpriced and not counts.nano_usd):
        return None
    return counts.usd / counts.resolved


def _percent(part: int, whole: int, reader: Reader) -> str:
    if not whole:
        return NOTHING
    # Rounding never turns nearly all into all.
    return reader.percent(part / whole if part == whole else min(part / whole, 0.99))
