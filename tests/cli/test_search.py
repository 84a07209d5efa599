import io
import json

import pytest
from typer.testing import CliRunner

from chat_app.cli.main import build
from chat_app.cli.progress import progress_bar
from chat_app.workspace.mistakes import WorkspaceError
from tests.support.workspaces import write_workspace


@pytest.fixture
def search(tmp_path):
    files = {
        "knowledge/rules/a.md": "# Mascotas\nLos perros son bienvenidos.",
        "knowledge/rules/b.pdf": "oops",
    }
    folder = write_workspace(tmp_path / "inn", {"clerk": {"knowledge": ["rules"]}}, files=files)
    return lambda *arguments, **options: CliRunner().invoke(
        build(), ["search", str(folder), *arguments], **options
    )


def test_json_has_one_line_for_each_query_and_warnings_stay_out_of_it(search):
    result = search("rules", "perro", "-", "--json", input="¿capital de Perú?\r\n\r\n".encode("utf-16"))
    found, nothing = map(json.loads, result.stdout.splitlines())
    assert found["hits"][0] | {"score": 0} == {
        "title": "Mascotas",
        "headings": ["Mascotas"],
        "link": None,
        "document": "a.md",
        "section": "Mascotas",
        "text": "Los perros son bienvenidos.",
        "score": 0,
        "page": None,
    }
    assert nothing == {"query": "¿capital de Perú?", "hits": []}
    assert "b.pdf: The file is corrupt" in result.stderr
    assert result.exit_code == 0


def test_people_read_where_each_passage_is_from(search):
    printed = search("rules", "perro", "volcán").stdout
    assert "1. Mascotas (" in printed and "   a.md\n" in printed
    assert "do not cover" in printed


def test_a_misspelt_base_gets_a_suggestion(search):
    with pytest.raises(WorkspaceError, match='Did you mean "rules"'):
        search("rulez", "perro", catch_exceptions=False)


def test_a_terminal_is_shown_progress(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    with progress_bar() as show:
        show("Reading [inn]", 3, 4)
    assert "Reading [inn]" in terminal.getvalue()
    assert "3/4" in terminal.getvalue()
