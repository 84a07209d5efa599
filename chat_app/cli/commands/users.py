"""`frontdesk users`: accounts and API keys."""

from __future__ import annotations

import json
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk
    from chat_app.workspace.definitions import Person

T = TypeVar("T")

commands = typer.Typer()
users = typer.Typer(help="Accounts and API keys.", no_args_is_help=True)
commands.add_typer(users, name="users")

Username = Annotated[str, typer.Argument(help="What they sign in with.")]
Workspace = Annotated[str, typer.Argument(help="A folder, or a workspace's id.")]
RoleName = Annotated[str, typer.Option(help="user, operator, builder or admin.")]
Groups = Annotated[list[str] | None, typer.Option(help="Repeat it, or put commas between groups.")]
Link = Annotated[bool, typer.Option("--link", help="Print a link where they choose the password.")]


@users.command()
def add(
    username: Username,
    workspace: Annotated[list[str], typer.Option(help="A folder, or a workspace's id. May be repeated.")],
    role: RoleName = "user",
    group: Groups = None,
    name: Annotated[str, typer.Option(help="What others see. By default, the username.")] = "",
    email: str = "",
    link: Link = False,
    password: Annotated[bool, typer.Option(help="A program that uses only a key needs none.")] = True,
) -> None:
    """Make an account. The password is asked for, or read from standard input."""
    from chat_app.desk.accounts import members

    async def make(desk: Desk, owner: Person) -> None:
        given = members.membership(role, group or [])
        places = {await _workspace_id(desk, each): given for each in workspace}
        members.new_account(username, name, email)  # A mistake here is reported before a password is typed.
        chosen = _read_password() if password and not link else None
        account = await desk.installation.add(owner, username, chosen, places, name, email)
        print(f"{account.id} is {given.role} in {', '.join(places)}.")
        if link:
            await _print_link(desk, owner, account.id)

    _as_owner(make)


@users.command("list")
def list_accounts(as_json: Annotated[bool, typer.Option("--json", help="One a line.")] = False) -> None:
    """Show every account, and the roles that were given to it."""
    found = _as_owner(lambda desk, owner: desk.installation.everyone(owner))
    for account in found:
        if as_json:
            names = ("id", "name", "email", "disabled", "claimed_groups")
            places = {id: vars(given) for id, given in account.memberships.items()}
            print(json.dumps({name: getattr(account, name) for name in names} | {"workspaces": places}))
            continue
        print(*filter(None, (account.id, account.name, account.email, account.disabled and "(disabled)")))
        for id, given in account.memberships.items():
            print(f"  {id}: {', '.join((given.role, *given.groups))}")
        if account.claimed_groups:
            print(f"  groups at the provider: {', '.join(account.claimed_groups)}")
    if not found and not as_json:
        print("There are no accounts. `frontdesk users add` makes one.")


@users.command()
def grant(
    username: Username,
    workspace: Workspace,
    role: Annotated[str | None, typer.Option(help="user, operator, builder or admin.")] = None,
    group: Groups = None,
) -> None:
    """Set someone's role or groups in a workspace. What you leave out stays; --group "" leaves no groups."""
    from chat_app.desk.accounts import names

    async def change(desk: Desk, owner: Person) -> None:
        id, account = await _workspace_id(desk, workspace), await desk.installation.find(owner, username)
        given = await desk.members.grant(owner, id, username, role, group)
        groups = f" Groups: {names.join_groups(given.groups)}." if given.groups else ""
        print(f"{account.id} is {given.role} in {id}.{groups}")
        if account.made_in not in (None, id):
            print(
                f"An administrator of {account.made_in} made this account, and could have chosen its "
                f"password. To be sure of who holds it: frontdesk users password {account.id} --link",
                file=sys.stderr,
            )

    _as_owner(change)


