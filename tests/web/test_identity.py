import pytest
from pydantic import ValidationError

from chat_app.desk.errors import Refused
from chat_app.web.app import create_app
from chat_app.web.identity import choose_mode
from tests.support.accounts import add_account, client_of
from tests.support.workspaces import write_workspace

PROVIDER = {"FRONTDESK_OIDC_ISSUER": "https://id.invalid", "FRONTDESK_OIDC_CLIENT_ID": "desk"}


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
async def test_on_loopback_nobody_signs_in_even_if_there_are_accounts(desk, address):
    await add_account(desk, "ada", shop="admin")
    assert choose_mode(address, ["localhost"])[0].local


@pytest.mark.parametrize(
    ("address", "options", "env"),
    [
        ("0.0.0.0", {}, {}),
        ("127.0.0.1", {"asked": True}, {}),
        ("127.0.0.1", {"hosts": ["desk.invalid"]}, {}),
        ("127.0.0.1", {}, {"FRONTDESK_ACCOUNTS": "1"}),
        ("127.0.0.1", {}, {"FRONTDESK_PUBLIC_URL": "https://desk.invalid"}),
    ],
)
async def test_wherever_strangers_could_come_an_account_is_needed_to_start(
    desk, monkeypatch, address, options, env
):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(Refused, match="frontdesk users add"):
        await desk.logins.require_any_account()

    await add_account(desk, "ada", shop="admin")
    await desk.logins.require_any_account()
    assert not choose_mode(address, **options)[0].local


async def test_a_provider_that_gives_roles_is_enough_to_start_and_the_public_name_is_answered(
    desk, monkeypatch
):
    more = {
        "FRONTDESK_OIDC_ROLES": '{"shop": {"domain:example.com": "user"}}',
        "FRONTDESK_PUBLIC_URL": "https://Desk.invalid:8443",
    }
    for name, value in (PROVIDER | more).items():
        monkeypatch.setenv(name, value)
    await desk.logins.require_any_account()
    mode, hosts = choose_mode("127.0.0.1")
    assert hosts == ["desk.invalid"]
    assert not mode.local


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("PUBLIC_URL", "https://desk.invalid/chat", "only the scheme"),
        ("OIDC_ISSUER", "http://id.invalid", "https://"),
        ("OIDC_CLIENT_ID", "desk", "needs both"),
        ("OIDC_ROLES", '{"shop": {"it": "boss"}}', "'builder' or 'admin'"),
        ("OIDC_ROLES", "shop=admin", "JSON such as"),
        ("OIDC_ROLES", '{"shop": {"*": "user"}}', "domain:example.com.*anyone-in-the-world"),
        ("OIDC_ROLES", '{"shop": {"it": "admin", "tenant: * ": "user"}}', "every account"),
        ("OIDC_ROLES", '{"shop": {"domain:": "user"}}', "one whole domain"),
        ("OIDC_ROLES", '{"shop": {"domain:*.example.com": "user"}}', "one whole domain"),
        ("OIDC_ROLES", '{"shop": {"domain:a.com, b.com": "user"}}', "one whole domain"),
        ("OIDC_ROLES", '{"shop": {"tenant:": "user"}}', "one tenant"),
        ("OIDC_ROLES", '{"shop": {"@example.com": "user"}}', "for a domain"),
        ("OIDC_ROLES", '{"shop": {"it, staff": "user"}}', "several groups"),
        ("OIDC_ROLES", '{"shop": {"it": "user", "IT": "admin"}}', "twice"),
    ],
)
async def test_a_bad_setting_says_what_it_should_be(desk, monkeypatch, name, value, says):
    monkeypatch.setenv(f"FRONTDESK_{name}", value)
    with pytest.raises((ValidationError, Refused), match=says):
        choose_mode("127.0.0.1")


@pytest.mark.parametrize("header", ["x-forwarded-for", "forwarded"])
async def test_local_mode_shows_nothing_through_a_proxy(desk, tmp_path, header):
    await desk.add_workspace(write_workspace(tmp_path / "shop", {"clerk": {}}))
    client = client_of(create_app(desk))

    reply = await client.get("/privacy", headers={header: "127.0.0.2"})

    assert reply.status_code == 403 and "FRONTDESK_PUBLIC_URL" in reply.text
    assert (await client.get("/privacy")).status_code == 200
