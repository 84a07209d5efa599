"""Fixing an item of the review queue through its page, with the stand-in unless a test names a model."""

import asyncio
from dataclasses import dataclass

import httpx
import pytest

from chat_app.abilities.knowledge.library import Library
from chat_app.desk.access import OWNER, Member
from chat_app.desk.review.fixes import fixes
from chat_app.desk.review.fixes.fix import MAX_ANSWER_LENGTH, Fix, Place
from chat_app.scenarios import gate
from chat_app.store import audit
from chat_app.views.reader import Reader
from chat_app.web.app import create_app
from tests.support.model_server import MODEL, Answer, ModelServer, calls
from tests.support.studio import PEOPLE, Screen, edit, publish, upload
from tests.support.workspaces import write_workspace

QUESTION = "Is there a warranty on toasters?"
ANSWER = "We repair or replace it for two years."
TEAM = {
    "front": {"collaborators": ["billing", "rules"], "hand_off": True},
    "billing": {"description": "Invoices and payments.", "knowledge": ["pay"]},
    "rules": {"description": "Returns and warranties.", "knowledge": ["rules"]},
}
DOCUMENTS = {
    "knowledge/rules/returns.md": "# Returns\n\nYou may return a kettle within 30 days.",
    "knowledge/pay/cards.md": "# Cards\n\nWe take every card.",
    "knowledge/pay/vouchers.md": "# Vouchers\n\nA voucher lasts a year.",
}


@dataclass
class Shop:
    desk: object
    client: object

    @property
    def state(self):
        return self.desk.definitions.of("shop")

    async def ask(self, message, person=None):
        person = person or self.desk.person("shop", "ana")
        return await self.desk.ask(person, (await self.desk.start_thread(person, "shop")).id, message)

    async def items(self, state="open"):
        return (await self.desk.review_queue.items(OWNER, "shop", state=state)).items

    async def visit(self, path, person="bea", **query):
        return Screen(self.client, await self.client.get(path, params={"as": person, **query}))

    async def form(self, person="bea"):
        return await self.visit(f"/review/queue/{(await self.items())[0].id}/fix", person)

    async def tried(self, person="bea", **typed):
        return await (await self.form(person)).press("Try it", {"answer": ANSWER, **typed})

    async def fixed(self):
        await self.ask(QUESTION)
        await (await self.tried()).press("Publish")
        return self.state.documents[0].name

    async def gate(self):
        production = self.state.production
        report = await gate.try_out(self.desk, OWNER, production, Reader.of(production))
        return [result.outcome for result in report.results]

    async def logged(self, action):
        return await self.desk.db.read(audit.recent, "shop", action=action)

    def assert_nothing_published(self):
        assert not (self.state.documents or self.state.released or self.state.files.stored_scenarios)


@pytest.fixture
async def open_shop(desk, tmp_path):
    transport = httpx.ASGITransport(create_app(desk))
    options = {"headers": {"accept": "text/html", "accept-language": "en"}, "follow_redirects": True}
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost", **options) as client:

        async def open_shop(team=TEAM, files=DOCUMENTS, **settings):
            settings = {"people": PEOPLE, "reviewer": "builder", **settings}
            await desk.add_workspace(write_workspace(tmp_path / "shop", team, files=files, **settings))
            return Shop(desk, client)

        yield open_shop


@pytest.fixture
async def shop(open_shop):
    return await open_shop()


async def test_an_answer_reaches_customers_only_once_it_is_published(shop):
    await shop.ask(QUESTION)
    form = await shop.form()
    assert form.value("base") == "rules"
    assert "rules Searched for this question Read by Rules. Open to everyone." in form.text

    tried = await form.press("Try it", {"answer": ANSWER})
    before, after = (side.get_text(" ") for side in tried.soup.select(".fix-side"))
    assert "Unanswered" in before
    assert ANSWER in after
    assert "simulated" in tried.text
    shop.assert_nothing_published()
    assert [item.count for item in await shop.items()] == [1]
    assert ANSWER not in (await shop.ask(QUESTION)).answer

    await tried.press("Publish")
    assert ANSWER in (await shop.ask("What warranty does a toaster have?")).answer
    assert await shop.items() == []
    assert [entry.subject for entry in await shop.logged("publish_fix")] == [
        f"rules/{shop.state.documents[0].name}"
    ]
    assert [entry.details for entry in await shop.logged("upload_document")] == [{"fix": True}]
    assert await shop.gate() == ["passed"]
    await shop.desk.documents.remove(OWNER, "shop", "rules", shop.state.documents[0].name)
    assert await shop.gate() == ["failed"]


