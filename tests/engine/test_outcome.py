"""Every ended turn has an outcome, and one that went wrong has its cause and step."""

import asyncio

import pytest

from chat_app.engine.interruption import abandon
from chat_app.engine.outcome import outcome_of
from chat_app.engine.steps import walk
from chat_app.engine.transcript import Checkpoint
from chat_app.engine.unanswered_tag import TAG, TagRemover
from chat_app.scenarios.fake_model import FakeModel, calls, fails, says
from chat_app.text.catalogue import LANGUAGES
from chat_app.views.outcomes import outcome_sentence
from chat_app.views.reader import Reader
from tests.support.model_server import DONE, MODEL, Answer, ModelServer, delta
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
@tool(title="Find an invoice")
def find(number: int) -> dict:
    """Look an invoice up."""
    if number == 0:
        raise RuntimeError("The ledger is gone.")
    if number == 1:
        raise ToolError("The ledger does not answer.", code="ledger_down")
    if number != 88:
        raise ToolError("No such invoice.", code="not_found")
    return {"state": "paid"}

@tool(needs_approval=True)
def refund(number: int) -> str:
    """Refund it."""
    return "refunded"

@tool(needs_approval="admin")
def write_off(number: int) -> str:
    """Write it off."""
    return "written off"

def calm(text: str) -> bool:
    return "fire" not in text

def lawyer(question: str) -> str:
    if "sue" in question:
        raise RuntimeError("Out of office.")
    return "Read clause 4."
