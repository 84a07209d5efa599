from tests.support.command import frontdesk


async def test_review_lists_open_items_one_a_line_and_closes_them(help_desk):
    await help_desk.says("Where can I\npark my \x1b[2Jvan?")
    asked, _ = await help_desk.says("Is there a sauna?", "Do you have a sauna?")
    await help_desk.rate(asked, 0, comment := "No\u2028help\x9b2J")
    folder = help_desk.folder

    listed = frontdesk("review", folder, "--json")
    assert listed.stdout.replace("\n", "").isprintable()
    sauna, parking = listed.lines
    assert sauna["comments"] == [comment]
    assert (sauna["count"], sauna["title"], sauna["kind"]) == (2, "Is there a sauna?", "unanswered")
    assert [each["question"] for each in sauna["examples"]] == ["Do you have a sauna?", "Is there a sauna?"]

    [closed] = frontdesk("review", folder, "--dismiss", sauna["id"], "--json").lines
    assert closed["state"] == "dismissed"
    [line] = frontdesk("review", folder).stdout.splitlines()
    assert line == f"    1  {parking['id']}  Where can I park my \ufffd[2Jvan?  (unanswered)"

    unknown = frontdesk("review", folder, "--resolve", "nothing")
    assert (unknown.returncode, 'no item "nothing"' in unknown.stderr) == (2, True)
