"""A person corrects their own card, and what runs is what the card last showed."""

import asyncio
import io
import json
import re
from datetime import date
from zipfile import ZipFile

import pytest
from rich.console import Console

from chat_app.desk.access import OWNER
from chat_app.desk.approvals.edits import EDIT_LIMIT
from chat_app.desk.errors import Refused
from chat_app.engine.steps import GuardrailStep, cards_in
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.store import approvals, turns
from chat_app.views.html import turn_html
from chat_app.views.reader import Reader
from chat_app.views.team import agent_state
from chat_app.views.terminal import turn_tree
from tests.support.firm import PEOPLE
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
import asyncio
from datetime import date, datetime
from typing import Annotated, Literal
from pydantic import Field

def words(room, nights):
    if room == "attic":
        raise ToolError("The attic is sold out.", "sold_out")
    if room == "cellar":
        raise RuntimeError("INTERNAL")
    return f"{room} for {nights} nights"

@tool(
    needs_approval=lambda nights: "operator" if nights > 100 else nights > 1,
    local=True,
    preview=words,
    aliases={"room": {"suite": ["the big one"]}},
)
def book(
    ctx: Context,
    room: Literal["suite", "garden", "attic", "cellar"],
    nights: Annotated[int, Field(ge=1)],
    note: str | None = None,
    day: date | None = None,
    guests: int = 2,
) -> str:
    """Book a room."""
    ctx.data["booked"] = [*ctx.data.get("booked", []), [room, nights, note]]
    return "booked"

@tool(needs_approval=True)
def pay(amount: int) -> str:
    """Pay."""
    raise RuntimeError("The line dropped.")

def no_codes(text):
    return text.replace("K9", "??")

@tool(local=True)
def confirm(ctx: Context, nights: int) -> str:
    """Send a confirmation."""
    ctx.data["confirmed"] = nights
    return "sent"

@tool(needs_approval=True, local=True)
def dine(
    ctx: Context,
    guests: int = 2,
    menu: str | None = "tasting",
    member: int | None = None,
    sittings: list[datetime] | None = None,
    key: str = "till-Zq81xK4w7Lm2",
) -> str:
    """Book dinner."""
    ctx.data["dinner"] = [guests, menu, member, key]
    return "booked"

async def held(text):
    while "HOLD" in text and not held.is_over:
        held.has_begun = True
        await asyncio.sleep(0.01)
    return True

