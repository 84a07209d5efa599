"""The scenarios as a gate for publishing."""

from chat_app.desk.config import Config
from chat_app.scenarios.loading import load_scenarios
from chat_app.scenarios.options import Options
from chat_app.scenarios.suite import run_suite
from chat_app.workspace.workspace import Workspace


async def failures(workspace: Workspace, config: Config, options: Options | None = None) -> list[str]:
    """An explanation for each scenario that did not pass. A mistake in one raises WorkspaceError."""
    scenarios = load_scenarios(workspace)
    if not scenarios:
        return []
    report = await run_suite(workspace, scenarios, options or Options(), config)
    return [
        f"{result.scenario.title}\n{result.stopped or result.explanation()}"
        for result in report.results
        if result.outcome != "passed"
    ]
