import io
import json
import time
from decimal import Decimal
from zipfile import ZipFile

from chat_app.store import audit, edits, files, notes, versions
from chat_app.store import privacy as stored
from chat_app.store.schema import all_tables
from tests.support.workspaces import converse


async def tables_holding(desk, words):
    def search(connection):
        return {
            table.name
            for table in all_tables().sorted_tables
            for row in connection.execute(table.select())
            if any(word in str(row) for word in words)
        }

    return await desk.db.read(search)


async def leave_traces(desk, folder, who):
    chat = await converse(desk, folder, person=who)
    await desk.threads.rate(chat.person, (await chat.ask(f"Hi from {who}")).id, 1, f"{who} liked it")
    await desk.db.write(files.put, chat.thread, "año.txt", "upload", f"{who} wrote".encode(), f"{who} wrote")
    await desk.db.write(notes.add, notes.NoteFilter("firm", who, "clerk"), f"{who} likes tea", 10)
    await desk.db.write(audit.record, "firm", who, "signed_in", who, address=f"{who}.example")
    await desk.decide(desk.person("firm", "olga"), (await chat.ask("A refund")).approvals[0].id, True)
    await chat.ask("A human")
    return chat


async def exported(desk, person):
    await desk.privacy.export(person, "firm", file := io.BytesIO())
    with ZipFile(file) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


async def test_an_export_holds_all_that_is_theirs_and_nothing_of_anyone_elses(desk, firm):
    ada, _ = [await leave_traces(desk, firm(), who) for who in ("ada", "bob")]
    found = await exported(desk, ada.person)
    first = json.loads(found["conversations/1/conversation.json"])["turns"][0]
    assert (first["message"], first["rating"], first["comment"]) == ("Hi from ada", 1, "ada liked it")
    assert found["conversations/1/files/año.txt"] == "ada wrote"
    assert json.loads(found["me.json"])["notes"][0]["text"] == "ada likes tea"
    assert "done-in-secret" in str(found)
    assert "bob" not in str(found)


async def test_an_export_hides_what_their_role_may_not_see(desk, firm):
    ada = await leave_traces(desk, firm(sees={"user": "agents"}), "ada")
    everything = str(await exported(desk, ada.person))
    assert "Hi from ada" in everything
    assert [word for word in ("done-in-secret", '"0.01"', "openai-chat") if word in everything] == []


async def test_erasing_leaves_their_name_in_no_table_and_other_people_as_they_were(desk, firm):
    folder = firm(people={"zoe": "Zoe Quill", "bob": "Bob", "olga": {"name": "Olga", "role": "operator"}})
    zoe, bob = [await leave_traces(desk, folder, who) for who in ("zoe", "bob")]
    await desk.start_thread(zoe.person, "firm")
    before = await desk.threads.read_turns(bob.person, bob.thread)
    assert len(await tables_holding(desk, ["zoe", "Quill"])) >= 7

    await desk.privacy.erase(zoe.person, "firm")

    assert await tables_holding(desk, ["zoe", "Quill"]) == set()
    assert await desk.threads.read_turns(bob.person, bob.thread) == before
    assert len(await desk.db.read(audit.recent, "firm", action="signed_in")) == 2


async def test_erasing_does_not_lift_a_cap_and_the_name_goes_when_the_cap_does(desk, firm):
    folder = firm(caps={"person": {"daily_usd": "0.01"}})
    chat = await converse(desk, folder)
    await chat.ask("Hi")
    await desk.privacy.erase(chat.person, "firm")
    await desk.db.write(stored.finish_erasures, time.time())
    assert (await (await converse(desk, folder)).ask("Hi")).status == "budget_exhausted"

    await desk.db.write(stored.finish_erasures, time.time() + 26 * 3600)

    rows = (await desk.usage.report(desk.person("firm", "root"), "firm", "person", 7)).rows
    spent = {who[:8]: row.calls["real"].usd for who, row in rows.items() if "real" in row.calls}
    assert spent["(erased)"] == Decimal("0.01")
    assert not spent.get("ada")


async def test_an_operator_is_unnamed_in_conversations_but_not_in_the_audit_log_while_staff(desk, firm):
    ada = await leave_traces(desk, firm(), "ada")
    olga = desk.person("firm", "olga")
    await desk.hand_offs.mark_present(olga, "firm")
    await desk.hand_offs.claim(olga, ada.thread)
    await desk.hand_offs.reply(olga, ada.thread, "The fee is waived.")

    await desk.privacy.erase(olga, "firm")

    assert await tables_holding(desk, ["olga", "Petrova"]) == {"audit_log"}
    reply = (await desk.threads.read_turns(ada.person, ada.thread))[-1]
    assert (reply.operator, reply.answer) == ("A member of the team", "The fee is waived.")
    assert [each.state for each in await desk.hand_offs.open_to(desk.person("firm", "omar"), "firm")] == [
        "waiting"
    ]

    await desk.privacy.erase(olga.model_copy(update={"role": "user"}), "firm")
    assert await tables_holding(desk, ["olga"]) == set()


async def test_erasing_takes_the_name_off_their_own_versions_and_not_off_a_namesakes(desk, firm):
    await desk.add_workspace(firm(people={"fan": "Bea", "bea": {"name": "Bea", "role": "builder"}}))

    def publish_and_edit(connection):
        number = versions.add(connection, "firm", "retired", "{}", "Bea", None)
        audit.record(connection, "firm", "bea", "publish", "retired", version=number)
        edits.save_agent(connection, edits.AgentEdit("firm", "retired", "{}", None, 0, "Bea"))
        audit.record(connection, "firm", "bea", "edit_agent", "retired")

    await desk.db.write(publish_and_edit)
    await desk.privacy.erase(desk.person("firm", "fan"), "firm")
    assert await tables_holding(desk, ["Bea"]) == {"versions", "agent_edits"}
    await desk.privacy.erase(desk.person("firm", "bea"), "firm")
    assert await tables_holding(desk, ["Bea"]) == set()