held.has_begun = held.is_over = False
dine.function.held = held
'''
BOOK, ASK = calls("book", room="suite", nights=2), calls("ask_rooms", question="Book it")


@pytest.fixture
def inn(desk, tmp_path):
    class Inn:
        async def open(self, lines, guardrails=None, message="Book it", **settings):
            tools = {"tools": ["book", "pay", "confirm", "dine"]}
            agents = {"front": tools | {"collaborators": ["rooms"]}, "rooms": dict(tools)}
            for agent, its in (guardrails or {}).items():
                agents[agent]["guardrails"] = its
            folder = write_workspace(tmp_path / "inn", agents, TOOLS, people=PEOPLE, **settings)
            self.model = FakeModel(lines if isinstance(lines, dict) else {"front": lines})
            self.chat = await converse(desk, folder, self.model)
            self.olga = desk.person("inn", "olga")
            return await self.chat.ask(message)

        async def edit(self, turn, index=0, **changes):
            return await desk.card_edits.edit(self.chat.person, turn.approvals[index].id, changes)

        async def data(self, name="booked"):
            return (await desk.threads.read_data(self.chat.person, self.chat.thread)).get(name)

        def last_result(self, agent):
            return json.loads(self.model.requests_of(agent)[-1].messages[-1].text)

    return Inn()


async def test_the_edited_values_are_previewed_recorded_run_and_told_to_every_agent(inn, desk):
    waiting = await inn.open({"front": [ASK, says("Done.")], "rooms": [BOOK, says("Booked.")]})

    edited = await inn.edit(waiting, nights=3, day=date(2031, 3, 12))

    new = {"room": "suite", "nights": 3, "day": "2031-03-12"}
    [card] = edited.approvals
    assert (edited.status, card.preview, card.input) == ("waiting", "suite for 3 nights", new)
    assert await inn.data() is None and len(inn.model.requests) == 2
    done = await inn.chat.decide(edited)
    assert await inn.data() == [["suite", 3, None]] and done.task_success
    told = [{"tool": "book", "arguments": new, "changed": {"nights": 3, "day": "2031-03-12"}}]
    assert inn.last_result("rooms")["edited"] == inn.last_result("front")["edited"] == told
    [step] = steps_of(await desk.threads.read_turn(OWNER, done.id), "tool")
    [edit] = step.to_json()["details"]["approval"]["edits"]
    assert (edit["by"], edit["before"], edit["after"]) == ("Ada Byron", {"room": "suite", "nights": 2}, new)
    assert step.input == new


async def test_a_card_as_it_was_before_an_edit_can_be_neither_decided_nor_edited(inn, desk):
    waiting = await inn.open([BOOK])
    await inn.edit(await inn.edit(waiting, nights=3), nights=2)

    for stale in (inn.chat.decide(waiting), inn.chat.decide(waiting, False), inn.edit(waiting, nights=4)):
        with pytest.raises(Refused, match="edited since you saw it"):
            await stale
    assert await inn.data() is None


@pytest.mark.parametrize("edit_first", [True, False])
async def test_of_an_edit_and_an_approval_at_once_only_one_counts(inn, edit_first):
    waiting = await inn.open([BOOK, says("Done.")])
    both = [inn.edit(waiting, nights=9), inn.chat.decide(waiting)]

    results = await asyncio.gather(*(both if edit_first else both[::-1]), return_exceptions=True)

    [winner] = [each for each in results if not isinstance(each, Refused)]
    assert await inn.data() == (None if winner.status == "waiting" else [["suite", 2, None]])


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"room": "attic"}, "sold out"),
        ({"room": "cellar"}, "The card is unchanged"),
        ({"room": "barn"}, "room cannot be"),
        ({"nights": 0}, "at least 1"),
        ({"nights": "3"}, "whole number"),
        ({"nights": True}, "whole number"),
        ({"nights": None}, "nights"),
        ({"price": 1}, "Unknown argument: price"),
        ({"note": "x" * 100_001}, "100"),
        ({"note": object()}, "must be JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_a_refused_edit_says_why_and_leaves_the_card_to_be_approved(inn, changes, why):
    waiting = await inn.open([BOOK, says("Done.")])

    with pytest.raises(Refused, match=why) as refused:
        await inn.edit(waiting, **changes)

    assert "INTERNAL" not in str(refused.value)
    await inn.chat.decide(waiting)
    assert await inn.data() == [["suite", 2, None]] and inn.last_result("front") == {"data": "booked"}


async def test_an_edit_that_changes_nothing_keeps_the_card(inn):
    waiting = await inn.open([BOOK])

    same = await inn.edit(waiting, room="the big one", nights=2, guests=2, note=None)

    assert same.approvals == waiting.approvals


async def test_a_blank_leaves_an_optional_argument_out(inn):
    waiting = await inn.open([calls("book", room="suite", nights=2, note="Quiet")])

    assert (await inn.edit(waiting, note=None)).approvals[0].input == {"room": "suite", "nights": 2}


async def test_an_edit_may_raise_a_card_to_staff_but_never_lowers_it_or_runs_it(inn, desk):
    turn = await inn.edit(await inn.open([BOOK, says("Done.")]), nights=1)
    assert (turn.status, turn.approvals[0].approver) == ("waiting", None)

    turn = await inn.edit(turn, nights=200)
    assert turn.approvals[0].approver == "operator" and "our team" in turn.answer
    turn = await inn.edit(turn, nights=3)
    with pytest.raises(Refused, match="operator"):
        await inn.chat.decide(turn)

    await desk.decide(inn.olga, turn.approvals[0].id, True)
    assert await inn.data() == [["suite", 3, None]]


@pytest.mark.parametrize(
    ("who", "reason"), [("olga", "forbidden"), ("root", "forbidden"), ("bob", "not_found")]
)
async def test_only_the_person_who_asked_can_edit(inn, desk, who, reason):
    card = (await inn.open([calls("book", room="suite", nights=200)])).approvals[0].id
    other = desk.person("inn", who)

    for attempt in (desk.card_edits.edit(other, card, {"nights": 101}), desk.card_edits.form(other, card)):
        with pytest.raises(Refused) as refused:
            await attempt
        assert refused.value.reason == reason


async def test_values_that_sees_hides_are_hidden_in_edits_too_and_cannot_be_edited(inn):
    waiting = await inn.open([BOOK], sees={"user": "agents"})

    raised = await inn.edit(waiting, nights=200)

    [(_, card)] = cards_in(raised.steps)
    assert [(edit.by, edit.before, edit.after) for edit in card.edits] == [("Ada Byron", {}, {})]
    with pytest.raises(Refused, match="no values to edit"):
        await inn.edit(raised, nights=2)


@pytest.mark.parametrize(
    ("agent", "at"),
    [("front", "input"), ("front", "tool_input"), ("rooms", "input"), ("rooms", "tool_input")],
)
async def test_it_passes_the_guardrails_of_a_message_and_of_arguments(inn, desk, agent, at):
    guardrails = [{"kind": "blocked_terms", "terms": ["heron"], "at": at, "message": "Not that."}]
    guardrails += [{"kind": "personal_data", "at": at}]
    lines = {"front": [ASK, says("Done.")], "rooms": [BOOK, says("Booked.")]}
    waiting = await inn.open(lines, {agent: guardrails})

    with pytest.raises(Refused, match="Not that"):
        await inn.edit(waiting, note="A Heron")
    done = await inn.chat.decide(await inn.edit(waiting, note="Use 4111 1111 1111 1111"))

    everything = json.dumps([(await desk.threads.read_turn(OWNER, done.id)).to_json(), await inn.data()])
    everything += inn.model.seen_by("front") + inn.model.seen_by("rooms")
    assert "4111 1111" not in everything and "Heron" not in everything
    assert [step.action for step in steps_of(done, "guardrail")] == ["block", "mask"]


async def test_a_check_by_a_model_reads_the_edit_as_a_message_and_its_cost_is_kept(inn, desk):
    check = {"kind": "model_check", "rule": "No rudeness.", "at": "input"}
    lines = {"front": [BOOK], "front.check": [says("PASS"), says("FAIL")]}
    waiting = await inn.open(lines, {"front": [check]})

    with pytest.raises(Refused):
        await inn.edit(waiting, note="Rude")

    assert "Note: Rude" in inn.model.requests[-1].messages[0].text
    stored = await desk.threads.read_turn(OWNER, waiting.id)
    assert stored.totals.model_calls == waiting.totals.model_calls + 1
    assert stored.approvals == waiting.approvals


async def test_a_mask_on_the_card_is_never_written_back(inn):
    hide = {"front": [{"kind": "blocked_terms", "terms": ["heron"], "at": "output"}]}
    waiting = await inn.open([calls("book", room="suite", nights=2, note="heron view"), says("Done.")], hide)
    shown = waiting.approvals[0].input
    assert shown["note"] == "███ view"

    with pytest.raises(Refused, match="hidden on the card"):
        await inn.edit(waiting, note="███ view, please")
    await inn.chat.decide(await inn.edit(waiting, **shown | {"nights": 5}))

    assert await inn.data() == [["suite", 5, "heron view"]]


async def test_figures_guardrails_accept_the_edited_figure_at_every_level(inn):
    figures = [{"kind": "grounded_figures", "at": at, "action": "block"} for at in ("output", "tool_input")]
    first = calls("book", room="suite", nights=200)
    lines = {"front": [ASK, says("You have 37 nights.")], "rooms": [first, says("Booked 37 nights.")]}
    lines["front"][0] = calls("ask_rooms", question="Book 200 nights")
    waiting = await inn.open(lines, {"front": figures, "rooms": figures}, message="Book 200 nights")

    edited = await inn.edit(await inn.edit(waiting, nights=37), guests=43)
    done = await inn.chat.desk.decide(inn.olga, edited.approvals[0].id, True)

    assert (done.status, done.answer) == ("completed", "You have 37 nights.")


async def test_a_card_cannot_become_the_twin_of_another_but_may_take_the_values_that_it_left(inn):
    waiting = await inn.open([BOOK + calls("book", room="garden", nights=2), says("Done.")])

    for index, room in ((0, "garden"), (1, "the big one")):
        with pytest.raises(Refused, match="same as another"):
            await inn.edit(waiting, index, room=room, guests=2)
    turn = await inn.edit(await inn.edit(waiting, 0, nights=3), 1, room="suite")
    await inn.chat.decide(await inn.chat.decide(turn))

    assert await inn.data() == [["suite", 3, None], ["suite", 2, None]]


async def test_a_card_cannot_become_a_write_whose_outcome_is_unknown(inn):
    first = await inn.open(
        [calls("pay", amount=5), calls("pay", amount=7), calls("pay", amount=8), says("No.")]
    )
    second = await inn.chat.decide(first)

    with pytest.raises(Refused, match="may or may not"):
        await inn.edit(second, amount=5)
    done = await inn.chat.decide(await inn.edit(second, amount=8))

    assert [step.write for step in steps_of(done, "tool")] == ["unknown", "unknown", "not_run"]


async def test_a_call_queued_behind_the_card_does_not_run_with_the_old_values(inn):
    waiting = await inn.open([BOOK + calls("confirm", nights=2), calls("confirm", nights=3), says("Done.")])

    done = await inn.chat.decide(await inn.edit(waiting, nights=3))

    assert [step.status for step in steps_of(done, "tool", "confirm")] == ["cancelled", "completed"]
    assert await inn.data("confirmed") == 3 and done.task_success


async def test_a_parked_card_is_edited_and_the_conversation_knows_its_new_values(inn, desk):
    big, bigger = (calls("book", room="suite", nights=nights) for nights in (200, 300))
    waiting = await inn.open([big, says("Welcome."), bigger, says("It waits."), says("Done.")])
    await inn.chat.ask("Thanks")

    edited = await inn.edit(waiting, nights=300)

    again = await inn.chat.ask("Book 300")
    assert steps_of(again, "tool")[0].error.code == "already_waiting"
    assert 'It is now: {"tool"' in inn.model.seen_by("front")
    with pytest.raises(Refused, match="edited since"):
        await desk.decide(inn.olga, waiting.approvals[0].id, True)
    await desk.decide(inn.olga, edited.approvals[0].id, True)
    assert await inn.data() == [["suite", 300, None]]


async def test_an_edit_neither_extends_nor_revives_a_card(inn, desk):
    waiting = await inn.open([BOOK])
    edited = await inn.edit(waiting, nights=3)
    assert len({card.expires_at for turn in (waiting, edited) for _, card in cards_in(turn.steps)}) == 1
    await desk.db.write(
        lambda connection: connection.execute(approvals.approvals.update().values(expires_at=0))
    )

    with pytest.raises(Refused, match="expired"):
        await inn.edit(edited, nights=4)

    assert (await desk.threads.read_turn(OWNER, waiting.id)).error.code == "expired"


async def test_edits_are_limited(inn):
    turn = await inn.open([BOOK])
    for number in range(EDIT_LIMIT):
        turn = await inn.edit(turn, nights=number + 3)

    with pytest.raises(Refused, match="new message"):
        await inn.edit(turn, nights=2)


async def test_a_correction_in_words_starts_from_the_edited_values_at_every_level(inn):
    waiting = await inn.open({"front": [ASK, says("All right.")], "rooms": [BOOK]})
    await inn.edit(waiting, nights=3)

    await inn.chat.ask("The garden instead")

    result = next(json.loads(m.text) for m in inn.model.requests[-1].messages if m.role == "tool")
    assert result["withdrawn"] == [{"tool": "book", "arguments": {"room": "suite", "nights": 3}}]
    assert result["error"]["code"] == "withdrawn" and "once more" in result["note"]


async def test_the_form_shows_the_choice_behind_an_alias_and_gives_only_what_changed(inn, desk):
    waiting = await inn.open([calls("book", room="the big one", nights=2)])
    card = await desk.card_edits.form(inn.chat.person, waiting.approvals[0].id)

    assert card.shown["room"] == "suite"
    assert card.changes(card.entries, "en").values == {}
    assert card.changes(card.entries | {"nights": ["4"]}, "en").values == {"nights": 4}
    assert list(card.changes(card.entries | {"nights": ["0"]}, "en").errors) == ["nights"]


async def test_an_edit_is_audited_without_its_values_exported_and_erased(desk, firm):
    chat = await converse(desk, firm(), person="ada")
    waiting = await chat.ask("refund")
    edited = await desk.card_edits.edit(chat.person, waiting.approvals[0].id, {"why": "PRIVATE"})
    olga, root = desk.person("firm", "olga"), desk.person("firm", "root")

    [request] = await desk.approvals.requests_for(olga, "firm")
    assert request.approval == edited.approvals[0] and request.approval.input["why"] == "PRIVATE"
    [entry] = await desk.audit_log.entries(root, "firm", action="edited")
    assert (entry.actor, entry.details) == ("ada", {"tool": "refund", "thread": chat.thread, "fields": "why"})
    await desk.privacy.export(chat.person, "firm", exported := io.BytesIO())
    with ZipFile(exported) as archive:
        assert any(b'"edits"' in archive.read(name) for name in archive.namelist())

    await desk.privacy.erase(chat.person, "firm")
    assert await desk.approvals.requests_for(olga, "firm") == []
    assert await desk.db.read(approvals.get, waiting.approvals[0].id) is None


@pytest.mark.parametrize("how", ["moved on", "button"])
async def test_a_withdrawn_card_reads_as_withdrawn_and_not_as_stopped_or_failed(inn, desk, how):
    waiting = await inn.open({"front": [ASK, says("Hello.")], "rooms": [BOOK]})
    if how == "button":
        await desk.approvals.withdraw(inn.chat.person, waiting.approvals[0].id)
    else:
        await inn.chat.ask("Hello")

    turn = await desk.threads.read_turn(OWNER, waiting.id)
    reader, console = Reader.of(inn.chat.workspace, depth="detailed"), Console(width=200)
    with console.capture() as terminal:
        console.print(turn_tree(turn, reader))
    for text in (terminal.get(), str(turn_html(turn, reader))):
        assert "Withdrawn" in text and not re.search("stopped|failed|error", text, re.IGNORECASE)
    assert {agent_state(each) for each in (turn, *steps_of(turn, "agent"))} == {"done"}


async def test_a_custom_guardrail_masks_an_edit_as_it_would_a_message(inn):
    custom = {"kind": "custom", "function": "no_codes", "at": "input", "action": "mask"}
    waiting = await inn.open([BOOK], {"front": [custom]})

    edited = await inn.edit(waiting, note="Door code K9", nights=4)

    assert edited.approvals[0].input == {"room": "suite", "nights": 4, "note": "Door code ??"}


@pytest.mark.parametrize(
    ("cleared", "card", "runs"),
    [("menu", {"guests": 5, "menu": None}, [5, None]), ("guests", {}, [2, "tasting"])],
)
async def test_a_cleared_field_is_none_if_it_can_be_and_otherwise_its_default(inn, desk, cleared, card, runs):
    waiting = await inn.open([calls("dine", guests=5), says("Done.")])
    form = await desk.card_edits.form(inn.chat.person, waiting.approvals[0].id)

    edited = await inn.edit(waiting, **form.changes(form.entries | {cleared: [""]}, "en").values)

    [(_, shown)] = cards_in(edited.steps)
    assert (shown.arguments, shown.edited) == (card, [cleared])
    await inn.chat.decide(edited)
    assert (await inn.data("dinner"))[:2] == runs


async def test_a_masked_number_does_not_keep_the_form_from_being_saved(inn, desk):
    hide = {"front": [{"kind": "blocked_terms", "terms": ["70415"], "at": "output"}]}
    waiting = await inn.open([calls("dine", member=70415), says("Done.")], hide)
    form = await desk.card_edits.form(inn.chat.person, waiting.approvals[0].id)

    changes = form.changes(form.entries | {"guests": ["4"], "member": [""]}, "en")

    assert (changes.values, changes.errors) == ({"guests": 4}, {})
    await inn.chat.decide(await inn.edit(waiting, **changes.values))
    assert (await inn.data("dinner"))[:3] == [4, "tasting", 70415]


async def test_the_form_leaves_out_a_field_whose_default_is_a_secret(inn, desk):
    waiting = await inn.open([calls("dine", guests=3)], files={".env": "TILL_KEY=till-Zq81xK4w7Lm2"})

    form = await desk.card_edits.form(inn.chat.person, waiting.approvals[0].id)

    assert list(form.entries) == ["guests", "menu", "member", "sittings"]


async def test_a_value_of_the_wrong_shape_is_refused_when_a_guardrail_reads_the_edit(inn):
    custom = {"kind": "custom", "function": "held", "at": "input"}
    waiting = await inn.open([calls("dine", guests=3)], {"front": [custom]})

    with pytest.raises(Refused, match=r"sittings\[1\] must be a date"):
        await inn.edit(waiting, sittings=["2031-03-12T20:00", "late"])


@pytest.fixture
async def editing(inn):
    """A waiting turn, its edit that a guardrail is holding up, and that guardrail."""
    custom = {"kind": "custom", "function": "held", "at": "input"}
    waiting = await inn.open([BOOK, says("Done.")], {"front": [custom]})
    guardrail = inn.chat.workspace.tools["dine"].function.held
    edit = asyncio.create_task(inn.edit(waiting, note="HOLD"))
    while not guardrail.has_begun:
        await asyncio.sleep(0.01)
    yield waiting, edit, guardrail
    guardrail.is_over = True
    await asyncio.gather(edit, return_exceptions=True)


async def test_stop_during_an_edit_withdraws_the_card(inn, desk, editing):
    waiting, edit, guardrail = editing

    stop = asyncio.create_task(desk.stop(inn.chat.person, inn.chat.thread))
    await asyncio.wait([stop], timeout=0.2)
    guardrail.is_over = True
    await asyncio.gather(edit, stop)

    turn = await desk.threads.read_turn(OWNER, waiting.id)
    assert (turn.status, turn.approvals) == ("cancelled", [])


async def test_a_crash_during_an_edit_leaves_the_card_as_it_was(inn, desk, editing):
    waiting, edit, guardrail = editing
    await desk.db.write(lambda connection: turns.save(connection, waiting, process="a dead process"))
    check = GuardrailStep("model_check", "front", parent_id=waiting.approvals[0].id, position=9)
    await desk.db.write(turns.save_steps, waiting.id, [check])

    await desk.jobs.run_once()
    guardrail.is_over = True

    with pytest.raises(Refused):
        await edit
    done = await inn.chat.decide(waiting)
    assert (done.status, await inn.data()) == ("completed", [["suite", 2, None]])
    assert [step.status for step in steps_of(done, "guardrail")] == ["failed"]
