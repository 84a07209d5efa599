"""No import circles. import-linter's acyclic contract treats a folder as one module, so it is not used."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def import_circle(package):
    graph = grimp.build_graph(package, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return " imports ".join(reversed(error.args[1]))
    return None


def test_no_modules_import_each_other_in_a_circle():
    assert import_circle("chat_app") is None


@pytest.mark.parametrize("where", ["if True:", "if TYPE_CHECKING:", "def later():"])
def test_a_circle_is_found_wherever_its_import_is_written(tmp_path, monkeypatch, where):
    (package := tmp_path / "ring").mkdir()
    (package / "__init__.py").touch()
    (package / "a.py").write_text("from ring import b\n")
    (package / "b.py").write_text(f"from typing import TYPE_CHECKING\n{where}\n    from ring import a\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "ring.a imports ring.b" in import_circle("ring")
