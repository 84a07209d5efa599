"""frontdesk doctor"""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from pathlib import Path

    from chat_app.desk.connect.findings import Diagnosis
    from chat_app.models.endpoints import Endpoint
    from chat_app.workspace.workspace import Workspace

commands = typer.Typer()


@commands.command()
def doctor(
    workspace: Annotated[
        str | None, typer.Argument(help="A folder or an id. By default, all that `serve` would serve.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="Check this model alone.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each model as one line of JSON.")] = False,
) -> None:
    """Try each model in use with two short requests: its address, key, streaming, tools, usage and price.

    A remote agent's server is only reached. It is asked no question.
    """
    import asyncio
    from pathlib import Path

    from chat_app.workspace.folders import demo_folders, find_workspace, workspaces_in

    folders = [find_workspace(workspace)] if workspace else workspaces_in(Path("agents")) or demo_folders()
    raise typer.Exit(asyncio.run(_check(folders, model, as_json)))


async def _check(folders: list["Path"], model: str | None, as_json: bool) -> int:
    from chat_app.desk.config import Config, Mode
    from chat_app.desk.desk import Desk
    from chat_app.workspace.loader import load_workspace

    config = Config.with_model(model)
    async with Desk.open(config, Mode(local=True)) as desk:
        states = [await desk.definitions.peek(load_workspace(folder), as_served=True) for folder in folders]
        endpoints = _endpoints([state.production for state in states], config.model, only=bool(model))
        remote = [] if model else await _probe_remote_agents([state.production for state in states], as_json)
        failed = not all(remote)
        if not endpoints and not remote:
            print(
                "No model is in use: the offline stand-in answers. Name one with --model PROVIDER:NAME, "
                'or choose "Connect a model" in the chat.',
                file=sys.stderr,
            )
            return 2
        for endpoint, workspace in endpoints.items():
            if not as_json:
                print(f"{endpoint.name} at {endpoint.address or '?'}: two short requests…", flush=True)
            diagnosis = await desk.connector.diagnose(endpoint, workspace)
            print(_json(diagnosis) if as_json else _text(diagnosis, workspace), flush=True)
            failed |= bool(diagnosis.failed)
    return int(failed)


async def _probe_remote_agents(workspaces: list["Workspace"], as_json: bool) -> list[bool]:
    """Prints a line for each that has an address, and gives whether each passed."""
    from chat_app.abilities.remote.probe import probe

    passed = []
    for workspace in workspaces:
        for agent in workspace.agents.values():
            if agent.remote and not agent.remote.function and not agent.archived:
                problem = await probe(workspace, agent)
                found = {"workspace": workspace.id, "agent": agent.id, "ok": not problem, "detail": problem}
                said = f"Failed. {problem}" if problem else "Reached. It was asked no question."
                text = f"{workspace.id}/{agent.id} at {agent.remote.target}: {said}\n"
                print(json.dumps(found) if as_json else text, flush=True)
                passed.append(not problem)
    return passed


def _endpoints(
    workspaces: list["Workspace"], override: str | None, *, only: bool
) -> dict["Endpoint", "Workspace"]:
    """Each model once, with the first workspace that uses it. Raises WorkspaceError for an unknown name."""
    from chat_app.models.checks import OFFLINE, model_problems, models_named
    from chat_app.models.endpoints import find_endpoint
    from chat_app.workspace.mistakes import WorkspaceError

    found: dict[Endpoint, Workspace] = {}
    for workspace in workspaces:
        for name in [override or OFFLINE] if only else models_named(workspace, override):
            if endpoint := find_endpoint(name, workspace):
                found.setdefault(endpoint, workspace)
            elif name != OFFLINE:
                mistakes, _ = model_problems(workspace, override)
                raise WorkspaceError([each for each in mistakes if each.code == "unknown_provider"])
    return found


def _text(diagnosis: "Diagnosis", workspace: "Workspace") -> str:
    from chat_app.views.diagnosis import cost_sentence
    from chat_app.views.reader import Reader

    reader, lines = Reader.of(workspace, "en"), []
    for check, finding in diagnosis.findings.items():
        status, name = reader.t(f"connect.status_{finding.status}"), reader.t(f"connect.check_{check}")
        lines.append(f"  {status:<12} {name}")
        lines += [f"{'':<17}{said}" for said in (finding.detail, finding.sentence("en")) if said]
    return "\n".join([*lines, cost_sentence(diagnosis, reader), ""])


def _json(diagnosis: "Diagnosis") -> str:
    from chat_app.models.money import plain

    checks = {
        check: {"status": finding.status, "message": finding.sentence("en"), "detail": finding.detail}
        for check, finding in diagnosis.findings.items()
    }
    cost = {"cost_usd": plain(diagnosis.usd), "cost_basis": diagnosis.basis, "tokens": diagnosis.tokens}
    return json.dumps({"model": diagnosis.model, "ok": not diagnosis.failed, "checks": checks, **cost})
