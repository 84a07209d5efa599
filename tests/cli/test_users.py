import json
import re

import pytest
from typer.testing import CliRunner

from chat_app.cli.commands.users import commands
from chat_app.desk.errors import Refused
from chat_app.workspace.mistakes import WorkspaceError
from tests.support.accounts import on_store

PASSWORD = "mañana 密码 €uro"


def users(line, stdin=b""):
    done = CliRunner().invoke(commands, ["users", *line.split()], input=stdin, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout.strip()


def sign_in(home, password=PASSWORD):
    return on_store(home, lambda desk: desk.logins.with_password("noor", password, "127.0.0.1"))


def opens(home, kind, secret):
    return on_store(home, lambda desk: desk.callers.authenticate(kind, secret)) is not None


@pytest.mark.parametrize(
    ("encoding", "ending"),
    [
        ("utf-8", ""),
        ("utf-8-sig", "\r\n"),
    ],
)
def test_a_password_is_read_as_any_shell_or_editor_wrote_it(home, encoding, ending):
    users("add Noor --workspace hotel", (PASSWORD + ending).encode(encoding))
    assert opens(home, "login", sign_in(home))


def test_roles_are_granted_listed_and_revoked():
    users("add noor --workspace hotel --role Admin --no-password --email noor@example.com")
    users("grant noor litoral --role operator --group staff,nights --group claims")
    assert "litoral: operator, staff, nights, claims" in users("list")

    users("revoke noor litoral")
    assert json.loads(users("list --json"))["workspaces"] == {"hotel": {"role": "admin", "groups": []}}


def test_a_misspelt_workspace_or_no_password_makes_no_account():
    with pytest.raises(WorkspaceError, match="hotel"):
        users("add noor --workspace hotle --no-password")
    with pytest.raises(Refused, match="from 10 to 256"):
        users("add noor --workspace hotel")
    assert "There are no accounts" in users("list")


def test_a_key_works_until_it_is_revoked(home):
    users("add bot --workspace hotel --no-password")
    key = users("key bot --label reports")
    key_id, _, label = users("keys bot").split()
    assert label == "reports" and opens(home, "key", key)

    users(f"keys bot --revoke {key_id}")
    assert not opens(home, "key", key)


def test_signing_out_and_disabling_end_logins_and_enabling_brings_none_back(home):
    users("add noor --workspace hotel", PASSWORD.encode())
    first = sign_in(home)
    users("sign-out noor")
    assert not opens(home, "login", first)

    second = sign_in(home)
    users("disable noor")
    users("enable noor")
    assert not opens(home, "login", second) and sign_in(home)


def test_a_link_is_at_the_public_address_and_a_new_one_replaces_it(home, monkeypatch):
    monkeypatch.setenv("FRONTDESK_PUBLIC_URL", "https://desk.invalid")
    printed = users("add noor --workspace hotel --link") + users("password noor --link")
    codes = re.findall(r"https://desk.invalid/invitation\?code=(fd_[0-9a-f_]+)", printed)
    assert [opens(home, "invitation", code) for code in codes] == [False, True]


def test_a_removed_account_leaves_only_a_username_that_nobody_can_take():
    users("add noor --workspace hotel --no-password --name Haddad --email haddad@example.com")
    users("remove noor")

    assert users("list") == "noor noor (disabled)"
    with pytest.raises(Refused, match="is taken"):
        users("add noor --workspace hotel --no-password")


def test_a_password_that_is_not_text_is_explained():
    line = ["users", "add", "noor", "--workspace", "hotel"]
    done = CliRunner().invoke(commands, line, input=bytes(range(256)) * 4)
    assert done.exit_code == 2 and "not UTF-8 text" in done.output


def test_what_is_left_out_of_a_grant_stays_as_it_was():
    def after(line):
        users(line)
        return tuple(json.loads(users("list --json"))["workspaces"]["hotel"].values())

    users("add noor --workspace hotel --role admin --group staff,Nights,STAFF --no-password")
    with pytest.raises(Refused, match="is taken"):
        users("add noor --workspace hotel --no-password")

    assert after("grant noor hotel") == ("admin", ["staff", "Nights"])
    assert after("grant noor hotel --role builder") == ("builder", ["staff", "Nights"])
    assert after("grant noor hotel --group claims") == ("builder", ["claims"])
    assert after("grant noor hotel --group=") == ("builder", [])


def test_a_revoked_role_ends_a_link_and_a_disabled_account_gets_none(home):
    code = users("add noor --workspace hotel --link").rpartition("=")[2]
    assert opens(home, "invitation", code)
    users("revoke noor hotel")
    assert not opens(home, "invitation", code)

    users("disable noor")
    with pytest.raises(Refused, match="disabled"):
        users("password noor --link")


def test_a_password_that_is_not_utf_8_is_refused_and_not_guessed_at():
    arguments = ["users", "add", "Noor", "--workspace", "hotel"]
    done = CliRunner().invoke(commands, arguments, input=PASSWORD.encode("utf-16"))
    assert done.exit_code == 2 and "UTF-8" in done.output
