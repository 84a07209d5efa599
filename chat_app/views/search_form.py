"""The choices of the reviewer's search form, and labels for the filters that only links set."""

from collections.abc import Iterator
from typing import Any

from chat_app.desk.review.search.filters import Filter
from chat_app.engine.outcome import OUTCOMES
from chat_app.engine.steps import ToolStep
from chat_app.views.reader import Reader
from chat_app.views.sentences import name_of
from chat_app.views.subjects import subject_label
from chat_app.workspace.tools.names import GIVEN_BY
from chat_app.workspace.workspace import Workspace


def choices(
    workspace: Workspace, filter: Filter, reader: Reader, with_tools: bool
) -> dict[str, dict[str, str]]:
    """By field, each value's label. The agent or tool searched for stays a choice though it has gone."""
    agents = {id: reader.agent(id) for id in (*reader.names, filter.agent) if id}
    ratings = {"up": "chat.helpful", "down": "chat.unhelpful", "none": "search.unrated"}
    fields: dict[str, dict[str, str]] = {
        "outcome": {kind: reader.t(f"outcome.{kind}") for kind in OUTCOMES},
        "rating": {value: reader.t(key) for value, key in ratings.items()},
        "agent": _by_label(agents),
    }
    if with_tools:
        given = (
            name for name, key in GIVEN_BY.items() if any(getattr(a, key) for a in workspace.agents.values())
        )
        titles = {name: tool.title for name, tool in workspace.tools_by_name.items()}
        steps = (
            ToolStep(name, "", title=titles.get(name)) for name in (*titles, *given, filter.tool) if name
        )
        fields["tool"] = _by_label({step.name: name_of(step, reader) for step in steps})
    return {name: {"": reader.t("search.any"), **labels} for name, labels in fields.items()}


def chips(filter: Filter, reader: Reader) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each one's label, and the change to the filter that takes it off."""
    if filter.item:
        yield reader.t("search.only_item"), {"item": ""}
    if filter.resolution:
        yield reader.t(f"overview.resolution_{filter.resolution}"), {"resolution": ""}
    if filter.subject:
        yield subject_label(filter.subject, reader), {"subject": ""}
    if filter.started and (filter.since or filter.until):
        yield reader.t("search.only_started"), {"started": False}
    if filter.invented:
        yield (
            reader.t("review.invented" if filter.invented == "yes" else "search.not_invented"),
            {"invented": ""},
        )
    if filter.real:
        yield reader.t("search.only_real"), {"real": False}


def _by_label(labels: dict[str, str]) -> dict[str, str]:
    return dict(sorted(labels.items(), key=lambda each: each[1].casefold()))
