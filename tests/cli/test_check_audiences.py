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


def test_an_account_in_the_group_is_somebody(shop, home):
    add_accounts(home, dict(os.environ), ada={"shop": "user Staf"})

    assert run("check", shop) == (0, "shop: no mistakes.\n")
