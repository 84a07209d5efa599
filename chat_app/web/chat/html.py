"""The chat's own HTML and Markdown. Everything that is put into them is escaped."""

import re
from typing import Any

from jinja2 import PackageLoader

from chat_app.text.catalogue import language_names
from chat_app.views import html
from chat_app.views.reader import Reader

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)

_templates = html.new_environment(PackageLoader("chat_app.web.chat"))
_templates.globals.update(html=html, language_names=language_names)


def render(template: str, reader: Reader, /, **values: Any) -> str:
    return _templates.get_template(template).render(reader=reader, t=reader.t, **values).strip()


def literal(text: str) -> str:
    """Escapes Markdown, so that the text is shown exactly as typed."""
    escaped = _PUNCTUATION.sub(r"\\\g<0>", text)
    return _INDENT.sub(lambda indent: "\u00a0" * len(indent[0]), escaped)
