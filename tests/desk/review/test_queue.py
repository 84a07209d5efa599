"""What enters the review queue, how it is grouped, and how items close, return and go."""

import json
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from sqlalchemy import func, select, update

from chat_app.desk.access import OWNER
from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.desk.review.queue.grouping import EXAMPLES_COMPARED
from chat_app.desk.review.search.filters import Filter
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.store import audit, review_items, threads, turns
from chat_app.store.invented import INVENTED
from tests.support.help_desk import HelpDesk, write_help_desk
from tests.support.search_model import skip_unless_fetched
from tests.support.workspaces import converse

SAUNA, PARKING = "Is there a sauna?", "Where can I park my van?"
HUMAN = "Get me a human"


async def rows_left(desk):
    def count(connection):
        tables = (review_items.items, review_items.examples)
        return [connection.scalar(select(func.count()).select_from(table)) for table in tables]

    return await desk.db.read(count)


async def test_like_questions_are_one_item_and_the_largest_comes_first(help_desk):
    await help_desk.says("Hello", PARKING, "Thanks")
    await help_desk.says(SAUNA, "is there a SAUNA")
    await help_desk.says("Do you have a sauna?", person="bob")

    sauna, parking = await help_desk.items()

    assert (sauna.title, sauna.count, sauna.conversations) == (SAUNA, 3, 2)
    assert (sauna.kind, sauna.cause, sauna.grouped_by) == ("unanswered", "no_passage", "words")
    assert (parking.title, parking.count) == (PARKING, 1)
    found = await help_desk.desk.search.find(OWNER, help_desk.id, Filter(item=sauna.id))
    assert len(found.conversations) == 2
    assert await help_desk.counts(limit=1, page=2) == [(PARKING, 1)]


async def test_a_turn_counts_once_and_a_changed_rating_leaves(help_desk):
    unanswered, answered = await help_desk.says(SAUNA, "Tell me about the sauna")
    await help_desk.rate(unanswered, 0, "Useless")
    item = await help_desk.only_item()
    assert (item.count, item.kinds) == (1, {"unanswered": 1, "rated_down": 1})
    assert [each.comment for each in item.comments] == ["Useless"]

    await help_desk.rate(unanswered, 1, "Sorry, my mistake")
    item = await help_desk.only_item()
    assert (item.count, item.kinds, item.comments) == (1, {"unanswered": 1}, [])

    await help_desk.rate(answered, 0)
    assert [item.kinds["rated_down"] for item in await help_desk.items(kind="rated_down")] == [1]
    await help_desk.rate(answered, None)
    assert await help_desk.items(kind="rated_down") == []
    assert await help_desk.counts() == [(SAUNA, 1)]


async def test_failures_are_grouped_by_their_tool_or_cause(help_desk):
    await help_desk.says("Track my parcel", "Where is the lamp? Please track", "Weigh my parcel")
    await help_desk.says("An outage of the heating", "My bill shows an outage fee", "Is this an outage?")

    found = [(item.cause, item.count, item.grouped_by) for item in await help_desk.items(kind="failed")]

    assert found == [("model_failed", 3, "cause"), ("tool_failed", 2, "cause"), ("tool_failed", 1, "cause")]


async def test_a_blocked_turn_enters_only_if_it_is_rated_down_and_a_dry_run_never(help_desk):
    [blocked] = await help_desk.says("The password is swordfish")
    with FakeModel(clerk=[calls("search_docs", query=SAUNA), says("I do not know.")]) as model:
        await (await converse(help_desk.desk, help_desk.folder, model)).ask(SAUNA)
    assert (blocked.status, await help_desk.items()) == ("blocked", [])

    await help_desk.rate(blocked, 0, "It is a fish")

    item = await help_desk.only_item()
    assert (item.kind, item.cause, item.grouped_by) == ("rated_down", "guardrail", "cause")


@pytest.mark.parametrize(
    "then", [[HUMAN], ["Thanks anyway", "This is useless, a human please"], ["A human, about the sauna"]]
)
async def test_a_request_for_a_person_joins_the_question_before_it_with_the_reply(help_desk, then):
    desk, thread = help_desk.desk, (await help_desk.says(SAUNA, *then))[0].thread
    olga = help_desk.person("olga")
    assert (await help_desk.only_item()).replies == []
    await desk.hand_offs.reply(olga, thread, "Yes, on the roof.")
    await desk.ask(help_desk.person("ada"), thread, "Until when?")
    await desk.hand_offs.reply(olga, thread, "Until ten.")
    await desk.hand_offs.hand_back(olga, thread)
    await desk.ask(help_desk.person("ada"), thread, "Thanks")

    item = await help_desk.only_item()

    assert (item.title, item.count, item.kinds) == (SAUNA, 1, {"unanswered": 1, "handed_off": 1})
    [replied] = item.replies
    assert (replied.question, replied.operator) == (SAUNA, "Olga Petrova")
    assert replied.reply == item.examples[0].reply == "Yes, on the roof.\n\nUntil ten."


