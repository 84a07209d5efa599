"""The panel's HTML, made from the same views and templates as the full page."""

from typing import Any

from jinja2 import PackageLoader

from chat_app.engine.steps import cards_in
from chat_app.engine.turn import Turn
from chat_app.views import html
from chat_app.views.dates import worded_message
from chat_app.views.markdown import linked_text
from chat_app.views.reader import Reader
from chat_app.views.steps import outline

_templates = html.new_environment(PackageLoader("chat_app.web.widget"))
_templates.filters["linked"] = linked_text


def render(template: str, reader: Reader, /, **values: Any) -> str:
    return _templates.get_template(template).render(reader=reader, t=reader.t, **values).strip()


def turn_html(turn: Turn, reader: Reader) -> str:
    return render(
        "widget_turn.html",
        reader,
        turn=turn,
        message=worded_message(turn.message, reader),
        steps=outline(turn, reader),
        cards=[step for step, _ in cards_in(turn.steps)],
    )