async def test_only_what_the_builder_saw_and_kept_is_stored(shop):
    turn = await shop.ask(f"{QUESTION} Write to ana.ruiz@mail.example")
    await shop.desk.ask(turn.person, turn.thread, "I want to talk to a person")
    omar = shop.desk.person("shop", "omar")
    await shop.desk.hand_offs.claim(omar, turn.thread)
    await shop.desk.hand_offs.reply(omar, turn.thread, "Two years. I will ring +44 20 7946 0958.", "r1")

    form = await shop.form()
    assert form.value("answer") == "Two years. I will ring [phone]."
    assert (form.value("question"), form.value("keep")) == (f"{QUESTION} Write to [email]", "1")
    unedited = await form.press("Try it", {"heading": "Toaster warranty"})
    assert "Customers would read [phone] as written." in unedited.error("answer")
    tried = await unedited.press(
        "Try it", {"heading": "Toaster warranty", "answer": "For a warranty claim, ring +44 20 7946 0000."}
    )
    assert "ana.ruiz" not in str(form.soup) + str(tried.soup)
    await tried.press("Publish")

    document = shop.state.files.uploads / "rules" / "toaster-warranty.md"
    assert document.read_text() == "# Toaster warranty\n\nFor a warranty claim, ring +44 20 7946 0000.\n"
    assert "user: Toaster warranty\n" in shop.state.files.stored_scenarios["toaster-warranty"]


async def test_examples_are_published_without_the_drafts_other_changes(open_shop):
    team = TEAM | {"billing": {"description": "Invoices and payments.", "tools": ["balance"]}}
    tools = 'from chat_app import tool\n@tool\ndef balance(account: int):\n    """Look up a sum."""\n'
    shop = await open_shop(team, DOCUMENTS | {"tools.py": tools})
    await publish(shop.desk, "billing")
    await edit(shop.desk, "billing", instructions="Half written.")
    await shop.ask("What is on my tab?")

    tried = await shop.tried(kind="examples", specialist="billing")
    assert "The other changes in the draft of Billing stay unpublished." in tried.text
    await tried.press("Publish", {"kind": "examples"})

    live, draft = shop.state.production.agents["billing"], shop.state.written["billing"]
    assert (live.version, live.examples, live.instructions) == (2, ["What is on my tab?"], "")
    assert (draft.examples, draft.instructions) == (live.examples, "Half written.")
    assert await shop.gate() == ["passed"]
    await shop.desk.releases.roll_back(OWNER, "shop", "billing")
    assert await shop.gate() == ["failed"]


async def test_a_real_model_is_shown_the_new_example_at_the_builders_cost(open_shop, monkeypatch):
    def reply(seen):
        offered = str(seen.body.get("tools"))
        if "ask_billing" not in offered or seen.tool_results:
            return "Which account is it?"
        return calls("ask_billing", question="Balance?") if "my tab" in offered else "Sorry. <unanswered/>"

    with ModelServer(reply) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        shop = await open_shop(model=MODEL, prices={MODEL: {"input": 1, "output": 1}})
        await shop.ask("What is on my tab?")
        await (await shop.tried(kind="examples", specialist="billing")).press("Publish")

    assert shop.state.production.agents["billing"].examples == ["What is on my tab?"]
    spent = await shop.desk.db.read(lambda db: db.exec_driver_sql("SELECT person FROM charges").all())
    assert {row[0] for row in spent} == {"ana", "bea"}