@pytest.mark.parametrize(
    "message", ["A human, about my bill", "The ceiling is leaking badly. Get me a human"]
)
async def test_a_hand_off_on_another_subject_is_its_own_item(help_desk, message):
    await help_desk.says(SAUNA, message)

    assert sorted(await help_desk.counts()) == sorted([(SAUNA, 1), (message, 1)])


async def test_bare_requests_are_one_item_and_follow_a_rating_in_and_out(help_desk):
    answered, _ = await help_desk.says("Tell me about the sauna", HUMAN)
    await help_desk.says("Can I talk to a human being, please?")
    assert await help_desk.counts() == [(HUMAN, 2)]

    await help_desk.rate(answered, 0)
    assert [item.kinds for item in await help_desk.items(kind="rated_down")] == [
        {"rated_down": 1, "handed_off": 1}
    ]

    await help_desk.rate(answered, 1)
    assert await help_desk.counts() == [(HUMAN, 2)]


@pytest.mark.parametrize(
    ("message", "question"),
    [
        ("And on Sundays?", "Does the ferry sail on Sundays?"),
        ("How much is it?", "Tell me about the ferry How much is it?"),
        ("Can I book it online?", "Tell me about the ferry Can I book it online?"),
        ("¿Y los domingos?", "Tell me about the ferry ¿Y los domingos?"),
        ("And is there a pool?", "And is there a pool?"),
        ("Is it far to the beach?", "Is it far to the beach?"),
    ],
)
async def test_a_follow_up_is_read_with_its_context(help_desk, message, question):
    await help_desk.says("Tell me about the ferry", "Thanks", message)

    assert await help_desk.counts() == [(question, 1)]


async def test_a_reviewer_is_shown_no_more_than_their_role_sees(help_desk):
    write_help_desk(help_desk.folder, reviewer="operator", sees={"operator": "agents"})
    await help_desk.says("Tell me about the ferry", "And on Sundays?")

    item = await help_desk.only_item(help_desk.person("olga"))

    assert (item.title, item.cause) == ("Tell me about the ferry And on Sundays?", "no_passage")
    assert item.examples[0].turn.steps == []
    queue = help_desk.desk.review_queue
    for name in ("ada", "root"):
        for use in (queue.item, queue.resolve, queue.dismiss, queue.reopen):
            with pytest.raises(Refused) as refusal:
                await use(help_desk.person(name), help_desk.id, item.id)
            assert refusal.value.reason == "forbidden"


@pytest.mark.parametrize(("action", "state"), [("resolve", "resolved"), ("dismiss", "dismissed")])
async def test_a_closed_item_returns_only_if_it_happens_again(help_desk, action, state):
    [turn] = await help_desk.says(SAUNA)
    desk, ruth = help_desk.desk, help_desk.person("root")
    item = await help_desk.only_item()
    assert await getattr(desk.review_queue, action)(ruth, help_desk.id, item.id, seen=item.seen)

    [late] = await help_desk.says(SAUNA)
    await desk.db.write(turns.save, replace(late, started_at=turn.started_at - 60))
    await desk.db.write(lambda connection: connection.execute(update(turns.turns).values(stale=0)))
    assert await help_desk.items() == []
    closed = await help_desk.only_item(state=state)
    assert (closed.count, closed.decision.by, closed.returned) == (2, "root", False)

    await help_desk.says(SAUNA, person="bob")
    again = await help_desk.only_item()
    assert (again.id, again.count, again.returned, again.decision.action) == (item.id, 3, True, state)
    entries = await desk.db.read(audit.recent, help_desk.id, action=f"item_{state}")
    assert [(each.actor, each.subject) for each in entries] == [("root", item.id)]


async def test_what_happened_after_the_page_was_read_stays_open(help_desk):
    queue = help_desk.desk.review_queue
    await help_desk.says(SAUNA)
    item = await help_desk.only_item()
    await help_desk.says(SAUNA)

    await queue.resolve(OWNER, help_desk.id, item.id, seen=item.seen)
    assert (await help_desk.only_item()).returned

    assert await queue.resolve(OWNER, help_desk.id, item.id, seen=time.time() + 1e6)
    await help_desk.says(SAUNA)
    assert (await help_desk.only_item()).returned

    await queue.dismiss(OWNER, help_desk.id, item.id)
    await queue.reopen(OWNER, help_desk.id, item.id)
    reopened = await help_desk.only_item()
    assert (reopened.returned, reopened.decision.action) == (False, "reopened")


async def test_a_new_bad_rating_of_an_old_answer_brings_its_item_back(help_desk):
    first, second = await help_desk.says("Tell me about the sauna", "Tell me about the sauna")
    await help_desk.rate(first, 0)
    await help_desk.desk.review_queue.resolve(OWNER, help_desk.id, (await help_desk.only_item()).id)

    await help_desk.rate(second, 0)

    assert (await help_desk.only_item()).returned


