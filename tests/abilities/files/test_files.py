import base64

import pytest

from chat_app.abilities.files.contents import without_formulas
from chat_app.abilities.files.folder import MOST_FILES
from chat_app.abilities.files.uploads import Upload
from chat_app.abilities.helpers import paginate
from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.store import files as stored
from chat_app.text.tokens import estimate_tokens
from tests.support.documents import PICTURE, PNG, pdf
from tests.support.workspaces import converse, steps_of, write_workspace

LOG = "".join(f"Day {day}: calm seas.\n" for day in range(2000)) + "Then the mainsail tore.\n"
GUARDRAILS = [
    {"kind": "personal_data", "at": "input", "action": "mask"},
    {"kind": "blocked_terms", "at": ["input", "output"], "action": "block", "terms": ["Heron"]},
]


@pytest.fixture
def folder(tmp_path):
    agents = {
        "lead": {"files": "write", "collaborators": ["reader", "writer"], "guardrails": GUARDRAILS},
        "reader": {"files": "read"},
        "writer": {"files": "write"},
    }
    people = {"ana": {"name": "Ana"}, "root": {"name": "Root", "role": "admin"}}
    starting = {"files/logs/voyage.txt": LOG, ".env": "KEY=hunter2"}
    return write_workspace(tmp_path / "ship", agents, files=starting, people=people)


@pytest.fixture
def work(desk, folder):
    async def one_turn(*lines, uploads=(), **others):
        with FakeModel(lead=[*lines, says("Done.")], **others) as model:
            chat = await converse(desk, folder, model, live_writes=False)
            turn = await chat.ask(await desk.files.attach(chat.person, chat.thread, "Go", uploads))
        return turn, steps_of(turn, "tool"), model

    return one_turn


async def test_a_long_file_is_searched_and_read_in_pages(work):
    _, [listed, found], _ = await work(calls("list_files"), calls("search_files", query="torn mainsails"))
    [match] = found.output["matches"]
    page = match["page"]
    _, [last, beyond], _ = await work(
        *(calls("read_file", name="Voyage.txt", page=n) for n in (page, page + 1))
    )
    assert listed.output == {"files": [{"name": "logs/voyage.txt", "bytes": len(LOG), "origin": "workspace"}]}
    assert last.output["pages"] == page > 1
    assert last.output["text"].endswith("Then the mainsail tore.\n")
    assert beyond.error.code == "invalid_page"


@pytest.mark.parametrize("text", [LOG, "渡轮九点出发。" * 900, "x" * 9000, ""], ids=range(4))
def test_pages_fit_and_add_up_to_the_text(text):
    pages = paginate(text, 500)
    assert "".join(pages) == text
    assert max(map(estimate_tokens, pages)) <= 510


async def test_no_path_or_link_leads_outside_the_folder(folder, work):
    (folder / "files/key.txt").symlink_to(folder / ".env")
    (folder / "files/up").symlink_to(folder, target_is_directory=True)
    names = ["../.env", "key.txt", "up/lead.yaml", str(folder / ".env")]
    _, steps, model = await work(
        *(calls("read_file", name=n) for n in names), calls("search_files", query="KEY")
    )
    assert [step.error.code for step in steps[:-1]] == ["not_found"] * 4
    assert "hunter2" not in model.seen_by("lead")


async def test_a_written_file_is_offered_and_any_replica_has_it_for_its_owner_alone(desk, folder, work):
    turn, _, _ = await work(calls("write_file", name="résumé.md", content="# Año"))
    assert turn.shown == [{"file": "résumé.md"}]
    async with Desk.open(mode=Mode(local=True)) as replica:
        await replica.add_workspace(folder)
        assert await replica.files.download(turn.person, turn.thread, "résumé.md") == "# Año".encode()
        with pytest.raises(Refused):
            await replica.files.download(replica.person("ship", "root"), turn.thread, "résumé.md")
    _, [other_conversation], _ = await work(calls("read_file", name="résumé.md"))
    assert other_conversation.error.code == "not_found"
    await desk.threads.delete(turn.person, turn.thread)
    assert await desk.db.read(stored.listing, turn.thread) == []


async def test_a_file_needs_a_plain_name_and_cannot_replace_an_upload(desk, work):
    names = ["../a.md", "/tmp/a.md", "run.exe", "", "mine.txt"]
    writes = (calls("write_file", name=name, content="x") for name in names)
    turn, steps, _ = await work(*writes, uploads=[Upload("mine.txt", b"Mine.")])
    assert [step.error.code for step in steps] == ["invalid_name"] * 5
    assert await desk.files.download(turn.person, turn.thread, "mine.txt") == b"Mine."


async def test_a_reader_cannot_write_and_a_writer_is_held_to_the_entry_agents_guardrails(desk, work):
    attempt = [calls("write_file", name="a.md", content="Project Heron"), says("No.")]
    both = calls("ask_reader", question="Write") + calls("ask_writer", question="Write")
    turn, steps, _ = await work(both, reader=attempt, writer=attempt)
    assert [step.error.code for step in steps] == ["unknown_tool", "blocked"]
    assert await desk.files.list_in(turn.person, turn.thread) == []


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("a,=1+1\n-2.5,@x\n", "a,'=1+1\n-2.5,'@x\n"),
        ("a;+cmd()\n", "a;'+cmd()\n"),
        ('"a",-1 200\n', '"a",-1 200\n'),
    ],
)
def test_a_written_table_holds_no_formulas(written, kept):
    assert without_formulas(written) == kept


