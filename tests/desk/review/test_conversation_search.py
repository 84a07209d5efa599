"""A reviewer finds any conversation, and nothing that they may not see."""

import random
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from chat_app.desk.access import OWNER
from chat_app.desk.accounts.names import GUEST, VISITOR, code
from chat_app.desk.errors import Refused
from chat_app.desk.review.periods import read_when
from chat_app.desk.review.search.filters import Filter
from chat_app.engine.steps import AgentStep, Failure, ToolStep
from chat_app.store import audit, search_index
from chat_app.workspace.definitions import Person
from tests.support.stored_turns import add_conversation, found, search, store
from tests.support.workspaces import converse, write_workspace

TOKYO = ZoneInfo("Asia/Tokyo")
TEXTS = {
    "towels": {"message": "Are TOWELS provided?", "answer": "Yes, at the **pool** [1]."},
    "spanish": {"message": "¿Cuándo puedo cancelar las habitaciones de mi reserva?", "language": "es"},
    "chinese": {"message": "请问游泳池几点开门？", "language": "zh"},
    "invoice": {"message": "Invoice INV-2041 says 1,250.00, and order ab77 too"},
    "wifi": {"message": "The wifi in my car", "rating": 0, "comment": "Utterly useless"},
    "syntax": {"message": 'She said "near" or 100% isn\'t_it'},
    "apostrophes": {"message": "I can’t reach Mr O'Brien, I'd say. 我don´t知道"},
    "none": {"message": "the door wont lock"},
}
SEARCHES = {
    "towel": ["towels"],
    "providing pools": ["towels"],
    "towel invoice": [],
    "CUANDO habitacion": ["spanish"],
    "reservas": ["spanish"],
    "游泳池": ["chinese"],
    "泳": ["chinese"],
    "开门 泳池": ["chinese"],
    "游泳池开门": ["chinese"],
    "游泳池关门": [],
    "游泳馆": [],
    "请问游泳池几点开门？" * 30: ["chinese"],
    "门开": [],
    "inv-2041": ["invoice"],
    "inv2041": ["invoice"],
    "#2041": ["invoice"],
    "２０４１": ["invoice"],
    "INV-2042": [],
    "AB-77": ["invoice"],
    "1250": ["invoice"],
    "1": [],
    "Wi-Fi": ["wifi"],
    "care": [],
    "useless": ["wifi"],
    '"near" OR': ["syntax"],
    "towel OR wifi": [],
    "NEAR(said*": ["syntax"],
    "100% isn’t": ["syntax"],
    "cant obrien": ["apostrophes"],
    "can't brien": ["apostrophes"],
    "dont": ["apostrophes"],
    "ID": [],
    "won't": ["none"],
    "won’t": ["none"],
    "-towel": ["towels"],
    "%": [],
    "'; \0\ud800": [],
}


async def test_text_is_found_by_its_words_in_any_form_and_is_never_syntax(desk, firm):
    await desk.add_workspace(firm())
    names = {await store(desk, said): name for name, said in TEXTS.items()}
    assert {text: [names[id] for id in await found(desk, text=text)] for text in SEARCHES} == SEARCHES


async def test_the_excerpt_marks_the_words_in_the_turn_that_holds_most_of_them(desk, firm):
    await desk.add_workspace(firm())
    long = "Well. " * 40 + "Dogs stay free of charge. " + "More. " * 40
    await store(desk, "A dog?", {"message": "And?", "answer": long}, TEXTS["chinese"], TEXTS["wifi"], "Bye")

    async def marked(text):
        [each] = await search(desk, text=text)
        assert len(each.excerpt.text) < 200
        return each.turn.number, each.excerpt.field, [part for part, matched in each.excerpt.parts if matched]

    assert await marked("dog charges") == (2, "answer", ["Dogs", "charge"])
    assert await marked("游泳池") == (3, "message", ["游泳池"])
    assert await marked("游泳池开门") == (3, "message", ["游泳池", "开门"])
    assert await marked("useless") == (4, "comment", ["useless"])


