from bs4 import BeautifulSoup

from chat_app.abilities.files.uploads import Upload
from chat_app.store import files as stored_files
from chat_app.store import notes as stored_notes
from tests.support.workspaces import write_workspace


async def note_about(shop, person, text):
    await shop.desk.db.write(stored_notes.add, stored_notes.NoteFilter("shop", person, "clerk"), text, 10)
    return (await kept(shop, person))[-1].id


async def kept(shop, person="ana"):
    return await shop.desk.notes.list_own(shop.desk.person("shop", person), "shop")


async def post(shop, path, **form):
    await shop.get("/notes?as=ana")
    form["csrf"] = shop.cookies["frontdesk_csrf"]
    return await shop.post(f"{path}?as=ana", data=form, follow_redirects=True)


async def test_a_person_reads_their_own_notes_as_text(shop):
    await note_about(shop, "ana", "</textarea><b>tea")
    await note_about(shop, "omar", "Likes coffee.")
    page = (await shop.get("/notes?as=ana")).text
    assert "&lt;/textarea&gt;&lt;b&gt;tea" in page
    assert "coffee" not in page


async def test_a_note_is_corrected_and_deleted(shop):
    first, second = [await note_about(shop, "ana", text) for text in ("Likes tea.", "Lives in Lima.")]
    theirs = await note_about(shop, "omar", "Likes coffee.")
    assert "was corrected" in (await post(shop, f"/notes/{first}", text="Likes mate.")).text
    await post(shop, f"/notes/{second}", do="delete")
    assert [note.text for note in await kept(shop)] == ["Likes mate."]
    assert (await post(shop, f"/notes/{theirs}", do="delete")).status_code == 404
    await post(shop, "/notes")
    assert (len(await kept(shop)), len(await kept(shop, "omar"))) == (0, 1)


async def test_a_refused_correction_keeps_what_was_typed(shop):
    response = await post(shop, f"/notes/{await note_about(shop, 'ana', 'Tea.')}", text="long " * 100)
    assert response.status_code == 400
    assert "at most 300 characters" in response.text
    assert "long " * 100 in response.text


async def test_a_file_downloads_for_its_owner_and_never_runs_as_a_page(shop):
    thread = await shop.desk.start_thread(shop.desk.person("shop", "ana"), "shop")
    await shop.desk.db.write(stored_files.put, thread.id, "año 1.html", "agent", b"<script>", "<script>")
    response = await shop.get(f"/files/{thread.id}/año 1.html?as=ana")
    assert response.content == b"<script>"
    assert response.headers["content-disposition"] == "attachment; filename*=UTF-8''a%C3%B1o%201.html"
    assert response.headers["content-type"] == "application/octet-stream"
    for path in ("año 1.html?as=omar", "other.md?as=ana", "%00?as=ana"):
        assert (await shop.get(f"/files/{thread.id}/{path}")).status_code == 404


async def test_staff_download_a_customers_file_from_the_inbox_and_from_review(shop, tmp_path):
    people = {"ana": {"name": "Ana"}, "omar": {"name": "Omar", "role": "operator"}}
    team = {"host": {"files": "read", "hand_off": True}}
    await shop.desk.add_workspace(write_workspace(tmp_path / "inn", team, people=people, reviewer="operator"))
    ana = shop.desk.person("inn", "ana")
    thread = await shop.desk.start_thread(ana, "inn")
    await shop.desk.ask(ana, thread.id, "I want to talk to a person")
    message = await shop.desk.files.attach(ana, thread.id, "Here it is.", [Upload("año 1.txt", b"Paid.")])
    await shop.desk.ask(ana, thread.id, message)

    for path in (f"/inbox?thread={thread.id}&", f"/review/{thread.id}?"):
        page = await shop.get(f"{path}workspace=inn&as=omar")
        [link] = BeautifulSoup(page.text, "html.parser").select(".fd-turn a[download]")
        assert (await shop.get(link["href"])).content == b"Paid."


async def test_notes_are_offered_only_where_an_agent_remembers(shop, tmp_path):
    await shop.desk.add_workspace(write_workspace(tmp_path / "inn", {"host": {"memory": True}}))
    assert 'href="/notes' in (await shop.get("/estimate?workspace=inn")).text
    assert 'href="/notes' not in (await shop.get("/estimate?workspace=shop")).text
