"""A run as one HTML file that loads nothing, with every conversation's steps."""

from collections.abc import Iterable
from functools import cache

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from chat_app.scenarios.reports import figures
from chat_app.scenarios.results import Report, Result
from chat_app.views import html
from chat_app.views.reader import Reader
from chat_app.workspace.workspace import Workspace


def report_html(report: Report, summary: str = "", sheets: Iterable[figures.Sheet] = ()) -> str:
    """`summary` and `sheets` replace those of a test run."""
    failures_first = sorted(report.results, key=lambda result: result.outcome == "passed")
    return (
        _templates()
        .get_template("report.html")
        .render(
            report=report,
            stylesheet=html.stylesheet(),
            figures=figures,
            summary=summary or figures.summary(report),
            sheets=sheets or figures.sheets(report),
            results=[(result, _result_html(result, report.workspace)) for result in failures_first],
        )
    )


def _result_html(result: Result, workspace: Workspace) -> Markup:
    """Its failed checks and its conversation, with the step that failed marked."""
    reader = Reader.of(workspace, "en", "detailed")
    mark = result.played[-1].marked if result.played else None
    turns = [html.turn_html(turn, reader, mark=mark) for turn in result.turns]
    return Markup(_templates().get_template("result.html").render(result=result, turns=turns))


@cache
def _templates() -> Environment:
    return html.new_environment(PackageLoader("chat_app.scenarios.reports"))
