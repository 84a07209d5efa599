"""A scenario file as a pytest test."""

import asyncio
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from chat_app.workspace.mistakes import WorkspaceError
from chat_app.workspace.workspace import Workspace

_LOADED = pytest.StashKey[dict[tuple[Path, bool], Workspace]]()


class ScenarioFile(pytest.File):
    def __init__(self, *, workspace_folder: Path, **options: Any) -> None:
        super().__init__(**options)
        self.workspace_folder = workspace_folder

    def collect(self) -> Iterator[pytest.Item]:
        item = ScenarioItem.from_parent(self, name=self.path.stem, workspace_folder=self.workspace_folder)
        item.add_marker("scenario")
        yield item


class ScenarioItem(pytest.Item):
    """It plays the recording if there is one, and else the stand-in: only a named model spends money."""

    def __init__(self, *, workspace_folder: Path, **options: Any) -> None:
        super().__init__(**options)
        self.workspace_folder = workspace_folder

    def runtest(self) -> None:
        try:
            explanation = self._play()
        except WorkspaceError as error:
            explanation = str(error)
        if explanation:
            pytest.fail(explanation, pytrace=False)

    def repr_failure(self, excinfo: Any, style: Any = None) -> Any:
        if isinstance(excinfo.value, pytest.fail.Exception):
            return excinfo.value.msg
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.workspace_folder.name}: {self.name}"

    def _play(self) -> str:
        from chat_app.desk.config import Config
        from chat_app.scenarios.loader import is_simulated, load_scenarios
        from chat_app.scenarios.options import Options, Source
        from chat_app.scenarios.recording import recording_path
        from chat_app.scenarios.reports.terminal import new_console, print_failure
        from chat_app.scenarios.suite import run_suite
        from chat_app.workspace.loader import load_workspace

        if is_simulated(self.path):
            pytest.skip("Its customer is simulated, so `frontdesk simulate` plays it.")
        loaded = self.config.stash.setdefault(_LOADED, {})
        model, judge = self.config.getoption("frontdesk_model"), self.config.getoption("frontdesk_judge")
        source: Source = "live" if model else "replay" if recording_path(self.path).exists() else "offline"
        if (key := (self.workspace_folder, source == "replay")) not in loaded:
            loaded[key] = load_workspace(self.workspace_folder, for_replay=source == "replay")
        workspace = loaded[key]
        [scenario] = load_scenarios(workspace, [str(self.path)])
        options = Options(source, (model,) if model else (), judge, jobs=1)
        [result] = asyncio.run(run_suite(workspace, [scenario], options, Config())).results
        if result.outcome == "passed":
            for note in result.notes:
                warnings.warn_explicit(note, pytest.PytestWarning, str(self.path), 1)
            return ""
        text = io.StringIO()
        print_failure(result, workspace, new_console(text))
        return text.getvalue()
