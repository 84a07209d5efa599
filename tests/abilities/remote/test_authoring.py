"""Writing, checking and publishing an agent that runs elsewhere."""

import json

import httpx
import pytest

from chat_app.desk.access import OWNER
from chat_app.desk.errors import Refused
from chat_app.scenarios.comparison import merged
from chat_app.web.app import create_app
from chat_app.workspace.loader import read_workspace
from tests.support.command import frontdesk
from tests.support.model_server import ModelServer
from tests.support.remote import KEY, QUESTION, closed_port, firm
from tests.support.studio import PEOPLE, Screen, edit, publish
from tests.support.workspaces import converse

URL = "https://legal.example/v1"
MISTAKES = {
    "no kind": ({"model": "legal"}, {}, "exactly one of"),
    "two kinds": ({"openai": URL, "a2a": URL}, {}, 'has "openai" and "a2a"'),
    "no scheme": ({"a2a": "legal.example"}, {}, "not a web address"),
    "an unset variable": ({"openai": "${NOWHERE}"}, {}, "${NOWHERE} is not set"),
    "a key for its name": ({"openai": URL, "api_key_env": KEY}, {}, "not the key itself"),
    "a key in a header": ({"openai": URL, "headers": {"X-Api-Key": KEY}}, {}, "holds a secret"),
    "a key in the address": ({"openai": f"{URL}?api-key={KEY}"}, {}, "a password or a key"),
    "a password": ({"openai": f"https://me:{KEY}@legal.example"}, {}, "a password or a key"),
    "a model for A2A": ({"a2a": URL, "model": "legal"}, {}, 'no use of "model"'),
    "no such function": ({"function": "ask_legl"}, {}, 'Did you mean "ask_legal"'),
    "a function that needs more": ({"function": "compare"}, {}, "with a question alone"),
    "memory": ({"openai": URL}, {"memory": True}, 'cannot use "memory"'),
    "collaborators": ({"openai": URL}, {"collaborators": ["front"]}, 'cannot use "collaborators"'),
}
FUNCTIONS = "def ask_legal(question): ...\ndef compare(one, other): ..."


@pytest.mark.parametrize(("remote", "keys", "said"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_named_and_quotes_no_key(tmp_path, remote, keys, said):
    _, [mistake] = read_workspace(firm(tmp_path, remote, keys, tools=FUNCTIONS))

    assert (mistake.file, mistake.line) == ("legal.yaml", 1)
    assert said in str(mistake) and KEY not in str(mistake)


@pytest.mark.parametrize(
    "remote",
    [
        {"openai": "${HERE:-http://localhost:8000/v1}", "headers": {"Authorization": "Bearer ${SET}"}},
        {"a2a": "https://me:${SET}@legal.example/?token=${SET}", "headers": {"X-Team": "support"}},
    ],
)
def test_a_secret_may_come_from_a_variable(tmp_path, remote):
    workspace, mistakes = read_workspace(firm(tmp_path, remote, files={".env": f"SET={KEY}"}))

    assert (mistakes, workspace.warnings) == ([], [])


def test_what_cannot_work_as_written_is_a_warning(tmp_path):
    remote, keys = {"openai": URL, "api_key_env": "UNSET", "timeout": 200}, {"instructions": "Be brief."}
    workspace, mistakes = read_workspace(firm(tmp_path, remote, keys))

    assert not mistakes
    assert {each.path[-1] for each in workspace.warnings} == {"instructions", "api_key_env", "timeout"}


def test_the_single_agent_of_a_comparison_still_consults_it(tmp_path):
    single = merged(read_workspace(firm(tmp_path, URL, others={"billing": {}}))[0])

    assert set(single.agents) == {"front", "legal"}
    assert [link.agent for link in single.agents["front"].collaborators] == ["legal"]


def test_doctor_reaches_each_server_and_asks_it_nothing(tmp_path):
    with ModelServer() as server:
        folder = firm(tmp_path, server.url, others={"tax": {"remote": {"a2a": closed_port()}}})
        done = frontdesk("doctor", folder, "--json")

    assert {line["agent"]: line["ok"] for line in done.lines} == {"legal": True, "tax": False}
    assert (done.returncode, server.requests) == (1, [])


@pytest.fixture
async def shop(desk, tmp_path):
    with ModelServer("Thirty days.") as server:
        remote = {"openai": "${LEGAL_URL}", "api_key_env": "LEGAL_KEY"}
        files = {".env": f"LEGAL_URL={server.url}\nLEGAL_KEY={KEY}"}
        link = {"keywords": ["notice"], "relay": True}
        server.folder = firm(tmp_path, remote, link=link, name="shop", files=files, people=PEOPLE)
        await desk.add_workspace(server.folder)
        yield server


@pytest.fixture
async def visit(desk, shop):
    transport, headers = httpx.ASGITransport(create_app(desk)), {"accept": "text/html"}
    async with httpx.AsyncClient(
        transport=transport, base_url="http://localhost", headers=headers, follow_redirects=True
    ) as client:

        async def visit(path):
            return Screen(client, await client.get(f"/studio{path}", params={"as": "bea"}))

        yield visit


async def test_a_builder_edits_and_publishes_it_and_no_copy_holds_the_address(desk, shop, visit):
    page = await visit("/agents/legal")
    saved = await page.press("Save", {"description": "Leases too.", "audience": "role:user"})
    shown = [page, saved, await visit(""), await visit("/publish")]
    await publish(desk, "legal")
    shown.append(await visit("/agents/legal/versions"))
    await desk.write_back.pull(OWNER, "shop")
    [version] = await desk.releases.history(OWNER, "shop", "legal")

    assert [each.status for each in shown] == [200] * 5 and page.value("instructions") is None
    for text in (page.text, version.definition, (shop.folder / "legal.yaml").read_text()):
        assert "${LEGAL_URL}" in text and shop.origin not in text and KEY not in text
    assert json.loads(version.definition)["description"] == "Leases too."
    assert (await (await converse(desk, shop.folder)).ask(QUESTION)).answer == "Thirty days."


async def test_the_studio_cannot_set_change_or_copy_an_address(desk, shop, visit):
    elsewhere, bea = {"openai": closed_port()}, desk.person("shop", "bea")
    page = await visit("/agents/legal")
    seen = json.dumps(json.loads(page.value("seen")) | {"remote": elsewhere})
    await page.press("Save", {"seen": seen, "remote.openai": elsewhere["openai"], "description": "Leases."})
    for agent in ("legal", "front"):
        await edit(desk, agent, remote=elsewhere)
    await desk.drafts.create(bea, "shop", {"name": "Tax", "description": "Tax.", "remote": elsewhere})
    with pytest.raises(Refused, match="only a file"):
        await desk.drafts.duplicate(bea, "shop", "legal", str)

    drafts = (await desk.definitions.refresh("shop")).written
    assert {id: agent.remote and agent.remote.openai for id, agent in drafts.items()} == {
        "front": None,
        "legal": "${LEGAL_URL}",
        "tax": None,
    }


async def test_only_the_command_rolls_back_to_an_earlier_address(desk, shop, tmp_path):
    await publish(desk, "legal")
    await desk.add_workspace(firm(tmp_path, URL, name="shop", people=PEOPLE))
    await publish(desk, "legal")

    with pytest.raises(Refused, match="frontdesk rollback shop legal"):
        await desk.releases.roll_back(desk.person("shop", "bea"), "shop", "legal")
    assert await desk.releases.roll_back(OWNER, "shop", "legal") == 1
