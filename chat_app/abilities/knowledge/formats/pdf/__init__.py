"""PDF. PDFium gives the glyphs and lines, and pdfplumber finds ruled cells.

The layout is ours, since the converters that we tried join struck-out and raised digits to their
neighbours, quote hidden text, and slide values into empty cells. PDFium is not thread-safe, so this runs
only in a child process.
"""

from chat_app.abilities.knowledge.formats.pdf.reader import read_pdf

__all__ = ["read_pdf"]
