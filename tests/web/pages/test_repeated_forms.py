"""A form that is sent again is done once, and shows what the first did."""

import asyncio
import re
import time
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from fastapi.routing import iter_route_contexts
from sqlalchemy import select, update

from chat_app.desk.access import OWNER
from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.store import submissions
from chat_app.store.schema import all_tables
from chat_app.web import pages
from chat_app.web.app import create_app
from chat_app.web.pages.layout import REPEATABLE_PATHS, CurrentPage, frame_of
from tests.support.accounts import PASSWORD, add_account, client_of
from tests.support.workspaces import write_workspace

CHOSEN = {"password": PASSWORD, "again": PASSWORD}


@pytest.fixture
async def app(desk, tmp_path):
    await desk.add_workspace(write_workspace(tmp_path / "shop", {"clerk": {}}))
    desk.mode.local = False
    return create_app(desk)


@pytest.fixture
async def ada(desk, app):
    return client_of(app, await add_account(desk, "ada", shop="admin"))


async def form_on(client, page, action, **typed):
    """Opens the page, and gives a function that sends one of its forms as a browser would."""
    form = BeautifulSoup((await client.get(page)).text, "html.parser").select_one(f'[action^="{action}"]')
    fields = {field["name"]: field["value"] for field in form.select("input[type=hidden]")} | typed
    return lambda by=client, **changed: by.post(form["action"], data=fields | changed)


def secret_in(reply):
    return re.search(r"fd_[0-9a-f]{16}_[0-9a-f]{64}", reply.text)[0]


async def keys(desk):
    return [key.label for key in await desk.installation.keys_of(OWNER, "ada") if key.label]


async def invitation(ada):
    invite = await form_on(ada, "/people", "/people/invite", username="noor", role="user")
    return f"/invitation?code={secret_in(await invite())}"


def test_no_form_escapes_the_mechanism(app):
    def takes_a_frame(dependant):
        return dependant.call is frame_of or any(map(takes_a_frame, dependant.dependencies))

    for_programs = ("/v1/", "/a2a/", "/widget/")  # Their messages and cards have ids of their own.
    routes = [
        route
        for route in iter_route_contexts(app.routes)
        if set(route.methods or ()) - {"GET", "HEAD"} and not route.path.startswith(for_programs)
    ]
    by_hand = [
        path.name
        for path in Path(pages.__file__).parent.rglob("*.html")
        if re.search(r"""method=["']?post""", path.read_text(encoding="utf-8"), re.IGNORECASE)
    ]

    assert len(routes) > 20
    assert [route.path for route in routes if not takes_a_frame(route.dependant)] == [], "Take a CurrentPage."
    assert {name for name in by_hand if not name.startswith("inbox")} == {"forms.html"}, "Use forms.form."
    exempt = {route.endpoint.__module__ for route in routes if route.path.startswith(REPEATABLE_PATHS)}
    assert exempt == {"chat_app.web.pages.inbox", "chat_app.web.pages.tokens"}


async def test_a_reload_shows_the_same_key_and_a_fresh_page_makes_another(desk, ada):
    make = await form_on(ada, "/account", "/account/keys", label="reports")

    first, reloaded = await make(), await make()

    assert secret_in(first) == secret_in(reloaded) and await keys(desk) == ["reports"]
    await (await form_on(ada, "/account", "/account/keys", label="reports"))()
    assert await keys(desk) == ["reports", "reports"]


async def test_clicks_that_reach_two_replicas_at_once_show_one_link_that_works(desk, ada, tmp_path):
    invite = await form_on(ada, "/people", "/people/invite", username="noor", role="user")
    async with Desk.open(mode=Mode(local=True)) as replica:
        await replica.add_workspace(tmp_path / "shop")
        replica.mode.local = False
        there = client_of(create_app(replica))
        there.cookies.update(ada.cookies)

        replies = await asyncio.gather(*(invite(by) for by in (ada, there) * 3))

    (link,) = set(map(secret_in, replies))
    assert await desk.callers.authenticate("invitation", link)


async def test_a_double_click_creates_one_agent_and_leads_to_it(desk, ada):
    create = await form_on(ada, "/studio/new", "/studio/new", name="Billing", description="Invoices.")

    replies = [*await asyncio.gather(create(), create()), await create()]

    assert {reply.headers["location"] for reply in replies} == {"/studio/agents/billing?workspace=shop"}
    assert set((await desk.definitions.refresh("shop")).written) == {"clerk", "billing"}


async def test_accepting_an_invitation_twice_signs_in_whichever_reply_arrives(app, desk, ada):
    noor = client_of(app)
    accept = await form_on(noor, await invitation(ada), "/invitation", **CHOSEN)

    replies = [*await asyncio.gather(accept(), accept()), await accept(), await accept(client_of(app))]

    (login,) = {reply.cookies["frontdesk_login"] for reply in replies}
    assert (await desk.callers.authenticate("login", login)).account.id == "noor"


async def test_resending_an_invitation_after_its_login_has_ended_signs_nobody_in(app, desk, ada):
    accept = await form_on(client_of(app), await invitation(ada), "/invitation", **CHOSEN)
    await accept()
    await desk.installation.sign_out(OWNER, "noor")

    reply = await accept()

    assert reply.status_code == 404 and "frontdesk_login" not in reply.cookies


