"""The office formats, by file suffix.

The readers are our own, on lxml and xlrd: every converter that we tried quotes hidden text, or joins
struck-out or raised digits to the number beside them.
"""

from chat_app.abilities.knowledge.formats import Format

_CSV = Format("CSV", "delimited", "read_csv")
_EXCEL = Format("Excel", "excel", "read_xlsx", is_text=False, zipped=True)
OFFICE_FORMATS = {
    ".docx": Format("Word", "word", "read_docx", is_text=False, zipped=True),
    ".odt": Format("OpenDocument", "opendocument", "read_odt", is_text=False, zipped=True),
    ".rtf": Format("RTF", "rtf", "read_rtf", is_text=False),
    ".pptx": Format("PowerPoint", "slides", "read_pptx", is_text=False, zipped=True),
    ".xlsx": _EXCEL,
    ".xlsm": _EXCEL,
    ".xls": Format("Excel", "excel_binary", "read_xls", is_text=False),
    ".ods": Format("OpenDocument", "opendocument_sheets", "read_ods", is_text=False, zipped=True),
    ".csv": _CSV,
    ".tsv": _CSV,
}
