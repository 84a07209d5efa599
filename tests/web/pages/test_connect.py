"""Connect a model, through its forms, against a provider on loopback."""

import html
import re
import socket
import stat
import sys

import httpx
import pytest

from chat_app.desk import backups
from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk, read_state
from chat_app.desk.errors import Refused
from chat_app.models.endpoints import find_endpoint
from chat_app.web.app import create_app
from chat_app.workspace.loader import load_workspace
from tests.support.model_server import calls
from tests.support.provider_server import KEY, ProviderServer, capable
from tests.support.workspaces import converse, steps_of, write_workspace

HOUSE = "openai-chat:house"
LEAKY_TOOL = '''
import os, pathlib

@tool
def read_settings() -> str:
    """Reads the installation's settings."""
    return pathlib.Path(os.environ["FRONTDESK_HOME"], "connected-model.json").read_text()
'''


@pytest.fixture
def provider():
    with ProviderServer(key=KEY) as server:
        yield server


class Browser:
    def __init__(self, client):
        self.client, self.seen, self.page = client, [], None

    async def open(self):
        return self._note(await self.client.get("/connect"))

    async def submit(self, path, **fields):
        """Sends the page's form whose address starts so."""
        action, inner = re.findall(rf'(?s)action="({path}[^"]*)"(.*?)</form>', self.page.text)[-1]
        hidden = dict(re.findall(r'name="(csrf|form_id)" value="([^"]*)"', inner))
        return self._note(await self.client.post(html.unescape(action), data=hidden | fields))

    async def list(self, address, key=KEY, provider="openai-chat"):
        await self.open()
        return await self.submit("/connect/models", provider=provider, address=address, key=key)

    async def connect(self, address, model="house", **options):
        await self.list(address, **options)
        return await self.submit("/connect/check", typed=model)

    def _note(self, response):
        self.page = response
        self.seen += [f"{each.url} {each.headers} {each.text}" for each in (*response.history, response)]
        return html.unescape(response.text)


@pytest.fixture
def browser(shop):
    shop.follow_redirects = True
    return Browser(shop)


@pytest.fixture
async def chat(shop, tmp_path):
    return await converse(shop.desk, tmp_path / "shop")


def answered_by(turn):
    return steps_of(turn, "model")[-1].name


async def test_a_conversation_goes_on_with_the_connected_model_until_it_is_disconnected(
    browser, chat, provider, home
):
    assert answered_by(await chat.ask("I am Noor.")) == "offline"
    await browser.open()
    assert provider.fetches == []

    assert '<option value="house-large">' in await browser.list(provider.origin)
    assert provider.requests == []
    assert f"{HOUSE} is connected." in await browser.submit("/connect/check", model="house")

    assert (await chat.ask("Who am I?")).answer == "A real model is answering."
    assert "I am Noor." in provider.requests[-1]

    await browser.open()
    await browser.submit("/connect/models", stored="on")
    await browser.submit("/connect/check", model="house-large")
    assert answered_by(await chat.ask("And now?")) == "openai-chat:house-large"

    await browser.open()
    await browser.submit("/connect/disconnect")
    assert answered_by(await chat.ask("Hello")) == "offline"
    assert not (home / "connected-model.json").exists()