async def test_no_fix_hides_an_earlier_example_from_a_real_model(open_shop, monkeypatch):
    written = [f"Has invoice {number} been paid?" for number in range(7)]
    asked = ["What is on my tab?", "Can I split the sum?", written[0]]

    def reply(seen):
        offered = str(seen.body.get("tools"))
        if "ask_billing" not in offered or seen.tool_results:
            return "Which account is it?"
        return calls("ask_billing", question="Due?") if seen.question in offered else "Sorry. <unanswered/>"

    with ModelServer(reply) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        shop = await open_shop(TEAM | {"billing": TEAM["billing"] | {"examples": written}}, model=MODEL)
        for question in asked:
            await shop.ask(question)
            await (await shop.tried(kind="examples", specialist="billing")).press("Publish")

        assert await shop.gate() == ["passed"] * 3
        last = next(seen for seen in reversed(server.requests) if "ask_billing" in seen.tools)
    assert [each for each in [*written, *asked] if each not in last] == [written[1]]
    assert sorted(shop.state.production.agents["billing"].examples) == sorted({*written, *asked})


@pytest.mark.parametrize("cap", [100, 0.000001])
async def test_embeddings_of_a_trial_and_its_gate_are_the_builders_spending(open_shop, monkeypatch, cap):
    model = "openai:text-embedding-3-small"
    with ModelServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        settings = {"embeddings": model, "prices": {model: {"input": 1, "output": 0}}}
        shop = await open_shop(**settings)
        await shop.ask(QUESTION)
        write_workspace(
            shop.state.files.folder,
            TEAM,
            files=DOCUMENTS,
            **settings | {"people": PEOPLE, "reviewer": "builder", "caps": {"person": {"daily_usd": cap}}},
        )
        await shop.desk.add_workspace(shop.state.files.folder)
        await shop.desk.toolset.library.prepare(shop.state.production)
        earlier = len(server.requests)

        tried = await shop.tried()
        if cap > 1:
            await tried.press("Publish")
        made = len(server.requests) - earlier

    charged = "SELECT count(*) FROM charges WHERE person = 'bea'"
    assert await shop.desk.db.read(lambda db: db.exec_driver_sql(charged).scalar()) == made
    assert bool(made) == bool(tried.value("tried")) == bool(shop.state.documents) == (cap > 1)


async def test_a_workspace_with_no_knowledge_gets_its_first_base(open_shop):
    shop = await open_shop({"front": {}}, {})
    await shop.ask(QUESTION)

    await (await shop.tried()).press("Publish")

    assert shop.state.production.agents["front"].knowledge == ["front"]
    assert ANSWER in (await shop.ask(QUESTION)).answer


async def test_questions_are_asked_with_the_customers_groups_and_not_the_builders(open_shop):
    team = TEAM | {"billing": TEAM["billing"] | {"audience": ["role:builder"]}}
    shop = await open_shop(team)
    await shop.ask(QUESTION, Member(workspace="shop", id="g1", name="Guest", guest=True))

    tried = await shop.tried(base="pay")

    assert "Read by Billing. Only for Builder." in tried.text
    assert "The people who asked may not use Billing." in tried.text
    assert tried.value("tried") is None


async def test_an_answer_for_a_group_that_is_not_in_people_leaves_a_scenario(open_shop):
    shop = await open_shop(TEAM | {"rules": TEAM["rules"] | {"audience": ["gold"]}})
    visitor = Member(workspace="shop", id="v1", name="Val", visitor=True, groups=["Gold", "diabetic"])
    await shop.ask(QUESTION, visitor)

    await (await shop.tried()).press("Publish")

    assert await shop.gate() == ["passed"]
    assert "diabetic" not in str(shop.state.files.stored_scenarios)
    assert ANSWER not in (await shop.ask(QUESTION)).answer


@pytest.mark.parametrize("typed", [{"keep": "1"}, {"question": "Do toasters have a warranty?"}])
async def test_a_question_that_is_unticked_or_reworded_does_not_stay_as_the_heading(shop, typed):
    await shop.ask("Is there a warranty on toasters my ex-wife bought?")

    refused = await shop.tried(**typed)

    assert "no longer ticked" in refused.error("heading")


async def test_a_cap_is_named_as_what_stopped_a_trial(open_shop, monkeypatch):
    with ModelServer("Sorry. <unanswered/>") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        prices, caps = {MODEL: {"input": 1, "output": 1}}, {"person": {"daily_usd": 0.01}}
        shop = await open_shop(model=MODEL, prices=prices, caps=caps)
        await shop.ask(QUESTION)
        server.script(Answer("Sorry. <unanswered/>", usage=(20_000, 1)))
        tried = await shop.tried()

    assert "your spending limit" in tried.soup.select(".fix-side")[1].get_text()
    assert "out of credit" not in tried.text
    assert "Not fixed" not in tried.text


