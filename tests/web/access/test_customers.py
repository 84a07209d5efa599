"""A guest, and a presenter in customer view, are sent the same: agents and sources, and no more."""

import re

import httpx
import pytest

from chat_app.desk.access import Member
from chat_app.store import tokens
from chat_app.workspace.definitions import WorkspaceSettings
from tests.support.accounts import ACCOUNTS_ON, add_accounts, on_store
from tests.support.model_server import MODEL, ModelServer, refuses
from tests.support.server import ChatSocket, Server
from tests.support.workspaces import write_workspace
from tests.web.access.conftest import AGENTS, FILES, SETTINGS, TOOLS, reply
from tests.web.access.test_sight import HIDDEN, exported_text

MODEL_NAME = rf"\b{MODEL.partition(':')[2]}\b"
SECRETS = [*(pattern for pattern, needs in HIDDEN.items() if needs != "agents"), MODEL_NAME]
BUILDERS_LINKS = r"/projection/|10,000|/scenario|tours/main|/connect\?|/tokens\?"


class Browser:
    def __init__(self, server, cookies):
        self.url, self.cookies = server.url, {"frontdesk_depth": "detailed", **cookies}
        self.chat = self.get("/chat/shop").url.path

    def get(self, path):
        with httpx.Client(cookies=self.cookies, trust_env=False, timeout=120) as client:
            return client.get(self.url + path, follow_redirects=True)

    def everything_sent(self, message):
        with ChatSocket(self.url + self.chat, cookies=self.cookies) as live:
            self.thread = thread = live.ask(message)["thread"]
        with ChatSocket(self.url + self.chat, thread, self.cookies) as resumed:
            resumed.until("first_interaction")
        paths = (f"{self.chat}/thread/{thread}{end}" for end in ("", "/summary"))
        pages = [self.get(path).text for path in (*paths, f"/receipt/{thread}?depth=detailed")]
        export = exported_text(self.get("/privacy/export").content)
        sent = "\n".join([str(live.events), str(resumed.events), *pages, export])
        return re.sub(r"<style>.*?</style>", "", sent, flags=re.S)

    def builders_routes(self):
        paths = (
            f"/projection/{self.thread}",
            f"{self.chat}/tours",
            f"/studio/scenarios/new?thread={self.thread}",
        )
        return {self.get(path).status_code for path in paths}


@pytest.fixture(scope="module")
def provider():
    with ModelServer(reply) as server:
        yield server


@pytest.fixture(scope="module")
def browsers(tmp_path_factory, provider):
    folder = tmp_path_factory.mktemp("workspaces") / "shop"
    shop = write_workspace(folder, AGENTS, TOOLS, FILES, guests=True, **SETTINGS)
    home = tmp_path_factory.mktemp("accounts")
    people = add_accounts(home, uma={"shop": "user"})
    _, login = on_store(home, lambda desk: desk.db.write(tokens.issue, "login", None, 3600))
    with (
        Server(home, shop, env=ACCOUNTS_ON | provider.env) as public,
        Server(tmp_path_factory.mktemp("local"), shop, env=provider.env) as local,
    ):
        yield {
            "guest": Browser(public, {"frontdesk_login": login}),
            "member": Browser(public, people["uma"].cookies),
            "presenter": Browser(local, {}),
            "customer view": Browser(local, {"frontdesk_shown_to": "customer"}),
        }


def found_in(text, patterns):
    return [pattern for pattern in patterns if re.search(pattern, text)]


@pytest.mark.parametrize("who", ["guest", "customer view"])
def test_a_customer_is_sent_the_agents_and_nothing_else(browsers, who):
    sent = browsers[who].everything_sent("ask_billing")
    assert "Used Agent · Billing" in sent
    assert found_in(sent, [*SECRETS, BUILDERS_LINKS, "chat-depth"]) == []
    assert browsers[who].builders_routes() == {403}


def test_a_member_keeps_tool_calls_and_costs_but_has_no_builders_links(browsers):
    sent = browsers["member"].everything_sent("ask_billing")
    assert set(SECRETS) - set(found_in(sent, SECRETS)) == {"AGENT-INSTRUCTIONS"}
    assert found_in(sent, [r"/projection/|10,000|tours/main"]) == []
    assert browsers["member"].builders_routes() == {403}


def test_a_presenter_keeps_everything(browsers):
    sent = browsers["presenter"].everything_sent("ask_billing")
    assert found_in(sent, [*SECRETS, BUILDERS_LINKS]) == [*SECRETS, BUILDERS_LINKS]
    assert browsers["presenter"].builders_routes() == {200}


@pytest.mark.parametrize(("who", "named"), [("guest", False), ("customer view", False), ("member", True)])
def test_a_providers_failure_names_the_model_to_members_only(browsers, provider, who, named):
    provider.script(refuses(401, "No."))
    sent = browsers[who].everything_sent("Hello")
    assert ("refused the API key" in sent, "could not answer just now" in sent) == (named, not named)
    assert bool(re.search(MODEL_NAME, sent)) == named


@pytest.mark.parametrize(
    ("sees", "guest", "member"),
    [
        ({}, "agents", "details"),
        ({"guest": "steps"}, "steps", "details"),
        ({"user": "details"}, "details", "details"),
        ({"user": "steps", "guest": "agents"}, "agents", "steps"),
        ({"operator": "steps"}, "agents", "details"),
    ],
)
def test_guests_follow_their_own_setting_and_else_the_users(sees, guest, member):
    settings = WorkspaceSettings(entry="front", sees=sees)
    people = (Member(workspace="shop", name="Ana", guest=is_guest) for is_guest in (True, False))
    assert [settings.sight_of(person) for person in people] == [guest, member]


def test_new_guests_and_tabs_cannot_fill_the_disk_with_files_that_they_never_send(site):
    def attach(who):
        secret, file = site.token(who)[1], {"file": ("a.txt", bytes(18 * 2**20))}
        with site.socket(who, secret=secret) as tab:
            path = f"/chat/shop/owner/project/file?session_id={tab.session_id}"
            return site.request(who, "POST", path, secret, files=file).status_code

    assert [attach(who) for who in ("guest", "guest", "guest", "owner")] == [200, 200, 429, 200]
