"""Export, erasure and retention of visitors' data."""

import asyncio
import io
import json
import os
import time
from zipfile import ZipFile

import pytest
from sqlalchemy import update

from chat_app.desk.accounts import names
from chat_app.desk.errors import Refused
from chat_app.store import notes, privacy, threads
from tests.support.command import frontdesk
from tests.support.visitors import bearer, sign
from tests.web.visitors.conftest import ADMIN, OPERATOR

ANA = {
    "sub": "CUSTOMER-17",
    "name": "ANA-RUIZ",
    "email": "ana@shop.example",
    "attributes": {"plan": "GOLD-PLAN"},
}


async def busy_customer(shop):
    """She chats as a guest, signs in, and chats again."""
    guest, token = await shop.guest(), sign("shop", **ANA)
    anonymous = await shop.person(guest)
    await shop.decide(guest, await shop.turn(guest, "AS-A-GUEST remember book"))
    await shop.merge(token, guest)
    await shop.turn(token, "SIGNED-IN hand_off")
    return anonymous, await shop.person(token)


async def test_an_export_by_customer_id_holds_all_that_is_theirs_and_nothing_else(shop):
    _, ana = await busy_customer(shop)
    await shop.turn(sign("shop", "customer-17"), "SOMEONE-ELSE")
    data, file = shop.desk.customer_data, io.BytesIO()

    await data.export(ADMIN, await data.by_customer_id(ADMIN, "shop", " CUSTOMER-17\n"), file)

    archive = ZipFile(file)
    me, whole = json.loads(archive.read("me.json")), b"".join(map(archive.read, archive.namelist()))
    assert (me["person"]["attributes"], me["notes"][0]["text"]) == (ANA["attributes"], "Likes tea.")
    assert b"AS-A-GUEST" in whole and b"SIGNED-IN" in whole and b"SOMEONE-ELSE" not in whole
    [entry] = await shop.desk.audit_log.entries(ADMIN, "shop", action="customer_exported")
    assert (entry.actor, entry.subject) == ("root", ana.id)


@pytest.mark.parametrize("by", ["an administrator", "herself"])
async def test_an_erasure_leaves_nothing_that_names_them(shop, by):
    anonymous, ana = await busy_customer(shop)
    bob, data = sign("shop", "c-2"), shop.desk.customer_data
    await shop.turn(bob)

    if by == "herself":
        reply = await shop.http.post("/v1/privacy/erase?workspace=shop", headers=bearer(sign("shop", **ANA)))
        assert reply.is_success, reply.text
    else:
        await data.erase(ADMIN, await data.by_customer_id(ADMIN, "shop", "CUSTOMER-17"))

    for trace in ("CUSTOMER-17", "ANA-RUIZ", "ana@shop", "GOLD-PLAN", "AS-A-GUEST", "SIGNED-IN", "Likes tea"):
        assert await shop.rows_holding(trace) == set(), trace
    await shop.desk.db.write(privacy.finish_erasures, time.time() + 2 * 86400)
    for id in (ana.id, anonymous.id):
        assert await shop.rows_holding(id) <= {"arrivals"}
    assert len(await shop.threads(bob)) == 1


async def test_an_anonymous_guest_is_found_by_the_label_that_staff_see(shop):
    guest, other, data = await shop.guest(), await shop.guest(), shop.desk.customer_data
    for token in (guest, other):
        await shop.turn(token)
    id = (await shop.person(guest)).id
    code = names.code(id)

    for typed in (code, f"Invitado {code} ", code.lower().replace("-", " "), id):
        found = await data.by_label(ADMIN, "shop", typed)
        assert found.id == id
    await data.erase(ADMIN, found)
    assert [len(await shop.threads(token)) for token in (guest, other)] == [0, 1]


@pytest.mark.parametrize("settings", [{"reviewer": None}])
async def test_it_is_no_way_for_staff_to_read_or_erase_what_they_may_not(shop):
    await shop.turn(sign("shop", "c-1"))
    await shop.desk.start_thread(OPERATOR, "shop")
    data = shop.desk.customer_data
    customer = await data.by_customer_id(ADMIN, "shop", "c-1")
    attempts = [
        ("forbidden", data.export(ADMIN, customer, io.BytesIO())),
        ("forbidden", data.erase(OPERATOR, customer)),
        ("forbidden", data.erase(ADMIN.model_copy(update={"workspace": "bank"}), customer)),
        ("not_found", data.get(ADMIN, "shop", OPERATOR.id)),
        ("not_found", data.by_customer_id(ADMIN, "shop", "C-1")),
        ("not_found", data.by_label(ADMIN, "shop", "")),
    ]
    for reason, attempt in attempts:
        with pytest.raises(Refused) as refusal:
            await attempt
        assert refusal.value.reason == reason


@pytest.mark.parametrize("settings", [{"keep_days": 30}])
async def test_retention_deletes_what_is_known_of_those_who_stopped_coming(shop):
    regular, db = sign("shop", "c-2"), shop.desk.db
    for token in (sign("shop", **ANA), await shop.guest(), regular):
        await shop.turn(token, "remember")
    await db.write(notes.add, notes.NoteFilter("shop", "olga", "front"), "A member's note.", 5)
    long_ago = time.time() - 31 * 86400
    await db.write(lambda connection: connection.execute(update(notes.notes).values(created_at=long_ago)))
    await db.write(lambda connection: connection.execute(update(threads.threads).values(updated_at=long_ago)))
    await shop.turn(regular, "remember")

    await shop.desk.jobs.run_once()

    owners = await db.read(lambda connection: {row.owner for row in connection.execute(notes.notes.select())})
    assert owners == {"olga", (await shop.person(regular)).id}
    assert await shop.rows_holding("CUSTOMER-17") == await shop.rows_holding("ANA-RUIZ") == set()


async def test_the_commands_export_and_erase_by_customer_id(shop, tmp_path):
    token, archive = sign("shop", **ANA), tmp_path / "ana.zip"
    await shop.turn(token, "remember")

    async def run(*arguments, **options):
        return await asyncio.to_thread(frontdesk, "visitors", *arguments, **options)

    assert (await run("export", "shop", "CUSTOMER-17", "--to", archive)).returncode == 0
    assert "conversations/1/conversation.json" in ZipFile(archive).namelist()
    assert os.name == "nt" or archive.stat().st_mode & 0o077 == 0
    typo = await run("erase", "shop", "CUSTOMER-71", "--yes")
    assert typo.returncode == 2 and "Nothing is stored" in typo.stderr
    declined = await run("erase", "shop", "CUSTOMER-17", stdin=b"n\n")
    assert "ANA-RUIZ. Conversations: 1. Notes: 1." in declined.stdout and await shop.threads(token)
    assert (await run("erase", "shop", "CUSTOMER-17", "--yes")).returncode == 0
    assert await shop.threads(token) == []