async def test_uploads_are_read_by_specialists_and_one_name_holds_two_files(work):
    uploads = [Upload("C:\\Users\\ana\\Q1.PDF", pdf([text])) for text in ("Sales rose.", "Sales fell.")]
    reader = [calls("read_file", name="Q1 (2).PDF"), says("They fell.")]
    turn, [read], _ = await work(calls("ask_reader", question="Sales?"), uploads=uploads, reader=reader)
    assert turn.attachments == ["Q1.PDF", "Q1 (2).PDF"]
    assert read.output["text"] == "Sales fell."


async def test_what_is_masked_in_a_message_is_masked_in_an_upload(desk, work):
    upload = Upload("bill.pdf", pdf(["Paid with 4111 1111 1111 1111 today."]))
    turn, _, model = await work(calls("read_file", name="bill.pdf.txt"), uploads=[upload])
    assert "Paid with" in model.seen_by("lead")
    assert "1111 1111" not in model.seen_by("lead")
    assert b"1111 1111" not in await desk.files.download(turn.person, turn.thread, "bill.pdf.txt")


async def test_a_picture_goes_to_a_model_with_the_message(folder, work):
    (folder / "lead.yaml").write_text("{name: Lead, description: Looks., files: read, model: 'ollama:eyes'}")
    _, _, model = await work(uploads=[Upload("photo.png", PNG)])
    [image] = model.requests[0].messages[-1].images
    assert (image.media_type, base64.b64decode(image.base64)) == ("image/png", PNG)


@pytest.mark.parametrize(
    ("name", "make", "told"),
    [
        ("app.exe", lambda: b"MZ", "cannot be read"),
        ("notes.txt", lambda: bytes(range(256)) * 4, "binary"),
        ("big.txt", lambda: bytes(21 * 2**20), "limit is 20 MB"),
        ("scan.pdf", lambda: pdf(PICTURE), "scanned"),
        ("photo.jpg", lambda: b"not a picture", "corrupt"),
        ("photo.png", lambda: PNG, "does not take pictures"),
        ("plan.md", lambda: b"Project Heron", "guardrail"),
    ],
)
async def test_a_bad_upload_is_named_with_the_reason_and_none_is_kept(desk, folder, name, make, told):
    chat = await converse(desk, folder)
    with pytest.raises(Refused, match=f"“{name}” was not attached.*{told}"):
        await desk.files.attach(
            chat.person, chat.thread, "Look", [Upload("a.md", b"Fine."), Upload(name, make())]
        )
    assert await desk.files.list_in(chat.person, chat.thread) == []
    assert (await chat.ask("Hello")).status == "completed"


async def test_a_full_folder_takes_none_of_a_messages_files(desk, folder):
    chat = await converse(desk, folder)
    for number in range(MOST_FILES - 1):
        await desk.db.write(stored.put, chat.thread, f"{number}.md", "upload", b"x", "x")
    with pytest.raises(Refused, match="50 files"):
        await desk.files.attach(chat.person, chat.thread, "", [Upload("a.md", b"A."), Upload("b.md", b"B.")])
    assert len(await desk.files.list_in(chat.person, chat.thread)) == MOST_FILES - 1


async def test_an_assistant_without_files_says_so(desk, tmp_path):
    chat = await converse(desk, write_workspace(tmp_path / "kiosk", {"clerk": {}}))
    with pytest.raises(Refused, match="does not read files"):
        await desk.files.attach(chat.person, chat.thread, "Look", [Upload("a.md", b"Fine.")])


async def test_each_answer_keeps_its_own_file_and_agents_read_the_latest(desk, folder):
    writes = [("summary.md", "First"), ("summary.md", "Second"), ("summary (2).md", "Other")]
    writes += [("summary.md", "First"), ("summary.md", "First")]
    lines = [
        line
        for name, text in writes
        for line in (calls("write_file", name=name, content=text), says("Here."))
    ]
    reads = calls("read_file", name="summary.md") + calls("read_file", name="summary (2).md")
    with FakeModel(lead=[*lines, reads + calls("list_files"), says("Read.")]) as model:
        chat = await converse(desk, folder, model)
        links = [(await chat.ask("Write")).shown[0]["file"] for _ in writes]
        sent = await desk.files.attach(chat.person, chat.thread, "Read", [Upload("summary.md", b"Second")])
        summary, other, listed = steps_of(await chat.ask(sent), "tool")

    downloads = [await desk.files.download(chat.person, chat.thread, link) for link in links]
    assert downloads == [text.encode() for _, text in writes]
    assert (links[0], links[3]) == ("summary.md", links[4])
    assert (summary.output["text"], other.output["text"]) == ("First", "Other")
    assert {(each["name"], each["origin"]) for each in listed.output["files"]} == {
        ("logs/voyage.txt", "workspace"),
        ("summary.md", "agent"),
        ("summary (2).md", "agent"),
        ("summary (4).md", "upload"),
    }


async def test_a_file_from_before_revisions_keeps_its_link_and_can_be_rewritten_in_a_full_folder(
    desk, folder
):
    rewrite = calls("write_file", name="0.md", content="New") + calls("read_file", name="0.md")
    with FakeModel(lead=[rewrite + calls("write_file", name="more.md", content="x"), says("Done.")]) as model:
        chat = await converse(desk, folder, model)
        for number in range(MOST_FILES):
            await desk.db.write(stored.put, chat.thread, f"{number}.md", "agent", b"Old", "Old")
        _, read, more = steps_of(await chat.ask("Write"), "tool")
    assert (read.output["text"], more.error.code) == ("New", "folder_full")
    assert await desk.files.download(chat.person, chat.thread, "0.md") == b"Old"