async def test_deleting_erasing_and_retention_take_examples_and_counts_away(help_desk):
    write_help_desk(help_desk.folder, keep_days=1)
    desk = help_desk.desk
    [deleted] = await help_desk.says("Is there a sauna, Zelda?")
    await help_desk.says(SAUNA, PARKING, HUMAN, person="bob")
    [old] = await help_desk.says("Do you have a sauna?")
    await help_desk.items()

    await desk.threads.delete(deleted.person, deleted.thread)
    assert await help_desk.counts() == [(SAUNA, 2), (PARKING, 1)]

    await desk.privacy.erase(help_desk.person("bob"), help_desk.id)
    assert await rows_left(desk) == [1, 1]
    item = await help_desk.only_item()
    assert (item.title, item.count, item.conversations) == (old.message, 1, 1)

    await desk.db.write(threads.change, old.thread, updated_at=1.0)
    await desk.jobs.run_once()
    assert await rows_left(desk) == [0, 0]
    with pytest.raises(Refused, match="has no item"):
        await desk.review_queue.item(OWNER, help_desk.id, item.id)
    await help_desk.says(SAUNA)
    assert await help_desk.counts() == [(SAUNA, 1)]


async def test_an_item_outlives_the_examples_that_it_was_known_by(help_desk):
    [first, *_] = await help_desk.says(*[SAUNA] * EXAMPLES_COMPARED)
    item = await help_desk.only_item()
    await help_desk.says(SAUNA, person="bob")
    await help_desk.items()
    await help_desk.desk.threads.delete(first.person, first.thread)

    await help_desk.says(SAUNA)

    assert [(each.id, each.count) for each in await help_desk.items()] == [(item.id, 2)]


async def test_two_processes_fill_the_same_items(help_desk):
    async with Desk.open(mode=Mode(local=True)) as second:
        other = HelpDesk(second, help_desk.folder)
        for each, message in ((help_desk, SAUNA), (other, PARKING), (help_desk, PARKING), (other, SAUNA)):
            await each.says(message)
            await each.items()

    assert sorted(await help_desk.counts()) == [(SAUNA, 2), (PARKING, 2)]


async def test_invented_questions_never_share_an_item_with_real_ones(help_desk):
    await help_desk.says(SAUNA, HUMAN)
    visitor = help_desk.person("bob").model_copy(update={"id": f"{INVENTED}1"})
    await help_desk.desk.ask(visitor, (await help_desk.desk.start_thread(visitor, help_desk.id)).id, SAUNA)

    assert sorted((item.invented, item.count) for item in await help_desk.items()) == [(False, 1), (True, 1)]


async def test_items_and_their_state_outlast_the_search_model_coming_and_going(help_desk):
    skip_unless_fetched()
    await help_desk.says("Can I bring my dog?")
    item = await help_desk.only_item()
    await help_desk.desk.review_queue.dismiss(OWNER, help_desk.id, item.id)

    async with Desk.open(
        Config(embeddings=Config.model_fields["embeddings"].default), Mode(local=True)
    ) as desk:
        with_model = HelpDesk(desk, help_desk.folder)
        await with_model.says("May I bring a puppy?")
        joined = await with_model.only_item()
    assert (joined.id, joined.count, joined.returned, joined.grouped_by) == (item.id, 2, True, "meaning")

    await help_desk.says("Can I bring my dog?")
    assert [(each.id, each.count) for each in await help_desk.items()] == [(item.id, 3)]


async def test_a_former_reviewer_who_erases_their_data_is_no_longer_named(help_desk):
    await help_desk.says(SAUNA)
    ruth = help_desk.person("root")
    await help_desk.desk.review_queue.dismiss(ruth, help_desk.id, (await help_desk.only_item()).id)

    await help_desk.desk.privacy.erase(ruth.model_copy(update={"role": "user"}), help_desk.id)

    assert (await help_desk.only_item(state="dismissed")).decision.by.startswith("(erased)")


async def test_an_answer_that_was_blocked_for_citing_nothing_is_an_unanswered_question(help_desk):
    clerk = {"name": "Clerk", "description": "Helps.", "knowledge": ["help"]}
    clerk["guardrails"] = [{"kind": "cite_sources", "at": "output", "action": "block"}]
    (help_desk.folder / "clerk.yaml").write_text(json.dumps(clerk))

    [turn] = await help_desk.says("When does the office open?")

    item = await help_desk.only_item()
    assert (turn.outcome, item.kind, item.grouped_by) == ("blocked", "unanswered", "words")


async def test_an_item_that_is_deleted_while_a_batch_is_prepared_is_started_afresh(help_desk):
    desk, [first] = help_desk.desk, await help_desk.says(SAUNA)
    gone = await help_desk.only_item()
    await help_desk.says(SAUNA, SAUNA)

    async def delete_it(*_):
        await desk.threads.delete(first.person, first.thread)

    desk.indexer.follow(SimpleNamespace(prepare=delete_it, apply=lambda *_: None, remove=lambda *_: None))
    item = await help_desk.only_item()
    desk.followers.pop()
    await help_desk.says(SAUNA)

    assert item.id != gone.id
    assert [(each.id, each.count) for each in await help_desk.items()] == [(item.id, 3)]
