"""A reader's language, level of detail, currency and time zone, and formatting for them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Literal
from zoneinfo import ZoneInfo

from babel import Locale, UnknownLocaleError, dates, lists, numbers

from chat_app.text.catalogue import nearest_language, t
from chat_app.workspace.definitions import Currency
from chat_app.workspace.tools.forms import Form
from chat_app.workspace.workspace import Workspace

Depth = Literal["simple", "detailed"]
_SIGNIFICANT_DIGITS = 3


@dataclass(frozen=True)
class Reader:
    tag: str = "en"
    """A language tag such as `es-AR`, or a whole Accept-Language header."""
    depth: Depth = "simple"
    currency: Currency = field(default_factory=Currency)
    timezone: str | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    """Agents' names by id."""
    prompts: bool = True
    """Whether to show the instructions that a turn holds."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The workspace's display labels for its tools' argument and result names."""
    workspace: Workspace | None = field(default=None, repr=False, compare=False)
    weekdays: bool = False
    """Whether a date in a table names its weekday."""

    @classmethod
    def of(cls, workspace: Workspace, language: str | None = None, depth: Depth = "simple") -> "Reader":
        settings = workspace.settings
        tag = language if language and nearest_language(language, "") else settings.language
        names = {**workspace.deleted, **{agent.id: agent.name for agent in workspace.agents.values()}}
        currency, zone = settings.currency, settings.timezone
        return cls(tag, depth, currency, zone, names, labels=settings.labels, workspace=workspace)

    def for_tool(self, name: str) -> "Reader":
        """For a card's arguments: labelled as on the tool's form, with weekdays to check dates by."""
        tool = self.workspace and self.workspace.tools_by_name.get(name)
        labels = Form.of(tool, self.workspace.settings).labels if self.workspace and tool else {}
        return replace(self, labels={**self.labels, **labels}, weekdays=True)

    @property
    def language(self) -> str:
        return nearest_language(self.tag)

    @property
    def locale(self) -> Locale:
        return _locale(self.tag)

    @property
    def detailed(self) -> bool:
        return self.depth == "detailed"

    def t(self, key: str, /, **values: object) -> str:
        return t(key, self.language, **values)

    def agent(self, agent_id: str) -> str:
        return self.names.get(agent_id, agent_id)

    def model(self, name: str) -> str:
        """The model's name, without the provider prefix in the Simple view."""
        return name if self.detailed else name.partition(":")[2] or name

    def number(self, value: float | Decimal, places: int | None = None) -> str:
        """Formats a number with `places` decimals, or by default with all of them."""
        return _number(str(value), places, self.tag)

    def percent(self, share: float) -> str:
        return numbers.format_percent(share, "#,##0.#%" if share < 0.1 else None, self.locale)

    def listed(self, items: list[str]) -> str:
        return lists.format_list(items, locale=self.locale)

    def seconds(self, seconds: float) -> str:
        if seconds >= 59.95:
            minutes, rest = divmod(round(seconds), 60)
            return self.t("step.minutes", minutes=self.number(minutes), seconds=rest)
        if seconds < 0.05:
            return self.t("step.seconds", seconds="<" + self.number(0.1, 1))
        return self.t("step.seconds", seconds=self.number(seconds, 1))

    def moment(self, epoch: float) -> str:
        local = datetime.fromtimestamp(epoch, ZoneInfo(self.timezone) if self.timezone else None)
        clock = dates.format_time(local.time(), "short", locale=self.locale)
        return self.t("step.moment", day=self.day(local.date()), time=clock)

    def day(self, day: date) -> str:
        return dates.format_date(day, "long", self.locale)

    def converted(self, usd: Decimal) -> Decimal:
        return usd * self.currency.per_usd

    def money(self, usd: Decimal | None) -> str:
        """Formats a USD amount in the workspace's currency, with enough decimals never to show as zero."""
        if usd is None:
            return self.t("cost.unknown")
        amount = self.converted(usd)
        places = self.places_for(amount)
        return self.amount(amount, max(self.usual_places, exact_places(rounded(amount, places))))

    @property
    def usual_places(self) -> int:
        return numbers.get_currency_precision(self.currency.code)

    def places_for(self, amount: Decimal) -> int:
        if not amount or amount >= 1:
            return self.usual_places
        return max(self.usual_places, _SIGNIFICANT_DIGITS - 1 - amount.adjusted())

    def amount(self, amount: Decimal, places: int) -> str:
        """An amount that is already in the workspace's currency."""
        return _amount(str(rounded(amount, places)), places, self.currency.code, self.tag)


# Cached: a running turn is redrawn often with the same numbers, and Babel formats slowly.
@lru_cache(maxsize=4096)
def _number(value: str, places: int | None, tag: str) -> str:
    pattern = None if places is None else "#,##0" + _fraction(places)
    return numbers.format_decimal(value, pattern, _locale(tag), decimal_quantization=places is not None)


@lru_cache(maxsize=4096)
def _amount(amount: str, places: int, currency: str, tag: str) -> str:
    pattern = _locale(tag).currency_formats["standard"].pattern.replace(".00", _fraction(places))
    return numbers.format_currency(amount, currency, pattern, _locale(tag), currency_digits=False)


def rounded(amount: Decimal, places: int) -> Decimal:
    return amount.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def exact_places(amount: Decimal) -> int:
    return max(0, -int(amount.normalize().as_tuple().exponent))


def _fraction(places: int) -> str:
    return "." + "0" * places if places else ""


@lru_cache(maxsize=256)
def _locale(tag: str) -> Locale:
    """The tag's regional locale if Babel has it, limited to the languages that have a catalogue."""
    language = nearest_language(tag)
    wanted = re.search(rf"(?:^|,)\s*({language}(?:[-_]\w+)*)", tag, re.IGNORECASE)
    try:
        return Locale.parse(wanted[1].replace("-", "_") if wanted else language)
    except (UnknownLocaleError, ValueError):
        return Locale.parse(language)
