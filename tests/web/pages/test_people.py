import asyncio
import re

import pytest

from chat_app.desk.access import OWNER
from chat_app.store import accounts, audit
from chat_app.store.accounts import Membership
from chat_app.web.app import create_app
from tests.support.accounts import PASSWORD, add_account, client_of
from tests.support.workspaces import write_workspace


@pytest.fixture
async def app(desk, tmp_path):
    for name in ("shop", "bank"):
        await desk.add_workspace(write_workspace(tmp_path / name, {"clerk": {}}))
    desk.mode.local = False
    return create_app(desk)


@pytest.fixture
async def admin(desk, app):
    return client_of(app, await add_account(desk, "ada", shop="admin"))


def post(client, action, username, workspace="shop", **fields):
    return client.post(
        f"/people/{action}?workspace={workspace}", data={"username": username, "role": "user", **fields}
    )


def link_in(reply):
    return re.search(r"http://localhost/invitation\?code=\w+", reply.text)[0]


async def accept(app, link):
    client = client_of(app)
    await client.post(link, data={"password": PASSWORD, "again": PASSWORD})
    return client


async def who(desk, client, workspace="shop"):
    caller = await desk.callers.authenticate("login", client.cookies.get("frontdesk_login", ""))
    return caller and desk.callers.member(caller, workspace)


async def test_an_invitation_lets_one_person_in_once_with_their_role_and_groups(app, desk, admin):
    typed = {"name": "<b>Noor</b>", "role": "operator", "groups": " staff，nights, staff,"}
    link = link_in(await post(admin, "invite", "Noor@Example.com ", **typed))

    both = await asyncio.gather(accept(app, link), accept(app, link))

    (noor,) = [person for client in both if (person := await who(desk, client))]
    assert (noor.id, noor.role, noor.groups) == ("noor@example.com", "operator", ["staff", "nights"])
    assert "has been used" in (await client_of(app).get(link)).text
    assert "&lt;b&gt;Noor" in (await admin.get("/people?find=NIGHTS")).text


@pytest.mark.parametrize(
    ("username", "fields", "says"),
    [
        ("ADA", {}, "is taken"),
        ("guest-1", {}, "cannot be a username"),
        ("sso-1", {}, "cannot be a username"),
        ("(terminal)", {}, "cannot be a username"),
        ("noor", {"role": "owner"}, "There is no role"),
        ("noor", {"email": "noor"}, "not an email address"),
    ],
)
async def test_a_bad_invitation_says_why_and_keeps_what_was_typed(admin, username, fields, says):
    reply = await post(admin, "invite", username, name="Noor Haddad", **fields)
    assert says in reply.text and 'value="Noor Haddad"' in reply.text


async def test_a_change_of_role_counts_at_once_and_is_audited(app, desk, admin):
    ben = client_of(app, await add_account(desk, "ben", shop="user"))
    assert (await ben.get("/people")).status_code == 403

    await post(admin, "membership", "ben", role="admin")
    assert (await ben.get("/people")).status_code == 200
    entry = (await desk.db.read(audit.recent, "shop"))[0]
    assert (entry.actor, entry.action, entry.subject) == ("ada", "role_changed", "ben")
    assert entry.details == {"role": "admin", "groups": [], "was": "user"}

    await post(admin, "membership", "ben", do="remove")
    assert "No workspace is open to you" in (await ben.get("/people", follow_redirects=True)).text


async def test_a_workspace_keeps_an_administrator_even_if_two_step_down_together(app, desk, admin):
    ben = client_of(app, await add_account(desk, "ben", shop="admin"))

    replies = await asyncio.gather(post(admin, "membership", "ada"), post(ben, "membership", "ben"))

    assert sorted(reply.status_code for reply in replies) == [303, 409]


async def test_adding_another_workspaces_person_gives_no_power_over_their_account(app, desk, admin):
    ben = client_of(app, await add_account(desk, "ben", bank="admin vault"))
    assert "Ben" not in (await admin.get("/people")).text
    assert (await post(admin, "membership", "ada", "bank", role="admin")).status_code == 404

    await post(admin, "membership", "ben")

    assert "vault" not in (await admin.get("/people")).text
    assert [(await post(admin, action, "ben")).status_code for action in ("link", "shut-out")] == [403, 403]
    assert (await who(desk, ben, "bank")).role == "admin"


async def test_an_account_that_one_administrator_made_cannot_be_passed_off_to_another(app, desk, admin):
    banker = client_of(app, await add_account(desk, "ben", bank="admin"))
    await post(admin, "invite", "carol")

    reply = await post(banker, "membership", "carol", "bank")

    assert reply.status_code == 403 and "made in another workspace" in reply.text
    assert set((await desk.db.read(accounts.get, "carol")).memberships) == {"shop"}