async def test_one_sign_in_page_works_again_after_signing_out(app, ada):
    client = client_of(app)
    sign_in = await form_on(client, "/sign-in", "/sign-in", username="ada", password=PASSWORD)
    for _ in range(2):
        await asyncio.gather(sign_in(), sign_in())
        assert (await client.get("/account")).status_code == 200
        sign_out = await form_on(client, "/account", "/sign-out")
        assert [(await sign_out()).headers["location"] for _ in range(2)] == ["/sign-in"] * 2


async def test_a_password_is_changed_once_without_a_complaint_about_the_old_one(ada):
    new = {"current": PASSWORD, "password": "a new long password", "again": "a new long password"}
    change = await form_on(ada, "/account", "/account/password", **new)
    assert [(await change()).status_code for _ in range(2)] == [303, 303]


async def test_a_refused_form_works_once_it_or_the_cause_is_mended(desk, ada):
    make = await form_on(ada, "/account", "/account/keys", label="x" * 101)
    assert [reply.status_code for reply in await asyncio.gather(make(), make())] == [400, 400]
    assert (await make(label="reports")).status_code == 200

    add = await form_on(ada, "/people", "/people/membership", form="add", username="ben", role="user")
    assert (await add()).status_code == 404
    await add_account(desk, "ben")
    assert (await add()).status_code == 303


async def test_a_form_that_led_to_signing_in_works_afterwards(desk, ada):
    make = await form_on(ada, "/account", "/account/keys", label="reports")
    await desk.installation.sign_out(OWNER, "ada")
    assert (await make()).headers["location"].startswith("/sign-in")

    ada.cookies.delete("frontdesk_login")
    await ada.post("/sign-in", data={"username": "ada", "password": PASSWORD})

    assert (await make()).status_code == 200 and await keys(desk) == ["reports"]


async def test_an_old_form_undoes_no_later_one_and_says_so(desk, ada):
    await add_account(desk, "ben", shop="user")
    save = await form_on(ada, "/people", "/people/membership", username="ben")
    await save(role="admin")
    await save(role="operator")

    page = await ada.get((await save(role="admin")).headers["location"])

    assert "had already been sent" in page.text
    assert (await desk.installation.find(OWNER, "ben")).memberships["shop"].role == "operator"


@pytest.mark.parametrize("since", ["signed out", "an hour", "another form"])
async def test_a_key_is_not_shown_again_later(desk, ada, monkeypatch, since):
    make = await form_on(ada, "/account", "/account/keys", label="reports")
    key = secret_in(await make())
    if since == "signed out":
        await desk.installation.sign_out(OWNER, "ada")
    elif since == "an hour":
        monkeypatch.setattr(submissions, "time", lambda: time.time() + 3601)
    else:
        await make(label="")

    reply = await make()

    assert reply.status_code == 409 and "had already been sent" in reply.text and key not in reply.text
    assert await keys(desk) == ["reports"]


async def test_the_store_holds_no_key_link_login_or_password_in_clear(app, desk, ada):
    key = secret_in(await (await form_on(ada, "/account", "/account/keys"))())
    link, noor = await invitation(ada), client_of(app)
    await (await form_on(noor, link, "/invitation", **CHOSEN))()

    tables = all_tables().sorted_tables
    stored = await desk.db.read(lambda connection: str([connection.execute(select(t)).all() for t in tables]))

    assert stored.count("'done'") == 3
    assert not any(each[-20:] in stored for each in (key, link, noor.cookies["frontdesk_login"], PASSWORD))


async def test_files_count_as_fields_and_reach_the_route_whole(app, ada):
    received = []

    @app.post("/upload")
    async def upload(page: CurrentPage):
        received.append(await page.form["file"].read())

    for contents in (b"one", b"one", b"two"):
        await ada.post("/upload", data={"form_id": "1"}, files={"file": ("a.txt", contents)})

    assert received == [b"one", b"two"]


@pytest.mark.parametrize("ending", ["exception", "dead process"])
async def test_a_form_whose_outcome_is_unknown_is_not_run_again(app, desk, ada, ending):
    runs = []

    @app.post("/fragile")
    async def fragile(page: CurrentPage):
        runs.append(page.form)
        raise RuntimeError("halfway")

    with pytest.raises(RuntimeError):
        await ada.post("/fragile", data={"form_id": "1"})
    if ending == "dead process":
        orphan = update(submissions.submissions).values(state="running", process="gone")
        await desk.db.write(lambda connection: connection.execute(orphan).rowcount)

    reply = await ada.post("/fragile", data={"form_id": "1"})

    assert (reply.status_code, len(runs)) == (409, 1) and "cannot tell whether it was done" in reply.text


async def test_an_old_row_does_not_bring_back_someone_who_was_removed(desk, ada):
    await add_account(desk, "ben", shop="user")
    save = await form_on(ada, "/people", "/people/membership", username="ben")
    await desk.members.set_membership(OWNER, "shop", "ben", None)
    reply = await save(role="admin")
    assert (reply.status_code, "has been removed" in reply.text) == (409, True)
    assert (await desk.installation.find(OWNER, "ben")).memberships == {}
