from datetime import UTC, datetime
from textwrap import dedent

import pytest

from chat_app import Context
from chat_app.workspace.definitions import Person
from chat_app.workspace.loader import load_workspace
from chat_app.workspace.mistakes import WorkspaceError

SMALLEST = {"workspace.yaml": "entry: support\n", "support.yaml": "name: Support\ndescription: Helps.\n"}


@pytest.fixture
def write(tmp_path):
    """Writes the smallest workspace, with these files added, replaced or (None) left out."""

    def write(files, name="shop"):
        for file, content in (SMALLEST | files).items():
            if content is not None:
                path = tmp_path / name / file
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return tmp_path / name

    return write


@pytest.fixture
def load(write):
    return lambda files, name="shop": load_workspace(write(files, name))


@pytest.fixture
def mistakes_in(load):
    def mistakes_in(files):
        with pytest.raises(WorkspaceError) as raised:
            load(files)
        return raised.value.mistakes

    return mistakes_in


@pytest.fixture
def ctx():
    return Context(Person(id="noor", name="Noor"), "thread", "step", datetime.now(UTC), {}, {}, str)
