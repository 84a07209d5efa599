import io
import json
import time
from zipfile import ZipFile

import pytest

from chat_app.desk.errors import Refused
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.store import handoffs, threads
from tests.support.workspaces import converse, write_workspace

PEOPLE = {
    "ada": {"name": "Ada", "email": "ada@example.com"},
    "bob": {"name": "Bob"},
    "olga": {"name": "Olga", "role": "operator"},
}
PHONE = "+44 7700 900123"


@pytest.fixture
async def chat(desk, tmp_path):
    masks = [{"kind": "personal_data", "at": "input", "action": "mask"}]
    agents = {"front": {"hand_off": True, "guardrails": masks}}
    folder = write_workspace(tmp_path / "firm", agents, people=PEOPLE, keep_days=1)
    model = FakeModel(front=[calls("hand_off", reason="Wants a person"), says("Welcome back.")])
    chat = await converse(desk, folder, model)
    chat.model, chat.ada, chat.olga = model, desk.person("firm", "ada"), desk.person("firm", "olga")
    await chat.ask("A human, please")
    return chat


async def offer(desk, chat, person=None):
    return await desk.contacts.offer(person or chat.ada, await desk.hand_offs.current(chat.ada, chat.thread))


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("  Ada.L+shop@Example.com\n", "Ada.L+shop@Example.com"),
        ("\u202a+34 600\xa011 22 33\u202c", "+34 600 11 22 33"),
        ("微信：ada_88", "微信：ada_88"),
        ("(020) 7946 0000 ext. 4,\nafter 5 pm <b>", "(020) 7946 0000 ext. 4, after 5 pm <b>"),
    ],
)
async def test_operators_see_the_details_as_typed_whatever_the_guardrails_mask(desk, chat, typed, kept):
    assert await desk.contacts.leave(chat.ada, chat.thread, typed) == kept
    [waiting] = (await desk.inbox.contents(chat.olga, "firm")).hand_offs
    assert waiting.contact == kept


async def test_the_form_is_offered_to_whoever_waits_with_their_email_filled_in(desk, chat):
    first = await offer(desk, chat)
    assert (first.details, first.value, first.nobody_available) == (None, "ada@example.com", True)
    assert await offer(desk, chat, chat.olga) is None
    await desk.hand_offs.mark_present(chat.olga, "firm")
    assert not (await offer(desk, chat)).nobody_available

    await desk.contacts.leave(chat.ada, chat.thread, PHONE)
    await desk.hand_offs.claim(chat.olga, chat.thread)
    assert (await offer(desk, chat)).value == PHONE
    await desk.contacts.remove(chat.ada, chat.thread)
    assert await offer(desk, chat) is None


async def test_a_refusal_keeps_what_was_left_before(desk, chat):
    await desk.contacts.leave(chat.ada, chat.thread, PHONE)
    for person, typed, key in [
        (chat.ada, " \u200b - ", "contact.empty"),
        (chat.ada, "a" * 301, "contact.too_long"),
        (desk.person("firm", "bob"), "bob@example.com", "desk.no_thread"),
        (chat.olga, "olga@example.com", "desk.no_thread"),
    ]:
        with pytest.raises(Refused) as refusal:
            await desk.contacts.leave(person, chat.thread, typed)
        assert refusal.value.key == key
    assert (await offer(desk, chat)).details == PHONE

    await desk.hand_offs.take_back(chat.ada, chat.thread)
    with pytest.raises(Refused) as refusal:
        await desk.contacts.leave(chat.ada, chat.thread, PHONE)
    assert refusal.value.key == "desk.not_handed_off"


async def test_no_model_reads_them(desk, chat):
    await desk.contacts.leave(chat.ada, chat.thread, "signal: ada.77")
    await desk.hand_offs.hand_back(chat.olga, chat.thread)
    assert (await chat.ask("Thanks")).answer == "Welcome back."
    assert "ada.77" not in chat.model.seen_by("front")


async def test_they_are_exported(desk, chat):
    await desk.contacts.leave(chat.ada, chat.thread, PHONE)
    await desk.privacy.export(chat.ada, "firm", file := io.BytesIO())
    exported = json.loads(ZipFile(file).read("conversations/1/conversation.json"))
    assert exported["contact_details"] == [PHONE]


@pytest.mark.parametrize("how", ["removal", "erasure", "retention"])
async def test_nothing_of_them_is_left_after(desk, chat, home, how):
    await desk.contacts.leave(chat.ada, chat.thread, PHONE)
    if how == "removal":
        await desk.contacts.remove(chat.ada, chat.thread)
    elif how == "erasure":
        await desk.privacy.erase(chat.ada, "firm")
    else:
        await desk.db.write(threads.change, chat.thread, updated_at=time.time() - 2 * 86400)
        await desk.jobs.run_once()
    assert await desk.db.read(handoffs.contacts, chat.thread) == []
    assert not any(PHONE.encode() in path.read_bytes() for path in home.glob("frontdesk.db*"))
