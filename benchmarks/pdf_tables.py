"""How many rows of labelled PDF tables are read with exactly their cells, in order.

    python benchmarks/pdf_tables.py FOLDER [--half 0|1]

FOLDER holds the ICDAR 2013 table competition's NAME.pdf and NAME-str.xml files. Header rows, rows with cells
merged across columns, and labelled tables whose text is not on the page are not counted.
"""

import argparse
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

import pypdfium2 as pdfium
from lxml import etree

from chat_app.abilities.knowledge.blocks import Table
from chat_app.abilities.knowledge.formats import ocr
from chat_app.abilities.knowledge.formats.pdf import read_pdf


def plain(text):
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text)).lower()


def labelled_rows(region):
    rows, merged = defaultdict(dict), set()
    for cell in region.iter("cell"):
        row, column = int(cell.get("start-row")), int(cell.get("start-col"))
        if int(cell.get("end-col", column)) > column:
            merged.add(row)
        for number in range(row, int(cell.get("end-row", row)) + 1):
            if text := plain(cell.findtext("content") or ""):
                rows[number][column] = text
    first = min(rows, default=0)
    header_end = max([first, *(row + 1 for row in merged if first in merged and row < first + 3)])
    return [
        tuple(text for _, text in sorted(cells.items()))
        for number, cells in rows.items()
        if number > header_end and number not in merged and len(cells) > 1
    ]


def scores(labels):
    """For each table, its rows read right and its rows."""
    data = labels.with_name(labels.name.replace("-str.xml", ".pdf")).read_bytes()
    tables = [block for block in read_pdf(data) if isinstance(block, Table)]
    read = {tuple(filter(None, map(plain, row))) for table in tables for row in (table.header, *table.rows)}
    pages = [plain(page.get_textpage().get_text_range()) for page in pdfium.PdfDocument(data)]
    for region in etree.parse(labels).iter("region"):
        rows, number = labelled_rows(region), int(region.get("page"))
        shown = "".join(pages[number - 1 : number])
        if rows and sum(all(cell in shown for cell in row) for row in rows) >= 0.7 * len(rows):
            yield sum(row in read for row in rows), len(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", type=int, choices=[0, 1], help="The reader was tuned on half 0.")
    options = parser.parse_args()
    ocr.is_installed = lambda: False
    files = sorted(options.folder.rglob("*-str.xml"), key=lambda path: path.name)
    files = files if options.half is None else files[options.half :: 2]
    files = [each for each in files if each.with_name(each.name.replace("-str.xml", ".pdf")).exists()]
    tables = [score for labels in files for score in scores(labels)]
    print(f"Rows: {sum(right for right, _ in tables)} of {sum(rows for _, rows in tables)}")
    print(f"Whole tables: {sum(right == rows for right, rows in tables)} of {len(tables)}")


if __name__ == "__main__":
    main()
