import os

import pytest

from tests.cli.test_authoring import run
from tests.support.accounts import add_accounts
from tests.support.workspaces import write_workspace


@pytest.fixture
def shop(tmp_path):
    people = {"noor": {"name": "Noor", "groups": ["Staff"]}}
    return write_workspace(tmp_path / "shop", {"front": {"audience": ["STAFF", "staf"]}}, people=people)


def test_check_names_a_group_that_nobody_is_in(shop):
    status, output = run("check", shop)

    assert (status, output.splitlines()[-1]) == (0, "shop: no mistakes, 1 warning.")
    assert 'front.yaml:1: the audience of "front" names the group "staf", but nobody is in it.' in output
    assert 'Did you mean "Staff"?' in output


@pytest.mark.parametrize(
    ("audience", "told"),
    [
        ("staff", "locks these people out of the chat: Ana, Ada, every guest."),
        ("role:admin", "locks everyone out of the chat: Ana, Noor, Ada, every guest."),
    ],
)
def test_check_names_whom_the_entry_agents_audience_locks_out(tmp_path, home, audience, told):
    people = {"ana": {"name": "Ana"}, "noor": {"name": "Noor", "groups": ["Staff"]}}
    shop = write_workspace(tmp_path / "shop", {"front": {"audience": [audience]}}, people=people, guests=True)
    add_accounts(home, dict(os.environ), ada={"shop": "user"})

    status, output = run("check", shop)

    assert (status, output.splitlines()[-1]) == (0, "shop: no mistakes, 1 warning.")
    assert told in output


def test_an_account_in_the_group_is_somebody(shop, home):
    add_accounts(home, dict(os.environ), ada={"shop": "user Staf"})

    assert run("check", shop) == (0, "shop: no mistakes.\n")
