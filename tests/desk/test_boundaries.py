"""Who may reach the store, and who may act. import-linter checks the rest, but cannot see names."""

import ast
from importlib import import_module
from inspect import isfunction, ismodule
from pathlib import Path

import pytest

import chat_app
from chat_app.desk.access import OWNER, Member
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from tests.support.accounts import add_account
from tests.support.workspaces import converse, write_workspace


def store_uses(source):
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and node.attr in ("db", "_db"):
            found.append(ast.unparse(node))
        elif isinstance(node, ast.Import):
            found += [each.name for each in node.names if each.name.startswith("chat_app.store")]
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("chat_app.store"):
            for each in node.names:
                value = getattr(import_module(node.module), each.name, None)
                if value is None or isfunction(value) or ismodule(value) or each.name == "Database":
                    found.append(each.name)
    return found


@pytest.mark.parametrize("package", ["cli", "web", "scenarios", "views"])
def test_only_the_desk_queries_the_store(package):
    files = list((Path(chat_app.__file__).parent / package).rglob("*.py"))
    uses = {str(file): store_uses(file.read_text(encoding="utf-8")) for file in files}
    assert files and not {file: found for file, found in uses.items() if found}


def test_a_query_is_noticed_and_a_value_type_is_not():
    source = "from chat_app.store import turns; from chat_app.store.threads import Thread, get; desk.db"
    assert store_uses(source) == ["turns", "get", "desk.db"]


async def test_a_workspaces_administrator_cannot_manage_the_installations_accounts(desk):
    await add_account(desk, "noor", shop="user")
    admin = Member(id="ada", name="Ada", role="admin", workspace="shop")
    for attempt in (
        desk.installation.everyone(admin),
        desk.installation.make_key(admin, "noor"),
        desk.installation.set_password(admin, "noor", "a long new password"),
        desk.installation.remove(admin, "noor"),
        desk.members.grant(admin, "shop", "noor", "admin", None),
    ):
        with pytest.raises(Refused) as refusal:
            await attempt
        assert refusal.value.reason == "forbidden"
    assert (await desk.installation.find(OWNER, "noor")).memberships["shop"].role == "user"


async def test_a_desk_that_is_given_no_mode_shows_a_user_no_prompt(desk, tmp_path):
    folder = write_workspace(
        tmp_path / "shop", {"clerk": {}}, people={"ana": {"name": "Ana"}}, sees={"user": "details"}
    )
    turn = await (await converse(desk, folder, person="ana")).ask("Hello")
    async with Desk.open() as default:
        await default.add_workspace(folder)
        read = await default.threads.read_turn(turn.person, turn.id)
    assert turn.steps[0].prompt and read.steps[0].prompt is None
