"""Single sign-on, against a real OpenID Connect provider on loopback."""

import json

import httpx
import pytest

from chat_app.desk.access import OWNER
from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.store.accounts import Membership
from chat_app.web.app import create_app
from tests.support.accounts import add_account, client_of
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, identity_provider, person
from tests.support.workspaces import write_workspace

BACK = "http://localhost/sign-in/provider/back"


@pytest.fixture(scope="session")
def provider(tmp_path_factory):
    with (
        identity_provider(tmp_path_factory.mktemp("provider"), BACK) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=60) as client,
    ):
        yield client


@pytest.fixture
async def app(desk, provider, tmp_path, monkeypatch):
    monkeypatch.setenv("FRONTDESK_OIDC_ISSUER", str(provider.base_url))
    monkeypatch.setenv("FRONTDESK_OIDC_CLIENT_ID", CLIENT_ID)
    monkeypatch.setenv("FRONTDESK_OIDC_CLIENT_SECRET", CLIENT_SECRET)
    monkeypatch.setenv("FRONTDESK_OIDC_ROLES", json.dumps({"shop": {"staff": "user", "it": "admin"}}))
    await desk.add_workspace(write_workspace(tmp_path / "shop", {"clerk": {}}))
    desk.mode.local = False
    return create_app(desk)


async def visit_provider(client, provider, subject="1", changed=None, userinfo=None, **claims):
    """Gives the address that the provider sends the browser back to."""
    person.update(subject=subject, id_token=claims, userinfo=userinfo or {})
    there = httpx.URL((await client.get("/sign-in/provider?next=/tokens")).headers["location"])
    return provider.get(there.copy_merge_params(changed or {})).headers["location"]


async def caller_of(desk, client):
    return await desk.callers.authenticate("login", client.cookies.get("frontdesk_login", ""))


async def signed_in(desk, app, provider, **claims):
    client = client_of(app)
    await client.get(await visit_provider(client, provider, **claims))
    return await caller_of(desk, client)


async def test_claimed_groups_give_a_role_and_groups_at_each_sign_in(desk, app, provider):
    email = {"email": "noor@example.com", "email_verified": True}
    noor = desk.callers.member(
        (await signed_in(desk, app, provider, name="Noor", groups=["staff", "it"], **email)), "shop"
    )
    assert (noor.name, noor.email, noor.role, noor.groups) == (
        "Noor",
        email["email"],
        "admin",
        ["it", "staff"],
    )

    later = desk.callers.member((await signed_in(desk, app, provider, name="Noor H", groups="staff")), "shop")
    assert (later.id, later.name, later.role) == (noor.id, "Noor H", "user")
    assert desk.callers.member((await signed_in(desk, app, provider, groups=["sales"])), "shop") is None


async def test_groups_may_be_in_a_nested_claim_and_a_name_at_the_userinfo_endpoint(
    desk, app, provider, monkeypatch
):
    monkeypatch.setenv("FRONTDESK_OIDC_GROUPS_CLAIM", "realm_access.roles")
    caller = await signed_in(desk, app, provider, realm_access={"roles": ["it"]}, userinfo={"name": "Noor"})
    assert (desk.callers.member(caller, "shop").role, caller.account.name) == ("admin", "Noor")


async def test_a_role_given_by_hand_wins_and_a_disabled_account_stays_out(desk, app, provider):
    id = (await signed_in(desk, app, provider, groups=["it"])).account.id
    await desk.members.set_membership(OWNER, "shop", id, Membership("operator", ("nights",)))

    member = desk.callers.member((await signed_in(desk, app, provider, groups=["it"])), "shop")
    assert (member.role, member.groups) == ("operator", ["nights", "it"])

    await desk.installation.set_disabled(OWNER, id, True)
    assert await signed_in(desk, app, provider, groups=["it"]) is None


async def test_a_provider_cannot_name_a_password_account_or_an_unverified_address(desk, app, provider):
    await add_account(desk, "ada", shop="admin")
    alike = {"subject": "ada", "name": "Ada", "preferred_username": "ada", "email": "ada@example.com"}

    member = desk.callers.member((await signed_in(desk, app, provider, groups=["staff"], **alike)), "shop")

    assert member.id.startswith("sso-") and (member.role, member.email) == ("user", None)


async def test_another_replica_finishes_what_one_began(desk, app, provider):
    client = client_of(app)
    back = await visit_provider(client, provider, groups=["staff"])
    async with Desk.open(mode=Mode(local=True)) as replica:
        replica.mode.local = False
        there = client_of(create_app(replica))
        there.cookies.update(client.cookies)
        assert (await there.get(back)).headers["location"] == "/tokens"
    assert desk.callers.member((await caller_of(desk, there)), "shop")


@pytest.mark.parametrize(
    ("how", "logged"),
    [
        ({"changed": {"state": "another"}}, "did not start it"),
        ({"changed": {"nonce": "another"}}, "nonce"),
        ({"changed": {"code_challenge": "x" * 43}}, "invalid_grant"),
        ({"changed": {"prompt": "none login"}}, "login_required"),
        ({"aud": "another-app"}, "aud"),
        ({"iss": "https://another.invalid"}, "iss"),
        ({"exp": 1}, "expired"),
    ],
)
async def test_a_reply_that_does_not_fit_signs_nobody_in(desk, app, provider, caplog, how, logged):
    client = client_of(app)
    reply = await client.get(await visit_provider(client, provider, groups=["it"], **how))

    assert reply.status_code == 400 and "Single sign-on did not work" in reply.text
    assert await caller_of(desk, client) is None
    assert any(logged in line for line in caplog.messages if line.startswith("Single sign-on failed"))


