"""A turn's step tree for a terminal. Only Text is handed to Rich, so nothing is read as markup."""

import re
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text
from rich.tree import Tree

from chat_app.engine.turn import Turn
from chat_app.views.citations import source_label
from chat_app.views.costs import basis_notes, charged_calls
from chat_app.views.reader import Reader
from chat_app.views.sentences import status_label
from chat_app.views.steps import StepView, outline
from chat_app.views.tables import Table, as_table, shortened

# Control characters could move the cursor or retitle the window; direction overrides could reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STATUS_SYMBOLS = {
    "running": ("…", "cyan"),
    "completed": ("✓", "green"),
    "waiting": ("?", "yellow"),
    "handed_off": ("→", "cyan"),
    "blocked": ("■", "yellow"),
    "cancelled": ("–", "dim"),
}
_MAX_LINE = 200


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n"))


def turn_tree(turn: Turn, reader: Reader, *, mark: str | None = None, answer: bool = True) -> RenderableType:
    """`mark` is the id of a step to highlight."""
    tree = Tree(_text(reader.agent(turn.agent), "bold"), guide_style="dim")
    _add_steps(tree, outline(turn, reader), mark, reader)
    return Group(tree, *_answer_lines(turn, reader)) if answer else tree


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _add_steps(tree: Tree, views: list[StepView], mark: str | None, reader: Reader) -> None:
    for view in views:
        symbol, colour = _STATUS_SYMBOLS.get(view.status, ("✗", "red"))
        label = Text.assemble(
            (f"{symbol} ", colour), _text(view.title, "bold"), _text(f"  {view.meta}", "dim")
        )
        if view.id == mark:
            label.append(f"  ◀ {reader.t('step.marked')}", "bold red")
        label.append(_text(f"\n  {view.sentence}"))
        for line in (*view.notes, *_details(view)):
            label.append(_text("\n  " + shortened(" ".join(line.split()), _MAX_LINE), "dim"))
        _add_steps(tree.add(label), view.steps, mark, reader)


def _details(view: StepView) -> Iterator[str]:
    # A model's parts repeat the steps after it, and a consultation's first is its title again.
    parts = {"model": view.parts[-1:] if view.status == "failed" else [], "agent": view.parts[1:]}
    for part in parts.get(view.kind, view.parts):
        yield f"{part.label}: {'; '.join(_lines(part.table)) if part.table else part.text}"


def _lines(table: Table) -> list[str]:
    return [(" · " if table.header else " = ").join(row) for row in table.rows]


def _answer_lines(turn: Turn, reader: Reader) -> Iterator[Text]:
    if turn.answer:
        yield _text(f"\n{turn.answer}")
    for shown in turn.shown:
        if table := as_table(shown.get("table"), reader):
            yield _text("\n".join([" · ".join(table.header), *_lines(table), table.note]).strip())
        for choice in shown.get("choices", ()):
            yield _text(f"  ○ {choice}")
        if (form := shown.get("form")) and turn.status == "completed":
            known = as_table(form["values"], reader)
            heading = reader.t("fields.shown", title=form["title"])
            yield _text("\n  ".join([heading, *(_lines(known) if known else ())]), "dim")
        if "file" in shown:
            yield _text(reader.t("step.file", name=shown["file"]))
    for number, source in enumerate(turn.sources, 1):
        yield _text(f"[{number}] {source_label(source, reader)}", "dim")
        if source.link:
            yield _text(f"    {source.link}", "dim")
    if turn.status != "running":
        facts = [status_label(turn, reader), reader.seconds(turn.seconds)]
        if calls := charged_calls([turn]):
            facts += [reader.money(turn.totals.cost_usd), *basis_notes(calls, reader)]
        yield _text("\n" + " · ".join(facts), "dim")