async def test_real_turns_are_found_by_outcome_tool_rating_and_an_operators_reply(desk, firm):
    folder = firm()
    plain, broken, waiting, handed = [await converse(desk, folder) for _ in range(4)]
    await desk.threads.rate(plain.person, (await plain.ask("Hello")).id, 1)
    await desk.threads.rate(broken.person, (await broken.ask("break it")).id, 0, "Rubbish")
    await broken.ask("Hello")
    card = await waiting.ask("A refund")
    await handed.ask("A human")
    olga = desk.person("firm", "olga")
    await desk.hand_offs.reply(olga, handed.thread, "Kayaks are extra.")

    assert await found(desk) == [handed.thread, waiting.thread, broken.thread, plain.thread]
    [failed] = await search(desk, outcome="failed")
    assert (failed.thread.id, failed.turn.number) == (broken.thread, 1)
    assert [comment.text for comment in failed.comments] == ["Rubbish"]
    assert await found(desk, outcome="Handed off", text="kayak") == [handed.thread]
    assert await found(desk, outcome="waiting", tool="refund") == [waiting.thread]
    assert await found(desk, rating="up") == [plain.thread]
    assert await found(desk, rating="down", text="hello") == [broken.thread]
    assert await found(desk, rating="none") == [handed.thread, waiting.thread]

    await desk.decide(olga, card.approvals[0].id, True)
    assert await found(desk, outcome="waiting") == []


async def test_a_person_is_found_by_name_id_address_customer_id_or_label(desk, firm):
    await desk.add_workspace(firm())
    ana = Person(
        id=VISITOR + "a" * 32, name="Ana Núñez", email="ana@x.example", external_id="C-17", visitor=True
    )
    guest = Person(id=GUEST + "b" * 16, name="Guest", guest=True)
    people = [ana, guest, Person(id="u1", name="Ana Li"), Person(id="u2", name="王小明")]
    anas, guests, lis, wangs = [await store(desk, "Is Ana in?", person=each) for each in people]
    expected = {
        "ana": {anas, lis},
        "NUNEZ, ana": {anas},
        "c-17": {anas},
        "c-1": set(),
        "Ana@x.example": {anas},
        ana.id: {anas},
        "u1": {lis},
        "小明": {wangs},
        code(guest.id).lower(): {guests},
        f"Guest {code(guest.id)}": {guests},
    }
    assert {who: set(await found(desk, person=who)) for who in expected} == expected


async def test_days_are_the_workspaces_and_a_long_conversation_is_in_each_that_it_spans(desk, firm):
    await desk.add_workspace(firm(timezone="Asia/Tokyo"))
    midnight = datetime(2026, 5, 4, tzinfo=TOKYO).timestamp()
    before = await store(desk, "a", at=midnight - 1)
    after = await store(desk, "b", at=midnight)
    across = await store(desk, "c", {"message": "c", "started_at": midnight + 60}, at=midnight - 60)
    long = await store(desk, "d", {"message": "d", "started_at": midnight + 9 * 86400}, at=midnight - 60)

    assert await found(desk, until="2026-05-03") == [long, across, before]
    assert await found(desk, since="2026-05-04", until="2026-05-04") == [long, across, after]
    assert await found(desk, since="2026-05-04", started="1") == [after]
    assert await found(desk, since="2026-05-04 00:00:30") == [long, across]
    assert await found(desk, since="2026-05-03", until="2026-05-03", started="1", text="d") == [long]


async def test_any_combination_pages_through_exactly_its_conversations(desk, firm, monkeypatch):
    monkeypatch.setattr(search_index, "_SCANNED_FIRST", 10)
    await desk.add_workspace(firm())
    chance, start = random.Random(5), datetime(2026, 5, 1).timestamp()
    rows = [
        {
            "text": chance.choice(["pool"] * 9 + ["sauna"]),
            "agent": chance.choice(["billing", "shipping"]),
            "rating": chance.choice(["up", "down"]),
            "day": chance.randrange(3),
        }
        for _ in range(120)
    ]

    def fill(connection):
        for row in rows:
            steps = [AgentStep(row["agent"], "clerk", status="completed")]
            said = {"message": row["text"], "steps": steps, "rating": int(row["rating"] == "up")}
            row["id"] = add_conversation(connection, said, at=start + row["day"] * 86400 + 7200)

    await desk.db.write(fill)
    for _ in range(15):
        model = chance.choice(rows)
        wanted = {
            name: model[name] for name in chance.sample(["text", "agent", "rating"], chance.randrange(4))
        }
        first, last = sorted(chance.choices(range(3), k=2))
        ids = await found(desk, since=f"2026-05-0{first + 1}", until=f"2026-05-0{last + 1}", **wanted)
        matching = [row for row in rows if wanted.items() <= row.items() and first <= row["day"] <= last]
        assert sorted(ids) == sorted(row["id"] for row in matching)


