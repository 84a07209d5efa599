"""`frontdesk threads`"""

from tests.support.command import frontdesk
from tests.support.stored_turns import store


async def test_it_lists_filters_and_keeps_a_customers_text_from_driving_the_terminal(desk, firm):
    await desk.add_workspace(folder := firm())
    old = await store(desk, "Is there a sauna?", at=1_000_000)
    failed = {
        "message": "Saunas\n\x1b[2J\u202eplease",
        "status": "failed",
        "rating": 0,
        "comment": "No\x07good",
    }
    new = await store(desk, failed, "Thanks")

    lines = frontdesk("threads", folder).stdout.splitlines()
    assert [line.split()[0] for line in lines] == [new, old]
    assert all(line.isprintable() for line in lines)
    assert "failed, answered, rated down  Ada Byron:" in lines[0]

    [line] = frontdesk(
        "threads", "firm", "--search", "sauna", "--since", "7d", "--outcome=failed", "--json"
    ).lines
    assert (line["id"], line["outcome"], line["outcomes"]) == (new, "failed", ["failed", "answered"])
    assert line["comments"] == [{"rating": "down", "text": "No\x07good"}]


async def test_it_lists_nothing_past_keep_days_though_no_server_has_run(desk, firm):
    await store(desk, "Is there a sauna?", at=1_000_000, updated_at=1_000_000)
    new = await store(desk, "Hello")

    assert [line["id"] for line in frontdesk("threads", firm(keep_days=30), "--json").lines] == [new]


def test_a_mistake_is_explained(firm):
    refused = frontdesk("threads", firm(), "--since", "soon")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "“soon” is not a date" in refused.stderr

    none = frontdesk("threads", firm(), "--agent", "clerc", "--json")
    assert (none.returncode, none.lines) == (0, [])
    assert 'Did you mean "clerk"?' in none.stderr
