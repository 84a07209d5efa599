"""Small PDF, Word and Excel files, as bytes."""

import io

import docx
import openpyxl
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

PICTURE = b"q 400 0 0 400 100 200 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(32)


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def pdf(*pages, password=None, footer=None):
    """A page is a list of lines, each a text or (text, size); or its raw contents."""
    writer = PdfWriter()
    font = {
        "/Type": "/Font",
        "/Subtype": "/Type1",
        "/BaseFont": "/Helvetica",
        "/Encoding": "/WinAnsiEncoding",
    }
    for number, lines in enumerate(pages, 1):
        page = writer.add_blank_page(612, 792)
        page[NameObject("/Resources")] = _dictionary({"/Font": {"/F": font}})
        contents = DecodedStreamObject()
        if isinstance(lines, bytes):
            contents.set_data(lines)
        else:
            placed = [(line, 700 - 24 * row) for row, line in enumerate(lines)]
            placed += [(footer.format(number), 30)] if footer else []
            contents.set_data(b"\n".join(_line(*each) for each in placed))
        page.replace_contents(contents.flate_encode())
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    return saved(writer.write)


def _dictionary(values):
    entries = {key: _dictionary(v) if isinstance(v, dict) else NameObject(v) for key, v in values.items()}
    return DictionaryObject({NameObject(key): value for key, value in entries.items()})


def _line(line, height):
    text, size = (line, 11) if isinstance(line, str) else line
    return f"BT /F {size} Tf 72 {height} Td <{text.encode('cp1252').hex()}> Tj ET".encode()


def word(build):
    document = docx.Document()
    build(document)
    return saved(document.save)


def excel(sheets, formats=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell, pattern in (formats or {}).items():
            sheet[cell].number_format = pattern
    return saved(book.save)
