"""A usage report as charts and as CSV. Real, estimated, simulated and unpriced amounts stay apart."""

import csv
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from babel.dates import format_skeleton

from chat_app.desk.spending.usage import Report
from chat_app.models.money import plain
from chat_app.store.usage import KINDS, CallTotals, UsageStats
from chat_app.views.people import name_of
from chat_app.views.reader import Reader

MAX_BARS = 8
_PRICED = KINDS[:-1]


@dataclass(frozen=True)
class Measure:
    name: str
    parts: Callable[[UsageStats], Mapping[str, Any]]
    """The amount of each series."""
    worded: Callable[[Reader, Any], str]

    def amounts(self, figures: UsageStats) -> dict[str, Any]:
        return {series: amount for series, amount in self.parts(figures).items() if amount}

    def lines(self, figures: UsageStats, reader: Reader) -> list[tuple[str, str]]:
        """Each amount in words, with its label. A series that needs no label has the measure's name."""
        lines = [
            (self.worded(reader, amount), "" if series == self.name else reader.t(f"usage.series_{series}"))
            for series, amount in self.amounts(figures).items()
        ]
        if self.name == "cost" and (unpriced := figures.calls.get("unpriced")):
            lines.append(
                (reader.number(unpriced.count), reader.t("usage.unpriced_calls", count=unpriced.count))
            )
        return lines


MEASURES = (
    Measure(
        "cost", lambda row: {kind: row.calls.get(kind, CallTotals()).usd for kind in _PRICED}, Reader.money
    ),
    Measure(
        "tokens",
        lambda row: {kind: row.calls.get(kind, CallTotals()).tokens for kind in KINDS},
        Reader.number,
    ),
    Measure(
        "latency", lambda row: {_latency_series(row): row.seconds}, lambda reader, s: reader.seconds(float(s))
    ),
    Measure(
        "failures",
        lambda row: {"answers": row.failed, "calls": sum(calls.failed for calls in row.calls.values())},
        Reader.number,
    ),
    Measure("ratings", lambda row: {"helpful": row.helpful, "unhelpful": row.unhelpful}, Reader.number),
    Measure("hand_offs", lambda row: {"hand_offs": row.hand_offs}, Reader.number),
)


@dataclass(frozen=True)
class Bar:
    label: str
    shares: dict[str, float]
    """Each series' part of the scale."""
    lines: list[tuple[str, str]]


@dataclass(frozen=True)
class Chart:
    measure: Measure
    bars: list[Bar]
    scale: str
    """What a full bar stands for. Empty if there is nothing to draw."""
    left_out: int


def labels(report: Report, reader: Reader, names: Mapping[str, str]) -> dict[str, str]:
    words: dict[str, Callable[[str], str]] = {
        "day": lambda day: format_skeleton("MMMd", date.fromisoformat(day), locale=reader.locale),
        "agent": reader.agent,
        "model": str,
        "person": lambda person: name_of(person, names, reader),
    }
    return {key: words[report.by](key) for key in report.rows}


def chart(measure: Measure, report: Report, labelled: Mapping[str, str], reader: Reader) -> Chart:
    amounts = {key: measure.amounts(row) for key, row in report.rows.items()}
    lengths = {key: sum(parts.values()) for key, parts in amounts.items()}
    longest = _scale_maximum(max(lengths.values(), default=0))
    keys = list(report.rows)
    if report.by != "day":
        keys = sorted((key for key in keys if lengths[key]), key=lambda key: -lengths[key])
    shown = keys if report.by == "day" else keys[:MAX_BARS]
    bars = [
        Bar(
            labelled[key],
            {series: float(amount) / float(longest) for series, amount in amounts[key].items()},
            measure.lines(report.rows[key], reader),
        )
        for key in shown
    ]
    return Chart(measure, bars, measure.worded(reader, longest) if longest else "", len(keys) - len(shown))


def as_csv(report: Report, labelled: Mapping[str, str]) -> bytes:
    """With a byte order mark, without which Excel garbles every accent."""
    named = report.by in ("agent", "person")
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow([report.by, *["name"] * named, *_cells(UsageStats())])
    for key, row in report.rows.items():
        names = [key if report.by == "day" else _escape_cell(key), *[_escape_cell(labelled[key])] * named]
        writer.writerow([*names, *_cells(row).values()])
    return out.getvalue().encode("utf-8-sig")


def _cells(row: UsageStats) -> dict[str, int | float | str | None]:
    counts = ("conversations", "messages", "helpful", "unhelpful", "hand_offs")
    cells = {name: getattr(row, name) for name in counts}
    cells |= {"failed_answers": row.failed, "mean_answer_seconds": row.seconds}
    for kind in KINDS:
        calls = row.calls.get(kind, CallTotals())
        if kind in _PRICED:
            cells[f"{kind}_usd"] = plain(calls.usd)
        cells |= {f"{kind}_calls": calls.count, f"{kind}_failed_calls": calls.failed}
        cells |= {f"{kind}_{n}_tokens": getattr(calls, f"{n}_tokens") for n in ("input", "cached", "output")}
    return cells


def _escape_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from reading a formula, a number or a date."""
    # Where the list separator is not a comma, a cell may begin in the middle of ours.
    text = re.sub(r"([;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", text)
    return text if text[:1].isalpha() else f"'{text}"


def _scale_maximum(amount: float | Decimal) -> Decimal:
    """Rounds up to a neat number. The tallest bar's exact total would mix real and simulated amounts."""
    exact = Decimal(str(amount))
    steps = (step * Decimal(10) ** exact.adjusted() for step in (1, 2, 3, 4, 5, 6, 8, 10))
    return exact and next(step for step in steps if step >= exact)


def _latency_series(row: UsageStats) -> str:
    """Keeps simulated latency in its own series, since the stand-in's speed says nothing of a model's."""
    if "simulated" not in row.calls:
        return "latency"
    return "simulated" if len(row.calls) == 1 else "partly_simulated"
