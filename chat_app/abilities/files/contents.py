"""What is in a file: its text, or the kind of picture that it is."""

import csv
import io
import re
from pathlib import PurePath

from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.formats.delimited import separator_of
from chat_app.abilities.knowledge.formats.plain import text_of
from chat_app.abilities.knowledge.readers import as_text, read_document

AS_WRITTEN = (".md", ".markdown", ".txt", ".csv", ".tsv", ".json")
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d\s.,%$€()-]*$))")


def suffix_of(name: str) -> str:
    return PurePath(name).suffix.lower()


def text_in(name: str, data: bytes) -> str:
    """Raises Unreadable."""
    if suffix_of(name) not in AS_WRITTEN:
        return as_text(read_document(name, data))
    if not (text := text_of(data)).strip():
        raise Unreadable("knowledge.empty")
    return text


def picture_type(data: bytes) -> str | None:
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, data)), None)


def without_formulas(table: str) -> str:
    """A CSV whose cells a spreadsheet shows as text, and does not run."""
    separator = separator_of(table)
    rows = list(csv.reader(io.StringIO(table, newline=None), delimiter=separator))
    if not any(_FORMULA.match(cell) for row in rows for cell in row):
        return table
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator="\n")
    writer.writerows([f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows)
    return out.getvalue()