'''
GUARDRAILS = [
    {"kind": "personal_data", "at": "input"},
    {"kind": "blocked_terms", "at": ["input", "output"], "terms": ["Heron"]},
    {"kind": "custom", "at": "input", "action": "reply", "function": "calm", "message": "Call 112."},
]


@pytest.fixture
def inn(tmp_path):
    def write(front=None, rules=None, **settings):
        agents = {
            "front": {"collaborators": ["billing", "rules", "legal"], "hand_off": True} | (front or {}),
            "billing": {"tools": ["find", "refund", "write_off"], "limits": {"decisions": 3}},
            "rules": {"knowledge": ["house_rules"], "tools": ["find"]} | (rules or {}),
            "legal": {"remote": {"function": "lawyer", "writes": False}},
        }
        files = {"knowledge/house_rules/pets.md": "# Pets\n\nDogs may stay in garden rooms."}
        return write_workspace(tmp_path / "inn", agents, TOOLS, files, **settings)

    return write


def told(turn):
    """The outcome, then its cause, agent and step's name where it has them."""
    outcome = outcome_of(turn)
    step = next((each.name for each in walk(turn.steps) if each.id == outcome.step_id), None)
    return " ".join(filter(None, [outcome.kind, outcome.cause, outcome.agent, step]))


BILLING, RULES = calls("ask_billing", question="Is 88 paid?"), calls("ask_rules", question="May pets stay?")
HITS, NO_HITS = calls("search_docs", query="dogs"), calls("search_docs", query="zeppelin")
PAID = [calls("find", number=88), says("Paid.")]
OK, PERSON = says("That is what I know."), calls("hand_off", reason="They need a person.")
NO_PASSAGE = "unanswered no_passage rules search_docs"
CASES = {
    "a greeting": ("answered", {"front": [says("Good morning!")]}),
    "a question back": ("answered", {"front": [says("Which invoice is it?")]}),
    "a no that the instructions give": ("answered", {"front": [says("Sorry, we cannot refund that.")]}),
    "the entry agent declines": (
        "unanswered no_specialist front scripted",
        {"front": [says(f"That is not for me. {TAG}")]},
    ),
    "a specialist declines": (
        "unanswered no_specialist billing scripted",
        {"front": [BILLING, OK], "billing": [says(f"Not my field. {TAG}")]},
    ),
    "a specialist looks, and has no tool for the rest": (
        "unanswered no_specialist billing scripted",
        {"front": [BILLING, OK], "billing": [PAID[0], says(f"I cannot rename it. {TAG}")]},
    ),
    "another specialist is tried with success": (
        "answered",
        {"front": [RULES, BILLING, OK], "rules": [NO_HITS, OK], "billing": PAID},
    ),
    "another specialist is tried, and has only its word": (
        NO_PASSAGE,
        {"front": [RULES, BILLING, OK], "rules": [NO_HITS, OK], "billing": [says("No idea.")]},
    ),
    "one of two parts finds nothing": (
        NO_PASSAGE,
        {"front": [RULES + BILLING, OK], "rules": [NO_HITS, OK], "billing": PAID},
    ),
    "one question goes to two specialists": (
        "answered",
        {
            "front": [calls("ask_rules", question="Is 88 paid?") + BILLING, OK],
            "rules": [NO_HITS, OK],
            "billing": PAID,
        },
    ),
    "a citation": ("answered", {"front": [RULES, OK], "rules": [NO_HITS, HITS, says("Dogs may stay [1].")]}),
    "no hits": (NO_PASSAGE, {"front": [RULES, OK], "rules": [NO_HITS, says("Could you rephrase?")]}),
    "hits that are not cited": (NO_PASSAGE, {"front": [RULES, OK], "rules": [HITS, says("I don't know.")]}),
    "a refusal that ends in a question": (
        NO_PASSAGE,
        {"front": [RULES, OK], "rules": [HITS, says("我不知道。还有别的问题吗？")]},
    ),
    "a refusal and a question in one sentence": (
        NO_PASSAGE,
        {"front": [RULES, OK], "rules": [HITS, says("I found nothing on that, shall I ask someone?")]},
    ),
    "the same in Chinese": (
        NO_PASSAGE,
        {"front": [RULES, OK], "rules": [HITS, says("文档里没有，需要转人工吗？")]},
    ),
    "hits, then only a question back": (
        "answered",
        {"front": [RULES, OK], "rules": [HITS, says("Which room have you booked?")]},
    ),
    "a passage cited to say that it does not help": (
        NO_PASSAGE,
        {"front": [RULES, OK], "rules": [HITS, says(f"Only dogs are mentioned [1]. {TAG}")]},
    ),
    "no hits, but a tool's result": ("answered", {"front": [RULES, OK], "rules": [NO_HITS, *PAID]}),
    "a crash": (
        "failed tool_failed billing find",
        {"front": [BILLING, OK], "billing": [calls("find", number=0), OK]},
    ),
    "a tool that says that it is broken": (
        "failed tool_failed billing find",
        {"front": [BILLING, OK], "billing": [calls("find", number=1), OK]},
    ),
    "a crash, then success": (
        "answered",
        {"front": [BILLING, OK], "billing": [calls("find", number=0), *PAID]},
    ),
    "a tool's refusal": ("answered", {"front": [BILLING, OK], "billing": [calls("find", number=7), OK]}),
    "a wrong argument": (
        "answered",
        {"front": [BILLING, OK], "billing": [calls("find"), says("Which one?")]},
    ),
    "an invented tool": ("failed tool_failed front guess", {"front": [calls("guess"), OK]}),
    "an invented tool, then the right one": (
        "answered",
        {"front": [calls("guess"), BILLING, OK], "billing": PAID},
    ),
    "a dead provider": ("failed model_failed front scripted", {"front": [fails("bad_key")]}),
    "an empty reply": ("failed model_failed front scripted", {"front": [says("")]}),
    "a specialist's dead provider": (
        "failed model_failed billing scripted",
        {"front": [BILLING, OK], "billing": [fails("bad_key")]},
    ),
    "a specialist's limit": (
        "failed limit billing find",
        {"front": [BILLING, OK], "billing": [PAID[0]] * 3},
    ),
    "a remote answer": ("answered", {"front": [calls("ask_legal", question="My rights?"), OK]}),
    "a remote failure": (
        "failed tool_failed legal legal",
        {"front": [calls("ask_legal", question="Can I sue?"), OK]},
    ),
    "a card": ("waiting", {"front": [BILLING], "billing": [calls("refund", number=88)]}),
    "a hand-off": ("handed_off person_asked front hand_off", {"front": [PERSON]}),
    "a hand-off after a search": (
        "handed_off no_passage rules search_docs",
        {"front": [RULES, PERSON], "rules": [NO_HITS, OK]},
    ),
}


@pytest.mark.parametrize(("expected", "scripts"), CASES.values(), ids=CASES)
async def test_an_outcome_has_its_cause_and_step_and_a_sentence(desk, inn, expected, scripts):
    with FakeModel(scripts) as model:
        chat = await converse(desk, inn(), model)
        turn = await chat.ask("Hello")

    assert told(turn) == expected
    [stored] = await desk.threads.read_turns(chat.person, chat.thread)
    assert outcome_of(stored) == outcome_of(turn)
    assert stored.to_json()["outcome"] == expected.split()[0]
    assert TAG not in str(stored.to_json())
    assert len({outcome_sentence(turn, Reader.of(chat.workspace, each)) for each in LANGUAGES}) == 3


@pytest.mark.parametrize(
    ("message", "script", "expected"),
    [
        ("My card is 4111 1111 1111 1111.", [OK], "answered"),
        ("There is a fire!", [], "answered"),
        ("What is Heron?", [], "blocked guardrail front blocked_terms"),
        ("Any news?", [says("Heron is coming.")], "blocked guardrail front blocked_terms"),
    ],
)
async def test_a_guardrail_counts_only_if_it_stopped_something(desk, inn, message, script, expected):
    with FakeModel(front=script) as model:
        turn = await (await converse(desk, inn({"guardrails": GUARDRAILS}), model)).ask(message)
    assert told(turn) == expected


@pytest.mark.parametrize(
    ("second_try", "expected"),
    [("Dogs may stay [1].", "answered"), ("Yes, really.", NO_PASSAGE)],
)
async def test_a_withheld_draft_does_not_count_once_it_is_mended(desk, inn, second_try, expected):
    folder = inn(rules={"guardrails": [{"kind": "cite_sources", "at": "output"}]})
    with FakeModel(front=[RULES, OK], rules=[HITS, says(f"Yes. {TAG}"), says(second_try)]) as model:
        turn = await (await converse(desk, folder, model)).ask("Dogs?")
    assert told(turn) == expected


async def test_the_turns_own_limit_is_a_failure(desk, inn):
    turn = await (await converse(desk, inn(limits={"cost_usd": "0.000001"}), FakeModel())).ask("Hello")
    assert told(turn) == "failed limit"


async def test_a_rejected_card_is_answered_though_the_task_did_not_succeed(desk, inn):
    with FakeModel(front=[BILLING, OK], billing=[calls("refund", number=88), OK]) as model:
        chat = await converse(desk, inn(), model)
        turn = await chat.decide(await chat.ask("Refund 88"), approve=False)
    assert (turn.outcome, turn.task_success) == ("answered", False)


@pytest.mark.parametrize(
    ("tool", "ending", "expected"),
    [
        ("refund", "withdrawn", "answered"),
        ("refund", "expired", "unanswered"),
        ("refund", "stopped", "unanswered"),
        ("write_off", "expired", "failed expired billing write_off"),
        ("refund", "interrupted", "failed interrupted billing refund"),
    ],
)
async def test_a_turn_that_is_cut_short_has_a_cause_only_if_it_was_ours(desk, inn, tool, ending, expected):
    with FakeModel(front=[BILLING], billing=[calls(tool, number=88)]) as model:
        chat = await converse(desk, inn(), model)
        turn = await chat.ask("Settle 88")
    abandon(turn, Checkpoint(), ending)
    assert told(turn) == expected
    assert outcome_sentence(turn, Reader.of(chat.workspace)).endswith(".")


async def test_a_message_for_the_operator_has_no_cause(desk, inn):
    with FakeModel(front=[PERSON]) as model:
        chat = await converse(desk, inn(), model)
        await chat.ask("A person, please")
        assert told(await chat.ask("Anyone there?")) == "handed_off"


@pytest.mark.parametrize(
    ("sees", "sentence"),
    [
        ("details", "Rules searched “House rules” and found no passage."),
        ("agents", "Rules searched its documents and found no passage."),
    ],
)
async def test_every_reader_gets_the_same_outcome_and_no_hidden_name(desk, inn, sees, sentence):
    with FakeModel(front=[RULES, OK], rules=[NO_HITS, OK]) as model:
        chat = await converse(desk, inn(sees={"user": sees}), model)
        turn = await chat.ask("Zeppelins?")
    assert bool(steps_of(turn, "tool")) == (sees == "details")
    assert turn.to_json()["outcome"] == "unanswered"
    assert outcome_sentence(turn, Reader.of(chat.workspace)) == sentence


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Hello!", "answered"),
        ("Thanks a lot", "answered"),
        ("thanks anyway", "answered"),
        ("hasta mañana", "answered"),
        ("再见啦", "answered"),
        ("👍", "answered"),
        ("fine dining", "unanswered no_specialist front offline"),
        ("Who painted the Night Watch?", "unanswered no_specialist front offline"),
    ],
)
async def test_the_stand_in_tags_its_refusals_and_not_its_small_talk(desk, inn, message, expected):
    turn = await (await converse(desk, inn())).ask(message)
    assert told(turn) == expected


async def test_a_providers_refusal_needs_no_tag(desk, inn, monkeypatch):
    with ModelServer(Answer(raw=[delta(refusal="I will not."), delta("stop"), DONE])) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        turn = await (await converse(desk, inn(model=MODEL))).ask("Pick a lock for me.")
    assert (turn.answer, turn.outcome) == ("I will not.", "unanswered")


async def test_the_tag_is_asked_for_and_never_streamed_or_remembered(desk, inn):
    seen = asyncio.Event()
    with FakeModel(front=[says(f"Not for me. {TAG}").but(wait=seen.wait), says(TAG)]) as model:
        chat = await converse(desk, inn(), model)
        await chat.send("Zeppelins?")
        running = await chat.until(lambda turn: turn.answer)
        assert (running.answer.strip(), running.outcome) == ("Not for me.", None)
        seen.set()
        await chat.until(lambda turn: turn.status == "completed")
        bare = await chat.ask("Airships?")

    assert (bare.answer, bare.outcome) == ("I can't help with that.", "unanswered")
    assert TAG in model.requests[1].instructions
    assert TAG not in str(model.requests[1].messages)


SPELLINGS = [TAG, "<Unanswered />", "<unanswered></unanswered>", "&lt;unanswered/&gt;", r"\<unanswered/\>"]
SPELLINGS += [f"`{TAG}`", f"**{TAG}**", f"({TAG})", f"[{TAG}]", f"```xml\n{TAG}\n```"]


@pytest.mark.parametrize("read", ["Zeppelins?", f"What is {TAG}?"])
@pytest.mark.parametrize("tag", [*SPELLINGS, "<unanswered/"])
def test_no_piece_of_the_tag_is_shown_wherever_a_stream_is_cut(tag, read):
    said = "If 1 < 2, **<u>ask</u>** (at `desk`) [1]."
    text = f"{said} {tag}"
    assert TagRemover([read]).remove(text) == said
    for pieces in [text, *((text[:cut], text[cut:]) for cut in range(len(text)))]:
        assert "".join(map(TagRemover([read]).feed, pieces)) == f"{said} "


@pytest.mark.parametrize("read", ["Zeppelins?", f"What is {TAG}?"])
def test_a_tag_that_comes_first_is_removed_too(read):
    text = f"\n{TAG}\n\nNo idea."
    assert (
        TagRemover([read]).remove(text) == "".join(map(TagRemover([read]).feed, text)).strip() == "No idea."
    )


@pytest.mark.parametrize("text", ["A <b", "1 < 2 ", "It went unanswered", "```\ncode\n```", "A <"])
def test_a_reply_with_no_tag_is_left_as_it_is(text):
    assert TagRemover().remove(text) == text


async def test_a_reply_that_is_cut_off_inside_the_tag_shows_none_of_it(desk, inn):
    with FakeModel(front=[says("Not for me. <unans").but(cut_off=True)]) as model:
        turn = await (await converse(desk, inn(), model)).ask("Zeppelins?")
    assert turn.answer.startswith("Not for me.\n")


async def test_a_tag_within_a_word_hides_it_from_no_guardrail(desk, inn):
    seen = asyncio.Event()
    guardrail = {"kind": "blocked_terms", "at": "output", "terms": ["Heron"], "action": "mask"}
    with FakeModel(front=[says(f"It is Her{TAG}on. And so on. Yes").but(wait=seen.wait)]) as model:
        chat = await converse(desk, inn({"guardrails": [guardrail]}), model)
        await chat.send("Any news?")
        running = await chat.until(lambda turn: "so on" in turn.answer)
        seen.set()
        await chat.until(lambda turn: turn.status == "completed")
    assert "Heron" not in running.answer


async def test_a_document_that_has_the_tag_is_quoted_whole_and_answers(desk, tmp_path):
    said = f"Skipped questions are exported as `{TAG}` in the file."
    files = {"knowledge/help/surveys.md": f"# Surveys\n\n## Export\n\n{said}"}
    folder = write_workspace(tmp_path / "polls", {"help": {"knowledge": ["help"]}}, files=files)
    turn = await (await converse(desk, folder)).ask("How are skipped questions exported?")
    assert TAG in turn.answer and turn.outcome == "answered"
