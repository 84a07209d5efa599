"""Every `/v1` row of the table again, with a website's visitors among the callers and as the owner.

`test_routes.py` fails when a route has no row.
"""

import json
import re
from string import Template

import pytest

from chat_app.store import files, notes, threads
from tests.support.accounts import add_account
from tests.support.model_server import MODEL, ModelServer
from tests.support.serving import serving
from tests.support.v1 import v1_client
from tests.support.visitors import SECRET_FILE, sign, website
from tests.support.workspaces import write_workspace
from tests.web.access.conftest import AGENTS, FILES, SETTINGS, TOOLS, reply
from tests.web.access.table import PRIVATE, ROWS

V1_ROWS = [row for row in ROWS if " /v1/" in row.route]
MEMBERS = {"user": "user", "operator": "operator", "builder": "builder", "admin": "admin"}
SIGNED_IN = {"visitor", "another visitor", "visitor elsewhere"}
CONTENT = re.compile("|".join([PRIVATE, "They asked"]))


def is_allowed(row, who, owner, has_reviewers):
    if row.route == "POST /v1/guests/merge":
        return who in SIGNED_IN
    if who == owner:
        return "owner" in row.allowed
    if who == "nobody" or "elsewhere" in who:
        return "stranger" in row.allowed or (row.anywhere and who != "nobody")
    # All that the table's builder may do in `/v1`, beyond any user, is a reviewer's right.
    is_staff = who in ("operator", "admin") or (who == "builder" and has_reviewers)
    return (who if is_staff else "other") in row.allowed


async def things_for(row, desk, owner):
    """What the row's names stand for, all of it the owner's."""
    uses = row.uses or {}
    tool = "hand_off" if "thread" in uses else "write_off" if "approval" in uses else "refund"
    turn = await owner.ask(f"{PRIVATE} {tool}", "shop")
    whose = notes.NoteFilter("shop", (await desk.db.read(threads.get, turn["thread"])).owner, "front")
    await desk.db.write(files.put, turn["thread"], "private.txt", "upload", PRIVATE.encode(), PRIVATE)
    await desk.db.write(notes.add, whose, PRIVATE, 10)
    return {
        "workspace": "shop",
        "thread": turn["thread"],
        "thread_id": turn["thread"],
        "turn_id": turn["id"],
        "approval_id": turn["approvals"] and turn["approvals"][0]["id"],
        "name": "private.txt",
        "note_id": (await desk.db.read(notes.read, whose))[0].id,
    }


async def callers_of(desk, nobody):
    tokens = {name: (await add_account(desk, name, shop=role)).key for name, role in MEMBERS.items()}
    for name in ("guest", "another guest"):
        tokens[name] = (await nobody.post("/guests", workspace="shop"))["token"]
    tokens["visitor"] = sign("shop", "c-1")
    # No claim makes staff, and no `sub` makes an account's owner.
    tokens["another visitor"] = sign("shop", "user", role="admin", groups=["operator", "admin"])
    tokens["visitor elsewhere"] = sign("vault", "c-1")
    return {"nobody": nobody} | {name: nobody.with_token(token) for name, token in tokens.items()}


@pytest.mark.parametrize(
    ("owner", "has_reviewers"), [("user", False), ("visitor", True), ("visitor", False), ("guest", True)]
)
async def test_each_route_opens_to_its_roles_alone(desk, tmp_path, monkeypatch, owner, has_reviewers):
    settings = SETTINGS | {"prices": {MODEL: {"input": 0, "output": 0}}, "website": website()}
    shop = settings | {"guests": True} | ({"reviewer": "builder"} if has_reviewers else {})
    with ModelServer(reply) as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        for id, chosen in (("shop", shop), ("vault", settings)):
            await desk.add_workspace(
                write_workspace(tmp_path / id, AGENTS, TOOLS, FILES | SECRET_FILE, **chosen)
            )
        outsider = await add_account(desk, "outsider", vault="admin")
        async with serving(desk) as address, v1_client(address) as nobody:
            callers = await callers_of(desk, nobody)
            # `shop` admits guests, so a member of another workspace counts as one of them here.
            callers["member of another workspace"] = nobody.with_token(outsider.key)
            for row in sorted(V1_ROWS, key=lambda row: "erase" in row.route):
                await try_as_everyone(row, desk, callers, owner, has_reviewers)


async def try_as_everyone(row, desk, callers, owner, has_reviewers):
    method, path = row.route.split()
    things = await things_for(row, desk, callers[owner])
    allowed = {who for who in callers if is_allowed(row, who, owner, has_reviewers)}
    # The refused go first, so that what the allowed then do shows that nothing was changed.
    for who in sorted(callers, key=lambda who: (who in allowed, who == owner)):
        address = f"{path.removeprefix('/v1').format_map(things)}?workspace=shop&{row.query}"
        body = json.loads(Template(json.dumps(row.json)).substitute(things))
        got = await callers[who].request(method, address, json=body)
        seen = (row.route, who, got.status_code, got.text[:200])

        if who not in (owner, "operator", "admin") and not (who == "builder" and has_reviewers):
            assert not CONTENT.search(got.text), seen
        if who == "nobody" and who not in allowed:
            assert got.status_code == 401, seen
        elif who not in allowed:
            assert got.status_code in refusals(row, who, owner), seen
        else:
            assert got.status_code == row.status if row.status else got.is_success, seen
            if method != "GET" and "_id}" in path:
                things = await things_for(row, desk, callers[owner])


def refusals(row, who, owner):
    """Someone else's conversation, turn or card reads as missing, exactly like one that never was."""
    if re.search("{(thread|turn|approval)_id}", row.route):
        return (403,) if who == owner and "{approval_id}" in row.route else (404,)
    return 401, 403, 404