async def test_an_answer_that_was_removed_is_not_offered_and_its_scenario_is_not_blamed_on_a_fix(shop):
    await shop.desk.documents.remove(OWNER, "shop", "rules", await shop.fixed())
    await shop.ask(QUESTION)
    assert "Add these questions to that answer" not in (await shop.form()).text

    stopped = await (await shop.tried(answer="The warranty is for one year.")).press("Publish")

    assert "It also fails without this fix." in stopped.text


async def test_a_fix_that_changes_nothing_cannot_be_published(shop):
    await shop.ask(QUESTION)
    await upload(shop.desk, "rules", "toasters.md", f"# {QUESTION}\n\n{ANSWER}".encode())

    assert "already get this without the fix" in (await shop.tried()).text


@pytest.mark.parametrize(
    ("typed", "field", "message"),
    [
        ({"answer": " \n "}, "answer", "Write the answer."),
        ({"heading": "\u200b"}, "heading", "Give the answer a heading."),
        ({"answer": "a" * (MAX_ANSWER_LENGTH + 1)}, "answer", "Shorten it to 4000."),
        ({"base": "../pay"}, "base", "Choose a knowledge base"),
        ({"base": "/new", "reader": ""}, "base", "Choose a knowledge base"),
        ({"question": "Soy [nombre]. Is there a warranty?"}, "questions", "would read [nombre] as written."),
        ({"question": "why " * 100}, "questions", "or untick it."),
        ({"kind": "examples", "specialist": "front"}, "specialist", "Choose one of the specialists"),
    ],
)
async def test_a_mistake_is_shown_by_its_field_and_nothing_typed_is_lost(shop, typed, field, message):
    await shop.ask(QUESTION)

    refused = await shop.tried(**typed)

    assert refused.status == 400
    assert message in refused.error(field)
    assert refused.value("answer") == typed.get("answer", ANSWER)


@pytest.mark.parametrize(("person", "reviewer"), [("bea", "builder"), ("adam", "admin")])
async def test_only_an_administrator_publishes_past_a_failing_scenario(open_shop, person, reviewer):
    quiet = {"title": "No promises", "turns": [{"user": QUESTION, "expect": {"never_says": ["two years"]}}]}
    shop = await open_shop(files=DOCUMENTS | {"scenarios/quiet.yaml": quiet}, reviewer=reviewer)
    await shop.ask(QUESTION)

    stopped = await (await shop.tried(person)).press("Publish")
    assert (stopped.status, stopped.value("answer")) == (409, ANSWER)
    assert "No promises" in stopped.text
    assert "also fails" not in stopped.text
    shop.assert_nothing_published()

    forced = await stopped.press("Try it again", {"do": "override", "reason": "The rule changed."})
    assert forced.status == (200 if person == "adam" else 403)
    reasons = [entry.details["override"] for entry in await shop.logged("publish_fix")]
    assert reasons == ["The rule changed."] * (person == "adam")


async def test_two_builders_and_a_resent_form_publish_once(shop):
    await shop.ask(QUESTION)
    first, second = await shop.tried(), await shop.tried(heading="Toasters")

    replies = await asyncio.gather(first.press("Publish"), first.press("Publish"), second.press("Publish"))

    assert (len(shop.state.documents), len(shop.state.files.stored_scenarios)) == (1, 1)
    assert {reply.status for reply in replies} == {200, 409}
    assert {reply.value("answer") for reply in replies if reply.status == 409} == {ANSWER}


@pytest.mark.parametrize("changed", ["answer", "team"])
async def test_what_changed_after_the_trial_is_tried_again_before_it_is_published(shop, changed):
    await shop.ask(QUESTION)
    tried = await shop.tried()
    if changed == "team":
        await edit(shop.desk, "rules", instructions="Be brief.")

    again = await tried.press("Publish", {"answer": "One year only."} if changed == "answer" else {})

    assert "changed since you tried it" in again.text
    shop.assert_nothing_published()
    await again.press("Publish")
    assert len(shop.state.documents) == 1


