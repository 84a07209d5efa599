import asyncio

from typer.testing import CliRunner

from chat_app.cli.main import build


async def conversation(shop, who):
    person = shop.desk.person("shop", who)
    thread = await shop.desk.start_thread(person, "shop")
    return [await shop.desk.ask(person, thread.id, text) for text in ("Hello there", "Good evening")]


async def export(*arguments):
    return await asyncio.to_thread(CliRunner().invoke, build(), ["export", *map(str, arguments)])


async def test_a_conversation_or_one_answer_downloads_as_a_file(shop):
    first, second = await conversation(shop, "ana")
    whole = await shop.get(f"/receipt/{first.thread}")
    one = await shop.get(f"/receipt/{first.thread}?turn={second.id}")
    assert whole.headers["content-disposition"] == f'attachment; filename="receipt-{first.thread[:8]}.html"'
    assert "Hello there" in whole.text and "simulated answers" in whole.text
    assert "Hello there" not in one.text and "Good evening" in one.text
    assert (await shop.get(f"/receipt/{first.thread}?turn=gone")).status_code == 404


async def test_another_persons_conversation_is_not_found(shop):
    first, _ = await conversation(shop, "ana")
    for path in ("receipt", "projection"):
        assert (await shop.get(f"/{path}/{first.thread}?as=omar")).status_code == 404


async def test_a_role_that_sees_no_costs_gets_none_even_in_detail(shop):
    first, _ = await conversation(shop, "omar")
    body = (await shop.get(f"/receipt/{first.thread}?as=omar&depth=detailed")).text.partition("<body>")[2]
    assert "Hello there" in body and "simulated answers" in body and "$" not in body
    assert (await shop.get(f"/projection/{first.thread}?as=omar")).status_code == 404


async def test_the_number_of_conversations_can_be_changed(shop):
    first, _ = await conversation(shop, "ana")
    page = await shop.get(f"/projection/{first.thread}?conversations=2500")
    assert "What would 2,500 conversations" in page.text and "An illustration, not a quote" in page.text
    for typed in ("2,500", "2.500", "2 500", "２５００"):
        page = await shop.get(f"/projection/{first.thread}", params={"conversations": typed})
        assert "What would 2,500 conversations" in page.text
    assert (await shop.get(f"/projection/{first.thread}?conversations=-1")).status_code == 400


async def test_export_finds_the_workspace_by_itself_and_writes_the_same_file(shop, tmp_path):
    first, _ = await conversation(shop, "ana")
    file = tmp_path / "out" / "receipt.html"
    assert (await export(first.thread, "--html", file)).exit_code == 0
    assert (
        file.read_text(encoding="utf-8") == (await shop.get(f"/receipt/{first.thread}?depth=detailed")).text
    )


async def test_export_refuses_what_it_cannot_do_and_leaves_the_file_alone(shop, tmp_path):
    first, _ = await conversation(shop, "ana")
    (file := tmp_path / "receipt.html").write_text("kept")
    assert (await export(first.thread, "--html", file, "--as", "omar")).exception.reason == "not_found"
    assert (await export(first.thread, "--html", file, "--language", "fr")).exit_code == 2
    assert "could not be written" in (await export(first.thread, "--html", tmp_path)).stderr
    assert file.read_text() == "kept"
