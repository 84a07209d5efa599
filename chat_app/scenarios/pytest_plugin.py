"""Collects scenario files as tests, and gives the `team` fixture.

pytest loads this in every project that has Frontdesk installed, so it imports nothing until it is used.
"""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from chat_app.scenarios.trial_team import TrialTeam

_SUFFIXES = (".yaml", ".yml")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("frontdesk")
    group.addoption("--frontdesk-model", metavar="MODEL", help="Run scenarios and `team` with this model.")
    group.addoption("--frontdesk-judge", metavar="MODEL", help="The model that judges scenarios' rubrics.")
    parser.addini("frontdesk_workspace", "The folder or id of the workspace behind the `team` fixture.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "scenario: a Frontdesk scenario file")
    config.addinivalue_line("markers", "workspace(folder): the Frontdesk workspace behind the `team` fixture")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in _SUFFIXES:
        return None
    for folder in file_path.parents:
        if folder.name == "scenarios" and _is_workspace(folder.parent):
            if any(part.startswith((".", "_", "~")) for part in file_path.relative_to(folder).parts):
                return None
            from chat_app.scenarios.pytest_items import ScenarioFile

            return ScenarioFile.from_parent(parent, path=file_path, workspace_folder=folder.parent)
    return None


def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    """Runs an `async def` test of a team where no other plugin has taken it."""
    test = pyfuncitem.obj
    if "frontdesk_workspace" not in pyfuncitem.fixturenames or not inspect.iscoroutinefunction(test):
        return None
    import asyncio

    names = inspect.signature(test).parameters
    asyncio.run(test(**{name: value for name, value in pyfuncitem.funcargs.items() if name in names}))
    return True


@pytest.fixture
def frontdesk_workspace(request: pytest.FixtureRequest) -> Path | str:
    """The `workspace` mark, else the setting of this name, else the workspace that the test is in."""
    mark = request.node.get_closest_marker("workspace")
    if named := mark.args[0] if mark else request.config.getini("frontdesk_workspace"):
        beside = (folder / named for folder in (request.config.rootpath, request.path.parent))
        return next(filter(_is_workspace, beside), str(named))
    if around := next(filter(_is_workspace, request.path.parents), None):
        return around
    advice = 'Mark it with @pytest.mark.workspace("FOLDER"), or set frontdesk_workspace.'
    pytest.fail(f"This test uses `team`, but is in no workspace. {advice}", pytrace=False)


@pytest.fixture
def team(frontdesk_workspace: Path | str, pytestconfig: pytest.Config) -> Iterator["TrialTeam"]:
    """The workspace's agents, in a conversation that changes nothing real."""
    from chat_app.scenarios.trial_team import trial_team

    with trial_team(str(frontdesk_workspace), pytestconfig.getoption("frontdesk_model")) as opened:
        yield opened


def _is_workspace(folder: Path) -> bool:
    return any((folder / f"workspace{suffix}").is_file() for suffix in _SUFFIXES)
