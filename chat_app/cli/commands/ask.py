"""`frontdesk ask` and `frontdesk decide`."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from chat_app.cli.lines import with_standard_input

commands = typer.Typer()

As = Annotated[str | None, typer.Option("--as", metavar="PERSON", help="One of the workspace's people.")]
ModelName = Annotated[str | None, typer.Option(help="Use this model for every agent.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print each turn as one line of JSON.")]


class Decision(StrEnum):
    approve = "approve"
    reject = "reject"
    edit = "edit"


@commands.command()
def ask(
    workspace: Annotated[
        str, typer.Argument(help="A folder, or the id of a workspace in ./agents or a demo.")
    ],
    messages: Annotated[list[str], typer.Argument(help="One turn each. - reads one message a line.")],
    person: As = None,
    agent: Annotated[str | None, typer.Option(help="Talk to this agent, not the entry agent.")] = None,
    model: ModelName = None,
    thread: Annotated[str | None, typer.Option(help="Go on with this conversation.")] = None,
    each: Annotated[
        bool, typer.Option("--each", help="Give each message a conversation of its own.")
    ] = False,
    draft: Annotated[
        bool, typer.Option("--draft", help="Let drafts answer, not published versions.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Ask a workspace something, and see every step."""
    import asyncio

    from chat_app.cli.notices import prepare_workspace, print_key_hint
    from chat_app.cli.turns import Printer, printer
    from chat_app.desk.api import open_team
    from chat_app.workspace.tools.calls import call

    if each and thread:
        raise typer.BadParameter(
            "--each starts a conversation for each message, so it cannot go with --thread."
        )

    async def converse(output: Printer) -> None:
        async with open_team(workspace, model=model) as team:
            await prepare_workspace(team.desk, team.workspace)
            print_key_hint(team.desk, team.workspace)
            current, waiting = thread, with_standard_input(messages)
            while (message := await call(next, waiting, None)) is not None:
                speaker, joined = await team.join(person=person, agent=agent, thread=current, draft=draft)
                await output.show(
                    team.desk, speaker, joined, team.workspace, team.desk.ask(speaker, joined, message)
                )
                current = None if each else joined

    with printer(as_json) as output:
        asyncio.run(converse(output))
    raise typer.Exit(output.exit_status)


@commands.command()
def decide(
    approval: Annotated[str, typer.Argument(metavar="APPROVAL_ID")],
    decision: Decision,
    reason: Annotated[str | None, typer.Option(help="Why; the model is told.")] = None,
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="With edit: an argument's new value."),
    ] = None,
    person: As = None,
    model: ModelName = None,
    as_json: AsJson = False,
) -> None:
    """Approve or reject a call that is waiting, and let its turn go on. Or edit it, and see its new card."""
    if (decision is Decision.edit) != bool(values):
        raise typer.BadParameter("edit and --set go together. Edit first, then approve the new id.")
    if decision is Decision.edit and reason:
        raise typer.BadParameter("--reason goes with approve or reject.")
    if not all("=" in each for each in values or ()):
        raise typer.BadParameter("Write it as NAME=VALUE.", param_hint="--set")

    import asyncio

    from chat_app.cli.turns import Printer, printer
    from chat_app.desk.access import OWNER
    from chat_app.desk.api import Team
    from chat_app.desk.config import Config, Mode
    from chat_app.desk.desk import Desk

    async def settle(output: Printer) -> None:
        async with Desk.open(Config.with_model(model), Mode(local=True)) as desk:
            card = await desk.approvals.find_card(approval)
            team = Team(desk, await desk.open_workspace(card.workspace))
            if card.state == "edited" and not as_json:  # A terminal has no other place to see it.
                await output.show(
                    desk, OWNER, card.thread_id, team.workspace, desk.threads.read_turn(OWNER, card.turn_id)
                )
            if values:
                editor = desk.person(card.workspace, person) if person else OWNER
                tool = (await desk.card_edits.form(editor, approval)).form.tool
                work = team.edit(approval, _read_values(values, tool.parameters), person=person)
            else:
                work = team.decide(approval, decision is Decision.approve, reason=reason, person=person)
            await output.show(desk, OWNER, card.thread_id, team.workspace, work)

    with printer(as_json) as output:
        asyncio.run(settle(output))
    raise typer.Exit(output.exit_status)


def _read_values(pairs: list[str], schema: dict[str, Any]) -> dict[str, Any]:
    """Text where the argument takes text, and otherwise JSON. Nothing after the = leaves it out."""
    import json
    from contextlib import suppress

    from chat_app.workspace.tools.schemas import branches, types_of

    values: dict[str, Any] = {}
    for name, _, text in (pair.partition("=") for pair in pairs):
        values[name] = text or None
        options = branches(schema.get("properties", {}).get(name), schema)
        if not any("string" in types_of(option) for option in options):
            with suppress(ValueError):
                values[name] = json.loads(text)
    return values