async def test_a_reply_works_only_in_the_browser_that_asked_for_it(desk, app, provider):
    other = client_of(app)
    await other.get(await visit_provider(client_of(app), provider, groups=["it"]))
    assert await caller_of(desk, other) is None


def verified(email):
    return {"email": email, "email_verified": True}


@pytest.mark.parametrize(
    ("rule", "admitted", "refused"),
    [
        (
            "domain:Example.com",
            [verified("a@EXAMPLE.com"), {"hd": "example.com"}, {"userinfo": verified("a@example.com")}],
            [
                {"email": "a@example.com"},
                {"email": "a@example.com", "userinfo": verified("a@mail.invalid")},
                verified("a@notexample.com"),
                verified("a@example.com.invalid"),
                verified("example.com@mail.invalid"),
                {"groups": ["domain:example.com", "*", "anyone-in-the-world"]},
            ],
        ),
        ("tenant:AB-12", [{"tid": "ab-12"}], [{"tid": "ab-13"}, {"groups": ["tenant:ab-12", "ab-12"]}]),
        (
            "Staff",
            [{"groups": ["STAFF"]}, {"groups": "nights, staff"}, {"groups": "nights;Staff"}],
            [{"groups": ["staffers"]}, {"groups": ["nights, staff"]}],
        ),
        ("group:Sales, EMEA", [{"groups": ["sales, emea"]}], [{"groups": ["Sales"]}]),
        ("CN=IT,DC=example", [{"groups": "cn=it,dc=example"}], [{"groups": "CN=HR,DC=example"}]),
        ("anyone-in-the-world", [{}], []),
    ],
)
async def test_a_rule_admits_only_whom_it_names(desk, app, provider, monkeypatch, rule, admitted, refused):
    monkeypatch.setenv("FRONTDESK_OIDC_ROLES", json.dumps({"shop": {rule: "operator"}}))
    for claims in admitted:
        assert (
            desk.callers.member((await signed_in(desk, app, provider, **claims)), "shop").role == "operator"
        ), claims
    for claims in refused:
        assert desk.callers.member((await signed_in(desk, app, provider, **claims)), "shop") is None, claims


async def test_closing_a_workspace_to_the_world_shuts_out_logins_and_keys_that_exist(
    desk, app, provider, monkeypatch, tmp_path
):
    monkeypatch.setenv("FRONTDESK_OIDC_ROLES", '{"shop": {"anyone-in-the-world": "user"}}')
    client = client_of(app)
    await client.get(await visit_provider(client, provider, **verified("a@mail.invalid")))
    key = await desk.installation.make_key(OWNER, (await caller_of(desk, client)).account.id)
    assert (await client.get("/privacy")).status_code == 200

    monkeypatch.setenv("FRONTDESK_OIDC_ROLES", '{"shop": {"domain:example.com": "user"}}')
    async with Desk.open(mode=Mode(local=True)) as restarted:
        await restarted.add_workspace(tmp_path / "shop")
        restarted.mode.local = False
        assert restarted.callers.member((await caller_of(restarted, client)), "shop") is None
        assert restarted.callers.member((await restarted.callers.authenticate("key", key)), "shop") is None


async def test_a_role_that_the_provider_gives_is_not_lowered_by_adding_or_granting(desk, app, provider):
    id = (await signed_in(desk, app, provider, groups=["it"])).account.id
    ada = client_of(app, await add_account(desk, "ada", shop="admin"))

    reply = await ada.post("/people/membership", data={"form": "add", "username": id, "role": "user"})
    with pytest.raises(Refused, match="--role"):
        await desk.members.grant(OWNER, "shop", id, None, ["nights"])

    assert reply.status_code == 409 and (await desk.installation.find(OWNER, id)).memberships == {}


async def test_a_link_ends_when_the_provider_takes_its_makers_role(desk, app, provider):
    admin = desk.callers.member((await signed_in(desk, app, provider, groups=["it"])), "shop")
    link = await desk.members.invite(admin, "shop", "noor", "", "", Membership("admin"))
    assert await desk.callers.authenticate("invitation", link)

    await signed_in(desk, app, provider, groups=["staff"])

    assert await desk.callers.authenticate("invitation", link) is None


async def test_a_member_lands_in_their_workspace_and_anyone_else_is_a_named_guest(
    desk, app, provider, tmp_path
):
    lobby = write_workspace(tmp_path / "lobby", {"clerk": {}}, guests=True, order=0)
    await desk.add_workspace(lobby)
    member, other = client_of(app), client_of(app)
    await member.get(await visit_provider(member, provider, groups=["staff"]))
    await other.get(await visit_provider(other, provider, "2", name="Omar"))
    assert 'href="/chat/shop/sso-' in (await member.get("/privacy")).text

    omar = desk.callers.member(await caller_of(desk, other), "lobby")
    assert f"give an administrator your username: {omar.id}" in (await other.get("/privacy")).text
    assert await desk.audit_log.names(OWNER, "lobby") == {}
    await desk.start_thread(omar, "lobby")
    assert await desk.audit_log.names(OWNER, "lobby") == {omar.id: "Omar"}
