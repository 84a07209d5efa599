"""CPU time to read an input at its usual size and at ten times that. Linear is 10, and quadratic 100.

    uv run python -m benchmarks.input_growth [WORD]

A word runs only the cases whose names hold it. The status is 1 if any grows more than 20 times, or if
refusing a YAML file that is past a limit costs more than reading one a tenth of its size.
"""

import asyncio
import gc
import io
import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import docx
import openpyxl
from starlette.exceptions import HTTPException
from starlette.requests import Request

from chat_app.abilities.knowledge import readers
from chat_app.abilities.knowledge.passages import split
from chat_app.views import tables
from chat_app.views.html import markdown_html
from chat_app.views.reader import Reader
from chat_app.web import guard
from chat_app.workspace.loader import read_workspace

MOST_GROWTH = 20
HEAD = "name: A\ndescription: B\n"
Case = tuple[Callable[[Any], object], Callable[[int], Any], int]


def document(name: str) -> Callable[[str | bytes], object]:
    def read(content: str | bytes) -> object:
        # In this process, whose CPU time is what is measured.
        data = content.encode() if isinstance(content, str) else content
        read = readers._parse(readers.format_of(name), data)
        return read if isinstance(read, tuple) else list(split(read.blocks))

    return read


def workspace(name: str) -> Callable[[str], object]:
    def read(text: str) -> object:
        with TemporaryDirectory() as folder:
            (Path(folder) / "data").mkdir()
            for file, content in {"workspace.yaml": "entry: a", "a.yaml": HEAD, name: text}.items():
                (Path(folder) / file).write_text(content, encoding="utf-8")
            return read_workspace(Path(folder))

    return read


def form(kind: str) -> Callable[[str], object]:
    async def read(body: bytes) -> None:
        chunks = iter([*(body[at : at + 65536] for at in range(0, len(body), 65536)), b""])

        async def receive() -> dict[str, Any]:
            return {"type": "http.request", "body": (chunk := next(chunks)), "more_body": bool(chunk)}

        scope = {"type": "http", "app": None, "headers": [(b"content-type", kind.encode())]}
        with suppress(HTTPException):
            await (await Request(scope, receive).form()).close()

    return lambda text: asyncio.run(read(text.encode()))


def json_body(text: str) -> object:
    return guard.has_too_many_values(text) or guard.without_lone_surrogates(text)


def result(value: Any) -> object:
    return tables.as_table(value, Reader()), tables.raw(value)


def word(count: int) -> bytes:
    made, file = docx.Document(), io.BytesIO()
    first = made.add_paragraph("A sentence about an order.")._p
    for _ in range(count):
        first.addnext(deepcopy(first))
    made.save(file)
    return file.getvalue()


def excel(count: int) -> bytes:
    book, file = openpyxl.Workbook(), io.BytesIO()
    for number in range(count):
        book.worksheets[0].append([f"Item {number}", number])
    book.save(file)
    return file.getvalue()