async def test_a_question_that_was_erased_meanwhile_is_left_out(shop):
    await shop.ask("Is there a warranty on toasters bought in Leith?")
    tried = await shop.tried(heading="Toaster warranty", answer="A toaster's warranty lasts two years.")
    await shop.desk.privacy.erase(shop.desk.person("shop", "ana"), "shop")

    refused = await tried.press("Publish")
    assert "has been unticked" in refused.text
    await (await refused.press("Try it")).press("Publish")

    document = (shop.state.files.uploads / "rules" / "toaster-warranty.md").read_text()
    assert "Leith" not in document + shop.state.files.stored_scenarios["toaster-warranty"]


async def test_a_failure_midway_stores_nothing_and_keeps_the_form(shop, monkeypatch):
    def fail(*_, **__):
        raise OSError(28, "No space left on device")

    await shop.ask(QUESTION)
    tried = await shop.tried(also="rules")
    with monkeypatch.context() as patch:
        patch.setattr(fixes, "close_item", fail)
        failed = await tried.press("Publish")

    await shop.desk.definitions.refresh("shop")
    shop.assert_nothing_published()
    assert (failed.status, failed.value("answer")) == (503, ANSWER)
    await (await failed.press("Try it again")).press("Publish")
    assert await shop.items() == []


async def test_a_corrected_answer_keeps_its_scenario_and_loses_no_colleagues_change(shop):
    name = await shop.fixed()
    document = await shop.visit("/studio/document", base="rules", name=name)
    link = document.soup.find("a", string="Correct this answer")["href"]
    mine, theirs = [Screen(shop.client, await shop.client.get(link)) for _ in range(2)]
    assert (mine.value("heading"), mine.value("answer")) == (QUESTION, ANSWER)
    await (await theirs.press("Try it", {"answer": "It lasts three years."})).press("Publish")

    refused = await mine.press("Try it", {"answer": "It lasts five years."})
    assert "It lasts three years." in refused.text
    await (await refused.press("Try it")).press("Publish")

    assert "It lasts five years." in (await shop.ask(QUESTION)).answer
    assert await shop.gate() == ["passed"]
    assert [edit.name for edit in shop.state.documents] == [name]


async def test_an_item_that_came_back_can_join_its_earlier_answer(shop):
    name, again = await shop.fixed(), "Is there a warranty on toasters for students?"
    turn = await shop.ask(again)
    await shop.desk.threads.rate(turn.person, turn.id, 0)

    link = (await shop.form()).soup.find("a", string="Add these questions to that answer")["href"]
    form = Screen(shop.client, await shop.client.get(link))
    await (await form.press("Try it", {"answer": f"{ANSWER} Students get three."})).press("Publish")

    assert f"## {again}" in (shop.state.files.uploads / "rules" / name).read_text()
    assert (len(shop.state.documents), await shop.items(), await shop.gate()) == (1, [], ["passed"])


async def test_a_candidate_reads_only_its_own_document_and_leaves_the_live_index_alone(shop):
    library, live, to_read = shop.desk.toolset.library, shop.state.production, set()
    await library.prepare(live)
    fix = Fix.of_answer(QUESTION, ANSWER, [], Place("pay"))

    async with shop.desk.fixes.candidate(OWNER, "shop", fix) as candidate:
        await library.documents(candidate.after, "pay", lambda _, done, total: to_read.add(total))
        assert [hit.text for hit in await library.search(candidate.after, ["pay"], QUESTION)] == [ANSWER]
        another_process = Library(shop.desk.config.home / "cache")
        await another_process.documents(live, "pay", lambda *_: pytest.fail("The live index was changed."))
        assert await another_process.search(live, ["pay"], QUESTION) == []

    assert to_read == {1}


async def test_a_builder_is_shown_how_to_turn_review_on(open_shop):
    shop = await open_shop(reviewer=None)

    link = (await shop.visit("/studio")).soup.find("a", string="Review")["href"]
    refused = Screen(shop.client, await shop.client.get(link))

    assert refused.status == 403
    assert "reviewer: builder" in refused.text
    assert not (await shop.visit("/privacy", "ana")).soup.find("a", string="Review")


async def test_fixing_needs_both_the_builder_and_the_reviewer(open_shop):
    shop = await open_shop(reviewer="operator")
    await shop.ask(QUESTION)

    assert [(await shop.form(person)).status for person in ("omar", "bea", "ana")] == [403] * 3