async def test_an_account_that_joins_a_second_workspace_leaves_its_makers_hands_for_good(app, desk, admin):
    link = link_in(await post(admin, "invite", "carol"))

    await desk.members.set_membership(OWNER, "bank", "carol", Membership("admin"))
    await desk.members.set_membership(OWNER, "bank", "carol", None)

    assert await who(desk, await accept(app, link)) is None
    assert (await post(admin, "link", "carol")).status_code == 403


async def test_where_guests_are_admitted_an_account_made_elsewhere_is_a_guest(app, desk, admin, tmp_path):
    await desk.add_workspace(write_workspace(tmp_path / "lobby", {"clerk": {}}, guests=True))
    carol = await accept(app, link_in(await post(admin, "invite", "carol")))

    assert (await who(desk, carol, "lobby")).id.startswith("guest-")
    ada = await who(desk, admin, "lobby")
    assert (ada.id, ada.role) == ("ada", "user")
    assert [each.guest for each in (await who(desk, carol, "lobby"), ada, await who(desk, admin))] == [
        True,
        True,
        False,
    ]


async def test_an_administrator_resets_and_shuts_out_their_own_people(app, desk, admin):
    first = await accept(app, link_in(await post(admin, "invite", "carol")))
    second = await accept(app, link_in(await post(admin, "link", "carol")))
    assert await who(desk, second) and not await who(desk, first)

    await post(admin, "shut-out", "carol")
    assert not await who(desk, second)


async def test_adding_someone_who_is_here_already_changes_nothing_and_says_so(desk, admin):
    await add_account(desk, "ben", shop="builder nights")
    await add_account(desk, "cy", bank="user")

    reply = await post(admin, "membership", "Ben", form="add")
    await post(admin, "membership", "cy", form="add", groups="Staff, nights; STAFF")

    assert reply.status_code == 409 and "is here already" in reply.text
    assert (await desk.installation.find(OWNER, "ben")).memberships["shop"] == Membership(
        "builder", ("nights",)
    )
    assert (await desk.installation.find(OWNER, "cy")).memberships["shop"] == Membership(
        "user", ("Staff", "nights")
    )


async def test_a_directorys_group_names_survive_being_shown_and_saved(desk, admin):
    await add_account(desk, "ben", shop="user CN=IT,DC=example nights")
    shown = re.search(r'value="(CN=[^"]+)"', (await admin.get("/people")).text)[1]

    await post(admin, "membership", "ben", groups=shown)

    assert (await desk.installation.find(OWNER, "ben")).memberships["shop"].groups == (
        "CN=IT,DC=example",
        "nights",
    )


async def removed(desk, username):
    await desk.installation.remove(OWNER, username)


async def removed_and_added_back(desk, name):
    await desk.members.set_membership(OWNER, "shop", name, None)
    await desk.members.set_membership(OWNER, "shop", name, Membership("admin"))


async def demoted_and_promoted(desk, name):
    await desk.members.grant(OWNER, "shop", name, "builder", None)
    await desk.members.grant(OWNER, "shop", name, "admin", None)


async def disabled_and_enabled(desk, name):
    await desk.installation.set_disabled(OWNER, name, True)
    await desk.installation.set_disabled(OWNER, name, False)


async def given_a_password(desk, name):
    await desk.installation.set_password(OWNER, name, "a new long password")


@pytest.mark.parametrize("action", ["invite", "link"])
@pytest.mark.parametrize(
    ("whom", "change"),
    [
        *(("carol", each) for each in (removed_and_added_back, disabled_and_enabled, given_a_password)),
        *(("ada", each) for each in (removed_and_added_back, disabled_and_enabled, demoted_and_promoted)),
        *((whom, removed) for whom in ("carol", "ada")),
    ],
)
async def test_a_link_ends_for_good_with_its_holders_access_or_its_makers(
    app, desk, admin, action, whom, change
):
    reply = await post(admin, "invite", "carol")
    link = link_in(reply if action == "invite" else await post(admin, "link", "carol"))

    await change(desk, whom)

    assert "was withdrawn" in (await client_of(app).get(link)).text
    assert "frontdesk_login" not in (await accept(app, link)).cookies


async def test_a_link_outlives_changes_that_do_not_concern_it(app, desk, admin):
    await desk.members.grant(OWNER, "bank", "ada", "admin", None)
    link = link_in(await post(admin, "invite", "carol"))

    await desk.members.set_membership(OWNER, "bank", "ada", None)
    await post(admin, "membership", "carol", role="operator")

    assert (await who(desk, await accept(app, link))).role == "operator"