HTML, MARKDOWN, AGENT = document("a.html"), document("a.md"), workspace("a.yaml")
PART = '--x\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\n'
CASES: dict[str, Case] = {
    "HTML, numbered list": (HTML, lambda n: "<ol>" + "<li>An item</li>" * n, 2000),
    "HTML, hidden parts": (HTML, lambda n: "<p>" + "kept <del>a</del><i hidden>b</i>" * n, 2000),
    "HTML, table": (HTML, lambda n: "<table>" + "<tr><td rowspan=2>a<td>b" * n, 1000),
    "HTML, long heading": (HTML, lambda n: f"<h1>{'a ' * n}</h1>" + "<h2>b</h2><p>c" * n, 3000),
    "Markdown, numbered list": (MARKDOWN, lambda n: "1. An item\n" * n, 500),
    "Markdown, one long line": (MARKDOWN, lambda n: "a *b [c <d &e `f` " * n, 500),
    "HTML, accordions": (HTML, lambda n: "<button aria-expanded>Why?</button><div hidden>So.</div>" * n, 500),
    "HTML, styled": (HTML, lambda n: "<style>p .a{display:none}</style>" + "<p>b<i class=a>c</i>" * n, 500),
    "Markdown, open tags": (MARKDOWN, lambda n: "<script> a\n\n<!-- b\n\n{/* c\n\n" * n, 300),
    "Markdown, shortcodes": (MARKDOWN, lambda n: "{{< a {% b {#c <D e={ " * n, 300),
    "Markdown, footnotes": (MARKDOWN, lambda n: "".join(f"a[^{i}]\n\n[^{i}]: b\n\n" for i in range(n)), 200),
    "MDX, components": (document("a.mdx"), lambda n: '<Tab title="a">\nb\n</Tab>\n' * n, 300),
    "JSON, records": (document("a.json"), lambda n: json.dumps([{"a": "b", "c": [{"d": 1}]}] * n), 500),
    "text, wrapped lines": (document("a.txt"), lambda n: "the same words again and again\n" * n, 2000),
    "CSV, rows": (document("a.csv"), lambda n: "name,price\n" + "Tea,3\n" * n, 2000),
    "CSV, wide header": (document("a.csv"), lambda n: "a," * n + "a\n" + "Tea,3\n" * n, 1000),
    "Word, paragraphs": (document("a.docx"), word, 200),
    "Excel, rows": (document("a.xlsx"), excel, 300),
    "YAML, items": (AGENT, lambda n: f"{HEAD}examples:\n" + "- A question?\n" * n, 500),
    "YAML, commas": (AGENT, lambda n: f"{HEAD}audience: " + "a, (b, “c " * n, 1000),
    "YAML, mistakes on one line": (AGENT, lambda n: json.dumps({f"k{i}": None for i in range(n)}), 200),
    "YAML, lost bracket": (AGENT, lambda n: "name: [" + " #a" * n, 3000),
    "YAML, open variables": (workspace("workspace.yaml"), lambda n: "entry: " + "${a:-" * n, 2000),
    "seed": (
        workspace("data/a.json"),
        lambda n: json.dumps([{"name": "Año"}] * n, ensure_ascii=False),
        20_000,
    ),
    "JSON body, escapes": (json_body, lambda n: json.dumps(['\ud800",\\' * n]), 30_000),
    "form, one field": (form("application/x-www-form-urlencoded"), lambda n: "a=" + "%41" * n, 30_000),
    "form, separators": (form("application/x-www-form-urlencoded"), lambda n: "&" * n, 100_000),
    "upload, line ends": (form("multipart/form-data; boundary=x"), lambda n: PART + "\r\n--" * n, 400_000),
    "view, wide rows": (result, lambda n: [dict.fromkeys("abcdefghij", i / 7) for i in range(n)], 1000),
    "view, numbers": (result, lambda n: {"a": [i / 7 for i in range(n)], "b": 1}, 10_000),
    "view, an answer": (markdown_html, lambda n: "a *b [c <d &e `f` " * n, 500),
}


def cpu_seconds(read: Callable[[Any], object], given: Any) -> float:
    gc.collect()
    began = time.process_time()
    read(given)
    return time.process_time() - began


def main(wanted: str = "") -> int:
    gc.disable()
    missed = False
    for name, (read, make, usual) in CASES.items():
        if wanted in name:
            read(make(10))
            small, large = (cpu_seconds(read, make(size)) for size in (usual, 10 * usual))
            missed |= large / small > MOST_GROWTH
            print(f"{name:28} {small * 1000:7.1f} ms {large * 1000:8.1f} ms {large / small:6.1f} times")
    if wanted in "YAML":
        read_in, refused_in = (
            cpu_seconds(AGENT, HEAD + "examples:\n" + "- a\n" * n) for n in (24_000, 240_000)
        )
        missed |= refused_in > read_in
        print(f"YAML: 240,000 values refused in {refused_in:.2f} s; 24,000 read in {read_in:.2f} s")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
