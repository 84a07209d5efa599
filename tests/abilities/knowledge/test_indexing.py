import asyncio
import os
import shutil
import subprocess
import sys
import threading

import pytest

from chat_app.abilities.knowledge import documents
from tests.support.documents import PICTURE, pdf
from tests.support.workspaces import write_workspace


@pytest.fixture
def read(monkeypatch):
    """The names of the documents that get parsed, which must happen off the event loop."""
    names, read_document = [], documents.read_document

    def noting(name, data):
        assert threading.current_thread() is not threading.main_thread()
        names.append(name)
        return read_document(name, data)

    monkeypatch.setattr(documents, "read_document", noting)
    return names


async def test_only_new_content_is_read_again_even_after_a_restart(shelf, read):
    shelf.put("a.md", "Ferries leave hourly.")
    shelf.put("b.md", "Trams leave daily.")
    await shelf.warnings()
    shelf.restart()
    os.utime(shelf.folder / "a.md", (1, 1))
    shelf.put("b.md", "Trams leave weekly.")
    progress = []
    await shelf.library.prepare(shelf.workspace, lambda *told: progress.append(told))
    assert read == ["a.md", "b.md", "b.md"]
    assert progress[-1] == ("Reading shop/base", 2, 2)
    assert [hit.text for hit in await shelf.search("trams")] == ["Trams leave weekly."]


async def test_changes_are_noticed_without_a_restart(shelf):
    shelf.put("a.md", "Ferries leave hourly.")
    assert await shelf.search("ferry")
    (shelf.folder / "a.md").unlink()
    shelf.put("new/b.txt", "Trams leave daily.")
    assert await shelf.search("ferry") == []
    assert [hit.document for hit in await shelf.search("tram")] == ["new/b.txt"]


async def test_many_questions_at_once_share_one_indexing(shelf, read):
    shelf.put("a.md", "Ferries leave hourly.")
    assert all(await asyncio.gather(*(shelf.search("ferry") for _ in range(30))))
    assert read == ["a.md"]


async def test_bad_files_are_named_with_the_reason_and_the_rest_load(shelf):
    shelf.put("good.md", "Ferries leave hourly.")
    shelf.put("scan.pdf", pdf(PICTURE))
    shelf.put("half.pdf", pdf(["Trams leave daily."], PICTURE))
    shelf.put("broken.docx", b"PK")
    shelf.put("~$good.docx", b"Word's lock file")
    shelf.put("huge.txt", "")
    os.truncate(shelf.folder / "huge.txt", 51 * 2**20)
    told = {each.file.rpartition("/")[2]: each.problem for each in await shelf.warnings()}
    assert list(told) == ["broken.docx", "half.pdf", "huge.txt", "scan.pdf"]
    for name, reason in zip(told, ["corrupt", "2", "50 MB", "scanned"], strict=True):
        assert reason in told[name]
    assert await shelf.search("ferry")
    assert await shelf.search("tram")


async def test_a_document_that_goes_bad_stops_answering(shelf):
    shelf.put("a.pdf", pdf(["Ferries leave hourly."]))
    assert await shelf.search("ferry")
    shelf.put("a.pdf", b"%PDF-")
    assert await shelf.search("ferry") == []


def _spoil(pattern):
    return lambda cache: [path.write_bytes(b"{") for path in cache.rglob(pattern)]


@pytest.mark.parametrize(
    "damage",
    [shutil.rmtree, _spoil("manifest.json"), _spoil("meta.json"), _spoil("*.term"), _spoil("*.store")],
)
async def test_a_deleted_or_damaged_cache_is_rebuilt(shelf, damage):
    shelf.put("a.md", "Ferries leave hourly.")
    await shelf.warnings()
    shelf.restart()
    damage(shelf.cache)
    assert len(await shelf.search("ferry")) == 1


async def test_the_studios_uploads_lie_over_the_folder(shelf, tmp_path):
    for name in ("kept", "replaced", "removed"):
        shelf.put(f"{name}.md", f"The ferry is {name}.")
    (uploads := tmp_path / "uploads" / "base").mkdir(parents=True)
    (uploads / "replaced.md").write_text("The ferry is new.")
    (uploads / ".removed").write_text("removed.md\n")
    shelf.configure(uploads=uploads.parent)
    assert {hit.text for hit in await shelf.search("ferry")} == {"The ferry is kept.", "The ferry is new."}


async def test_a_report_says_how_each_document_was_read(shelf):
    shelf.put(
        "a.md", "# One\nLa salida del barco es a las nueve de la mañana.\n# Two\nEl tren sale por la tarde."
    )
    [report] = await shelf.library.documents(shelf.workspace, "base")
    assert (report.format, report.passages, report.languages) == ("Markdown", 2, {"spanish": 2})
    assert [each.section for each in await shelf.library.passages(shelf.workspace, "base", "a.md")] == [
        "One",
        "Two",
    ]


def test_processes_that_share_a_cache_each_get_the_whole_index(tmp_path):
    files = {f"knowledge/base/{number}.md": f"Pier {number} is open." for number in range(200)}
    folder = write_workspace(tmp_path / "port", {"clerk": {"knowledge": ["base"]}}, files=files)
    script = f"""
from pathlib import Path
from chat_app.abilities.knowledge.documents import DocumentSet
from chat_app.abilities.knowledge.indexer import Indexer
documents = DocumentSet(Path({str(folder / "knowledge" / "base")!r}))
indexer = Indexer(documents, Path({str(tmp_path / "cache")!r}))
print(len(indexer.refresh().snapshot))"""
    started = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) for _ in range(3)]
    assert [int(process.communicate()[0]) for process in started] == [200] * 3