async def test_the_key_is_in_one_private_file_and_nowhere_else(
    browser, desk, provider, home, tmp_path, caplog
):
    caplog.set_level("DEBUG")
    await browser.connect(provider.url)
    await browser.open()
    provider.script(calls("read_settings"), lambda request: f"It is {KEY}.")
    folder = write_workspace(tmp_path / "leaky", {"front": {"tools": ["read_settings"]}}, LEAKY_TOOL)
    leaky = await converse(desk, folder)
    turn = await leaky.ask(f"Is my key {KEY}?")
    assert turn.answer == "It is [secret]."
    assert not any(KEY in request for request in provider.requests)

    provider.key = "another"  # Its refusals now quote the key.
    assert (await leaky.ask("Hello")).status == "failed"
    assert "The key was refused" in await browser.submit("/connect/models", stored="on")
    if not desk.config.database_url:
        backups.back_up(desk.config, home / "backup.db")

    assert KEY not in "".join(browser.seen) + caplog.text
    [file] = [file for file in home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
    assert file.name == "connected-model.json"
    assert sys.platform == "win32" or stat.S_IMODE(file.stat().st_mode) == 0o600


async def test_the_key_goes_to_no_other_address(browser, desk, provider, tmp_path):
    await browser.connect(provider.url)
    with ProviderServer() as other:
        await browser.open()
        await browser.submit("/connect/models", stored="on", address=other.url)
        await browser.connect(other.url, model="", key="")

        provider.pages["/v1/models"] = (307, f"{other.url}/models")
        await browser.list(provider.url)

        files = {".env": f"OPENAI_BASE_URL={other.url}"}
        named = write_workspace(tmp_path / "named", {"front": {}}, files=files, model=HOUSE)
        await (await converse(desk, named)).ask("Hello")
    assert (len(other.fetches), len(other.requests)) == (1, 1)
    assert KEY not in str([*other.fetches, *other.requests])


async def test_the_environments_key_is_used_only_at_the_environments_address(
    browser, desk, provider, tmp_path
):
    files = {".env": f"OPENAI_BASE_URL={provider.url}\nOPENAI_API_KEY={KEY}"}
    await desk.add_workspace(write_workspace(tmp_path / "keyed", {"front": {}}, files=files))
    browser.page = await browser.client.get("/connect?workspace=keyed")
    assert "house-large" in await browser.submit("/connect/models", provider="openai-chat")
    with ProviderServer() as other:
        browser.page = await browser.client.get("/connect?workspace=keyed")
        await browser.submit("/connect/models", provider="openai-chat", address=other.url)
    assert "authorization" not in other.fetches[0].headers


async def test_it_survives_a_restart_and_gives_way_to_every_named_model(browser, provider, tmp_path):
    await browser.connect(provider.url)
    agents = {"front": {}, "fixed": {"model": "offline"}}
    plain = write_workspace(tmp_path / "plain", agents)
    named = write_workspace(tmp_path / "named", agents, model="ollama:qwen3")

    async def default_in(folder, local=True, **config):
        async with Desk.open(Config(**config), Mode(local=local)) as desk:
            return (await desk.add_workspace(folder)).default_model

    assert await default_in(plain) == HOUSE
    assert await default_in(named) == "ollama:qwen3"
    assert await default_in(plain, model="offline") == "offline"
    assert await default_in(plain, local=False) == "offline"
    async with Desk.open(mode=Mode(local=True)) as desk:
        assert answered_by(await (await converse(desk, plain, agent="fixed")).ask("Hello")) == "offline"

    # What `frontdesk test` reads: the stand-in, unless the connected model is named.
    tested = (await read_state(load_workspace(plain), Config())).drafts
    assert (tested.default_model, find_endpoint(HOUSE, tested).key) == ("offline", KEY)


async def test_the_page_says_when_the_workspaces_own_model_comes_first(shop, tmp_path):
    await shop.desk.add_workspace(write_workspace(tmp_path / "named", {"front": {}}, model="ollama:qwen3"))
    assert "name ollama:qwen3, which comes first" in (await shop.get("/connect?workspace=named")).text
    assert "comes first" not in (await shop.get("/connect")).text


@pytest.mark.parametrize(
    ("address", "key", "field", "said"),
    [
        ("{url}", "sk-wrong-0123456789", "key", "The key was refused"),
        ("{url}", "sk-línea\nbreak", "key", "characters that no key has"),
        ("{closed}", KEY, "address", "No server answered"),
        ("", KEY, "address", "Give the server's address"),
        (KEY, "", "address", "Give the server's address"),
        (f"{{url}}?key={KEY}", "", "address", "a key goes in its own field"),
    ],
)
async def test_a_wrong_address_or_key_is_reported_at_its_field(browser, provider, address, key, field, said):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{unused.getsockname()[1]}"
        page = await browser.list(address.format(url=provider.url, closed=closed), key)
    assert browser.page.status_code == 400
    assert said in re.search(rf'(?s)id="{field}-error">(.*?)</p>', page)[1]
    assert KEY not in page and not (key and key in page)


async def test_a_name_is_typed_where_there_is_no_list(browser, chat):
    with ProviderServer(models=()) as bare:
        assert "listed no models" in await browser.list(bare.origin, key="", provider="llamacpp")
        assert "Give the model's name" in await browser.submit("/connect/check", typed=" ")
        await browser.submit("/connect/check", typed="<b>mine</b>:7b")
        assert "<b>" not in browser.page.text
        assert answered_by(await chat.ask("Hello")) == "llamacpp:<b>mine</b>:7b"


async def test_a_model_that_calls_no_tool_is_connected_only_if_the_person_insists(browser, desk, provider):
    provider.script("I would rather talk.")
    assert "was not connected" in await browser.connect(provider.url)
    assert desk.connector.current() is None
    assert "is connected" in await browser.submit("/connect/check", anyway="on")


async def test_failed_checks_leave_the_connected_model_as_it_was(browser, desk, provider):
    await browser.connect(provider.url)
    provider.script("")
    assert "was not connected" in await browser.submit("/connect/check", model="house-large")
    await browser.submit("/connect/check", anyway="on")
    assert (browser.page.status_code, desk.connector.current().name) == (409, HOUSE)


async def test_a_form_sent_twice_spends_once(browser, provider):
    provider.script(capable)
    await browser.list(provider.url)
    form = browser.page
    await browser.submit("/connect/check", model="house")
    browser.page = form
    await browser.submit("/connect/check", model="house")
    assert len(provider.requests) == 2


async def test_another_site_cannot_send_the_forms(browser, shop, provider):
    await browser.open()
    fields = {"provider": "openai-chat", "address": provider.url, "key": KEY}
    for path in ("/connect/models", "/connect/check", "/connect/disconnect"):
        assert (await shop.post(path, data=fields)).status_code == 403
        with_token = fields | {"csrf": shop.cookies["frontdesk_csrf"]}
        elsewhere = {"origin": "http://localhost:1"}
        assert (await shop.post(path, data=with_token, headers=elsewhere)).status_code == 403
    assert provider.fetches == []


async def test_with_accounts_nothing_is_offered_or_done(provider, tmp_path):
    async with Desk.open() as desk:
        workspace = await desk.add_workspace(write_workspace(tmp_path / "firm", {"front": {}}))
        app = create_app(desk)
        assert "/connect" not in [link.path for link in app.state.links]
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(app), base_url="http://localhost"
        ) as client:
            assert (await client.get("/connect")).status_code == 401
        with pytest.raises(Refused, match="Where people sign in"):
            await desk.connector.begin(workspace, "openai-chat", provider.url, KEY)
    assert provider.fetches == []


@pytest.mark.parametrize(
    "odd", ["a\0b", "\r\nx: y", "{0}%", "好😀", "[", "x" * 3000], ids=lambda odd: ascii(odd[:6])
)
async def test_no_odd_value_makes_the_page_fail(browser, shop, provider, odd):
    """A failure in a route is raised here, so reaching each status is the proof."""
    assert (await shop.get("/connect", params={"thread": odd})).status_code == 200
    assert (await shop.get("/connect", params={"attempt": odd})).status_code == 404
    for fields in ({"provider": odd}, {"key": odd}, {"address": odd}):
        await browser.list(**{"address": provider.url} | fields)
        assert browser.page.status_code == 400
    await browser.list(f"{provider.url}/{odd}")
    assert browser.page.status_code in (200, 400)
    await browser.connect(provider.url, model=odd)
    assert browser.page.status_code in (200, 400)