async def test_only_this_workspaces_listed_conversations_are_found(desk, firm, tmp_path):
    await desk.add_workspace(firm())
    await desk.add_workspace(write_workspace(tmp_path / "other", {"clerk": {}}))
    real = await store(desk, "pool", at=1000)
    tour = await store(desk, "pool", dry_run=True)
    await store(desk, "pool", dry_run=True, listed=False)
    elsewhere = await store(desk, "pool", workspace="other")

    assert await found(desk, workspace="other", text="pool") == [elsewhere]
    assert await found(desk, text="pool") == await found(desk) == [tour, real]
    assert await found(desk, real="1") == [real]


async def test_what_sees_hides_is_neither_found_nor_quoted(desk, firm):
    await desk.add_workspace(firm(reviewer="operator", sees={"operator": "agents"}))
    failure = Failure("budget_exhausted", "Zebra-9 spent its allowance.")
    call = ToolStep("refund", "clerk", status="completed", input={"why": "okapi"}, output="tapir")
    said = {"status": "budget_exhausted", "error": failure, "answer": "Sorry. " + failure.message}
    thread = await store(desk, {"message": "Hi", "steps": [call], **said})
    olga = desk.person("firm", "olga")

    assert await found(desk, text="zebra") == [thread]
    assert [await found(desk, olga, text=word) for word in ("zebra", "okapi", "tapir")] == [[], [], []]
    [shown] = await search(desk, olga, text="sorry")
    assert shown.excerpt.text.startswith("Sorry.")
    assert "Zebra" not in shown.excerpt.text
    for hidden in ({"tool": "refund"}, {"subject": "tool:refund"}):
        with pytest.raises(Refused, match="sees"):
            await found(desk, olga, **hidden)


async def test_only_the_reviewer_searches_and_the_log_does_not_say_for_what(desk, firm):
    await desk.add_workspace(firm(reviewer="operator"))
    await store(desk, "pool")
    for who in ("ada", "bea", "root"):
        with pytest.raises(Refused, match="reviewers"):
            await found(desk, desk.person("firm", who))

    await found(desk, desk.person("firm", "olga"), text="pool", person="Ada")

    [entry] = await desk.db.read(audit.recent, "firm", action="searched")
    assert (entry.actor, entry.subject) == ("olga", "")
    assert entry.details == {"conversations": 1, "filters": "text, person"}


async def test_with_no_reviewer_staff_are_told_the_setting(desk, firm):
    await desk.add_workspace(firm())
    with pytest.raises(Refused, match="reviewer: admin"):
        await found(desk, desk.person("firm", "root"))


@pytest.mark.parametrize(
    ("typed", "says"),
    [
        ({"outcome": "bad"}, "answered, unanswered"),
        ({"since": "03/04/2026"}, "is not a date"),
        ({"until": "9999-12-31"}, "is not a date"),
        ({"since": "99999y"}, "is not a date"),
        ({"since": "today", "until": "yesterday"}, "Swap"),
        ({"text": "a" * 301}, "limit is 300"),
    ],
)
async def test_a_bad_filter_is_refused_with_its_fix(desk, firm, typed, says):
    with pytest.raises(Refused, match=says):
        Filter.read(typed, await desk.add_workspace(firm()))


async def test_a_filter_is_read_back_from_its_query_and_a_bad_page_is_refused(desk, firm):
    workspace = await desk.add_workspace(firm(timezone="Asia/Tokyo"))
    filter = Filter.read({"text": "a b", "since": "3h", "until": "today", "started": "1"}, workspace)
    assert Filter.read(filter.query(), workspace) == filter
    with pytest.raises(Refused, match="no page"):
        await desk.search.find(OWNER, "firm", filter, before="²")


def test_dates_are_read_as_people_type_them():
    tuesday = datetime(2026, 3, 31, 10, 30, tzinfo=TOKYO)
    expected = {
        "2026-3-5": date(2026, 3, 5),
        "2026/03/05": date(2026, 3, 5),
        "20260305": date(2026, 3, 5),
        "March 5th, 2026": date(2026, 3, 5),
        "5 mar": date(2026, 3, 5),
        "Dec 24": date(2025, 12, 24),
        "Yesterday": date(2026, 3, 30),
        "tuesday": date(2026, 3, 31),
        "last tue": date(2026, 3, 24),
        "this week": date(2026, 3, 30),
        "7d": date(2026, 3, 24),
        "2 weeks ago": date(2026, 3, 17),
        "last week": date(2026, 3, 24),
        "1 month": date(2026, 2, 28),
        "12h": datetime(2026, 3, 30, 22, 30, tzinfo=TOKYO),
        "2026-03-05T09:00Z": datetime(2026, 3, 5, 18, tzinfo=TOKYO),
    }
    assert {text: read_when(text, tuesday) for text in expected} == expected
