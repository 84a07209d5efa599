"""What a customer has in front of them, as text. Their model is sent this, and nothing else of a turn."""

from collections.abc import Iterator

from chat_app.engine.forms import OpenForm, open_forms
from chat_app.engine.turn import Approval, Turn
from chat_app.views.citations import source_label
from chat_app.views.guests import with_guest_labels
from chat_app.views.reader import Reader
from chat_app.views.tables import as_table
from chat_app.workspace.tools.forms import Form
from chat_app.workspace.workspace import Workspace


def answer_text(turn: Turn, workspace: Workspace, reader: Reader) -> str:
    """The answer and what is under it. `turn` must be the copy that its person may see."""
    parts = [turn.answer]
    for shown in turn.shown:
        parts += _rows(shown.get("table"), reader)
        if choices := shown.get("choices"):
            parts.append("(Buttons. To press one, write its words: " + " | ".join(choices) + ")")
        if "file" in shown:
            parts.append(f"(A file to download: {shown['file']})")
    parts += [_form_text(each) for each in open_forms(turn, workspace)]
    parts += [f"[{n}] {source_label(source, reader)}" for n, source in enumerate(turn.sources, 1)]
    if any(card.approver for card in turn.approvals):
        parts.append("(Your request is waiting for a member of staff.)")
    return "\n".join(filter(None, parts))


def card_text(card: Approval, workspace: Workspace, reader: Reader) -> str:
    tool = workspace.tools_by_name.get(card.tool)
    title = Form.of(tool, workspace.settings).title if tool else card.tool
    heading = with_guest_labels(card.preview or title, reader)
    return "\n".join(
        [f"(A card asks you to confirm: {heading})", *_rows(card.input, reader.for_tool(card.tool))]
    )


def _rows(value: object, reader: Reader) -> Iterator[str]:
    if table := as_table(value, reader):
        separator = " | " if table.header else ": "
        yield from filter(None, [*map(separator.join, [table.header, *table.rows]), table.note])


def _form_text(shown: OpenForm) -> str:
    form, filled = shown.form, shown.form.entries(shown.values)
    rows = ["(A form. To send it, write these lines with your values, or answer in words.)", form.title]
    for field in form.fields:
        choices = f" (one of: {', '.join(each.label for each in field.choices)})" if field.choices else ""
        rows.append(f"{field.label}: {', '.join(filled[field.name]) or '…'}{choices}")
    return "\n".join(rows)
