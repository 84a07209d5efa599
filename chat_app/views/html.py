"""Views as escaped, script-free HTML, styled by `public/pages/views.css`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from chat_app.engine.forms import open_forms
from chat_app.engine.steps import Totals
from chat_app.engine.turn import Turn
from chat_app.views.citations import source_label
from chat_app.views.costs import Breakdown, breakdown
from chat_app.views.dates import worded_message
from chat_app.views.guests import display_name, with_guest_labels
from chat_app.views.markdown import markdown_html
from chat_app.views.outcomes import what_went_wrong
from chat_app.views.reader import Reader
from chat_app.views.sentences import edit_notes, name_of, status_label
from chat_app.views.steps import StepView, outline
from chat_app.views.tables import Table, as_table, raw
from chat_app.views.team import Team, draw
from chat_app.views.timeline import timeline
from chat_app.workspace.folders import bundled

_SHOWN_ROWS = 500


def new_environment(*loaders: BaseLoader) -> Environment:
    """A Jinja environment that autoescapes, fails on undefined names and can import `views` templates."""
    environment = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader("chat_app.views")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"markdown": markdown_html, "share": lambda share: f"{share:.2%}"}
    environment.globals.update(
        as_table=as_table,
        edit_notes=edit_notes,
        name_of=name_of,
        open_forms=open_forms,
        raw=raw,
        source_label=source_label,
    )
    return environment


def stylesheet() -> Markup:
    """The CSS to inline in a self-contained HTML file."""
    sheets = ("tokens.css", "pages/base.css", "pages/views.css")
    return Markup("\n".join((bundled("public") / name).read_text(encoding="utf-8") for name in sheets))


templates = new_environment()


def table_html(table: Table) -> Markup:
    return _macro("steps.html", "table", table)


def step_body_html(view: StepView, reader: Reader) -> Markup:
    """What an opened step holds, without its title or its children."""
    return _macro("steps.html", "body", view, reader)


def breakdown_html(cost: Breakdown) -> Markup:
    return _macro("steps.html", "cost", cost)


def timeline_html(turn: Turn, reader: Reader) -> Markup:
    spans = timeline(turn, reader)
    return _macro("charts.html", "timeline", spans, reader) if spans else Markup()


def cost_chart_html(turns: Sequence[Turn], reader: Reader) -> Markup:
    """The cost of each turn. Empty if the reader may not see costs."""
    costs = [(turn.number, turn.totals.cost_usd) for turn in turns if turn.sight == "details"]
    highest = max((usd for _, usd in costs if usd), default=None)
    return _macro("charts.html", "turn_costs", costs, highest, reader) if highest else Markup()


def team_html(
    team: Team,
    reader: Reader,
    *,
    wide: bool = False,
    links: Mapping[str, str] | None = None,
    captions: Mapping[str, str] | None = None,
) -> Markup:
    """The team diagram. By agent id, `links` gives each box a URL and `captions` a second line."""
    drawing = draw(team, wide=wide, captions=captions)
    return _macro("charts.html", "diagram", team, drawing, wide, links or {}, reader)


def turn_html(
    turn: Turn,
    reader: Reader,
    earlier: Totals | None = None,
    mark: str | None = None,
    *,
    opened: bool = False,
    folded: bool = False,
    controls: Markup | None = None,
    explained: bool = False,
    file_url: Callable[[str, str], str] | None = None,
) -> Markup:
    """A whole turn: message, answer, sources, steps and cost. `mark` is the id of a step to highlight.

    `opened` expands every step, and `folded` collapses everything but the message and the answer.
    `controls` go under the answer, in place of the text that stands for its buttons and forms.
    `explained` adds what went wrong, which is for staff and not for customers.
    `file_url` links each file, given the thread's id and the file's name.
    """
    html = templates.get_template("turn.html").render(
        turn=replace(turn, answer=with_guest_labels(turn.answer, reader)),
        message=worded_message(turn.message, reader),
        reader=reader,
        steps=outline(turn, reader),
        sources=[(source_label(source, reader), source) for source in turn.sources],
        tables=[
            table for shown in turn.shown if (table := as_table(shown.get("table"), reader, _SHOWN_ROWS))
        ],
        cost=breakdown(turn, reader, earlier),
        mark=mark,
        opened=opened,
        folded=folded,
        controls=controls,
        file_url=file_url,
        trouble=what_went_wrong(turn, reader) if explained else "",
        status=status_label(turn, reader),
        speaker=display_name(turn.person.id, turn.person.name, reader),
    )
    return Markup(html)


def _macro(template: str, name: str, *arguments: Any) -> Markup:
    return Markup(getattr(templates.get_template(template).module, name)(*arguments))