@users.command()
def revoke(username: Username, workspace: Workspace) -> None:
    """Take back the role and groups that someone was given in a workspace."""

    async def change(desk: Desk, owner: Person) -> None:
        account = await desk.installation.find(owner, username)
        id = workspace if workspace in account.memberships else await _workspace_id(desk, workspace)
        await desk.members.set_membership(owner, id, username, None)
        print(f"{account.id} has no role given in {id}.")

    _as_owner(change)


@users.command("password")
def set_password(username: Username, link: Link = False) -> None:
    """Set a new password, which ends their logins and API keys, and lifts a lock-out."""

    async def change(desk: Desk, owner: Person) -> None:
        account = await desk.installation.find(owner, username)
        if link:
            await _print_link(desk, owner, account.id)
            return
        await desk.installation.set_password(owner, account.id, _read_password())
        print(f"{account.id} has a new password. Their logins and API keys no longer work.")

    _as_owner(change)


@users.command("sign-out")
def sign_out(username: Username) -> None:
    """End all of someone's logins, on every replica."""

    _as_owner(lambda desk, owner: desk.installation.sign_out(owner, username))
    print(f"{username} is signed out everywhere. Their API keys still work.")


@users.command()
def disable(username: Username) -> None:
    """Stop someone signing in, and end their logins and API keys."""

    _as_owner(lambda desk, owner: desk.installation.set_disabled(owner, username, True))
    print(f"{username} is disabled.")


@users.command()
def enable(username: Username) -> None:
    """Let a disabled account sign in again."""

    _as_owner(lambda desk, owner: desk.installation.set_disabled(owner, username, False))
    print(f"{username} is enabled.")


@users.command()
def remove(username: Username) -> None:
    """Erase an account's name, email, password and roles. Its username is never given out again."""

    _as_owner(lambda desk, owner: desk.installation.remove(owner, username))
    print(f"{username} is removed. Their conversations are kept.")


@users.command()
def key(username: Username, label: Annotated[str, typer.Option(help="What it is for.")] = "") -> None:
    """Make an API key and print it, this once."""

    print(_as_owner(lambda desk, owner: desk.installation.make_key(owner, username, label)))


@users.command()
def keys(
    username: Username, revoke: Annotated[str | None, typer.Option(help="The id of a key to end.")] = None
) -> None:
    """List someone's API keys, or revoke one."""
    from datetime import datetime

    if revoke is not None:
        _as_owner(lambda desk, owner: desk.installation.revoke_key(owner, username, revoke))
        print(f"The key {revoke} no longer works.")
        return
    found = _as_owner(lambda desk, owner: desk.installation.keys_of(owner, username))
    lines = (f"{key.id}  {datetime.fromtimestamp(key.created_at):%Y-%m-%d}  {key.label}" for key in found)
    print("\n".join(lines) or f"{username} has no API keys.")


def _as_owner(work: Callable[[Desk, Person], Awaitable[T]]) -> T:
    import asyncio

    from chat_app.desk.access import OWNER
    from chat_app.desk.config import Mode
    from chat_app.desk.desk import Desk

    async def run() -> T:
        async with Desk.open(mode=Mode(local=True)) as desk:
            return await work(desk, OWNER)

    return asyncio.run(run())


async def _workspace_id(desk: Desk, name_or_folder: str) -> str:
    from chat_app.desk.errors import Refused
    from chat_app.workspace.folders import find_workspace

    try:
        await desk.definitions.folder_of(name_or_folder)
    except Refused:
        return find_workspace(name_or_folder).name
    return name_or_folder


def _read_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))

    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").partition("\n")[0].removesuffix("\r")
    except UnicodeDecodeError:
        raise typer.BadParameter(
            "Standard input is not UTF-8 text. Give the password on one line, in UTF-8."
        ) from None


async def _print_link(desk: Desk, owner: Person, username: str) -> None:
    from chat_app.desk.accounts import members

    address = str(desk.callers.settings.public_url or "http://127.0.0.1:8000").rstrip("/")
    secret = await desk.installation.invite(owner, username)
    print(f"This link works once, for {members.INVITATION_DAYS} days: {address}/invitation?code={secret}")
