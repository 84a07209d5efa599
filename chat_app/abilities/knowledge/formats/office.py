"""The office formats, by file suffix."""

from chat_app.abilities.knowledge.formats import Format

_CSV = Format("CSV", "sheets", "read_csv")
OFFICE_FORMATS = {
    ".docx": Format("Word", "word", "read_docx", is_text=False, zipped=True),
    ".csv": _CSV,
    ".tsv": _CSV,
    ".xlsx": Format("Excel", "sheets", "read_xlsx", is_text=False, zipped=True),
}
