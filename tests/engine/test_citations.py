"""Citations give sources and are renumbered. Every other bracket stays as it was written."""

import asyncio
import random

import pytest

from chat_app.engine.citations import Numbering
from chat_app.engine.steps import Source
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.views.citations import citation_spans
from tests.support import turns
from tests.support.workspaces import converse, steps_of, write_workspace

POOL = Source("pool.md", "Hours", "The pool opens at seven. It was built in 1990 [3].")
FEES = Source("fees.md", "Refunds", "A refund takes five days after approval.")
PETS = Source("pets.md", "Dogs", "Dogs are welcome in the garden room. Ask the desk for the key.")
KNOWN = [POOL, FEES, PETS]
TEXTS = [
    "We sell [6, 12, 24] packs.",
    "We sell [1, 2, 3] packs.",
    "[2, 3] packs are sold out.",
    "The sizes are [2, 3].",
    "Sizes: [3, 1]",
    "Choose option [3].",
    "Please choose option [3] and wait.",
    "Choose option [1], [2] or [3].",
    "Press [2] to go on, or press [3].",
    "Go to gate [2].",
    "Para recepción, marca [3].",
    "返回[2, 3]。",
    "Dogs are welcome, so take the [3] train.",
    "Elija la opción [3].",
    "请选择选项[3]。",
    "Use items[3].",
    "Use `items[3]`, ``a [3]`` or grid[2][3] here.",
    "Set x = [3].",
    "Call f([2, 3]) or rows()[2].",
    "The answer is [3].",
    "```\nwelcome [3].\n```",
    "~~~\nwelcome [3].\n~~~",
    "[2] Billing\n[3] Shipping",
    "A link [3](https://example.com).\n\n[2]: https://example.com",
    "It was built in 1990 [3].",
    "Write name.split('.')[2] there.",
    "Free wine [9].",
    "Free wine [^9] and cake【9†source】.",
    "We let rooms [2-3] nights at a time.",
    "Stay for [2-3] nights.",
    "It suits ages [2-3].",
    "It counts down [3-1].",
    "Standard [3], Suite [2].",
    "Rooms left: Standard [3], Deluxe [1], Suite [2].",
    "We have [2] rooms left.",
    "We have [2] in stock.",
    "Add [2] to your cart.",
    "Type [1] to go on.",
    "Read the first one with rows[1].",
    "Los datos están en guest_list[2].",
    "In R, write rooms[[2]] instead.",
    "Set m = [[1, 2]].",
    "Match `[^1]` or /[^1-3]/ here.",
    "See [Source 1](https://example.com), [[2]](https://example.com) or [the rules][3].",
    "Bring your passport (document 1).",
    "[^2]: A note that nothing refers to.",
    "请按【1】键。",
    "The pattern is ^[1-3]$ here.",
]
CITING = [
    ("Yes［3］", "Yes [1]", [PETS]),
    ("Yes【3】.", "Yes 【1】.", [PETS]),
    ("Dogs are welcome [3].", "Dogs are welcome [1].", [PETS]),
    ("Yes. [3] It takes a while [2]", "Yes. [1] It takes a while [2]", [PETS, FEES]),
    ("Yes [3], but not before seven [1]!", "Yes [1], but not before seven [2]!", [PETS, POOL]),
    ("Both are fine [3, 2].", "Both are fine [1, 2].", [PETS, FEES]),
    ("Both are fine [3][2].", "Both are fine [1][2].", [PETS, FEES]),
    ("Both are fine [3] and [2].", "Both are fine [1] and [2].", [PETS, FEES]),
    ("A refund takes five days [2] after that.", "A refund takes five days [1] after that.", [FEES]),
    ("Dogs are welcome[3].", "Dogs are welcome[1].", [PETS]),
    ("Dogs may stay in the garden room [3].", "Dogs may stay in the garden room [1].", [PETS]),
    ("According to [2], it is slow.", "According to [1], it is slow.", [FEES]),
    ("El pasaje más cercano: [3]", "El pasaje más cercano: [1]", [PETS]),
    ("Ask the desk for the key [3].", "Ask the desk for the key [1].", [PETS]),
    ("退房时间是11:00[3]。", "退房时间是11:00[1]。", [PETS]),
    ("The spa is 18+ [2].", "The spa is 18+ [1].", [FEES]),
    ("Se admiten perros [3].", "Se admiten perros [1].", [PETS]),
    ("可以带狗【3】。退款需要五天[2]。", "可以带狗【1】。退款需要五天[2]。", [PETS, FEES]),
    ("| Dogs | **Yes** [3] |", "| Dogs | **Yes** [1] |", [PETS]),
    ("Yes [3].\n\n[3] pets.md", "Yes [1].\n\n[1] pets.md", [PETS]),
    ("Yes [3]. Choose option [3].", "Yes [1]. Choose option [3].", [PETS]),
]
FORMS = [
    *("[2-3]", "[2\u20133]", "[2 - 3]", "[2]-[3]", "[2][3]", "[2; 3]", "[2、3]", "［２，３］"),
    *("[[2]][[3]]", "[[2, 3]]", "[Fuentes 2 y 3]", "[2, p. 14][3, p. 2]"),
    *("[^2][^3]", "[^2^][^3^]", "[^2, ^3]", "<sup>[2][3]</sup>", "^[2][3]", "\\[2\\]\\[3\\]", "[#2][#3]"),
    *("[Source 2][source: 3]", "[Sources 2 and 3]", "[Source 2, Source 3]", "(Sources: 2, 3)"),
    *("[cite: 2, 3]", "[citation:2][citation:3]", "[doc2][doc3]", "【来源2】【来源3】"),
    *("【2†source】【3†L1-L4】", "【4:1†source】【4:2†source】", "【[2]】【[3]】", "[cite: [2]][cite: [3]]"),
]  # fmt: skip
CITING += [(f"Both are fine {form}. Bye", "Both are fine [1][2]. Bye", [FEES, PETS]) for form in FORMS]
CITING += [
    ("Both are fine [3，2]。", "Both are fine [1，2]。", [PETS, FEES]),
    ("Yes [3]. All of it [1-3].", "Yes [1]. All of it [2][3][1].", [PETS, POOL, FEES]),
    ("Yes, at no cost【3†source】.", "Yes, at no cost [1].", [PETS]),
    ("Go to gate【3†source】.", "Go to gate [^1].", [PETS]),
    ("Yes.[^3]\n\n[^3]: House rules", "Yes.[1]\n\n[1]: House rules", [PETS]),
    ("Yes.[^1]\n\n[^1]: pets.md, Dogs", "Yes.[1]\n\n[1]: pets.md, Dogs", [PETS]),
    ("Yes.【4:0†fees.md】", "Yes.[1]", [FEES]),
    (
        "Yes [3], slowly [2].\n\n**Sources:**\n- [2] Money back\n- [3] Animals",
        "Yes [1], slowly [2].\n\n**Sources:**\n- [2] Money back\n- [1] Animals",
        [PETS, FEES],
    ),
    ("Dogs are welcome[3]. It is slow[2].", "Dogs are welcome[1]. It is slow[2].", [PETS, FEES]),
    ("Dogs [3], Refunds [2].", "Dogs [1], Refunds [2].", [PETS, FEES]),
    ("Se admiten perros [3] en el jardín.", "Se admiten perros [1] en el jardín.", [PETS]),
    ("Se admiten perros en el jardín[3].", "Se admiten perros en el jardín[1].", [PETS]),
    ("Pueden estar en el primer piso [3].", "Pueden estar en el primer piso [1].", [PETS]),
    ("Hunde sind im Garten willkommen[3].", "Hunde sind im Garten willkommen[1].", [PETS]),
    ("花园房可以带狗[3]但是需要钥匙。", "花园房可以带狗[1]但是需要钥匙。", [PETS]),
]
FILES = {"knowledge/rules/pets.md": "# Dogs\nDogs are welcome in the courtyard."}
SEARCH = calls("search_docs", query="dogs welcome")


@pytest.mark.parametrize("known", [KNOWN, KNOWN[:1]])
@pytest.mark.parametrize("text", TEXTS)
def test_a_bracket_that_the_sentence_needs_is_kept_and_gives_no_source(text, known):
    numbering = Numbering(known)
    assert (numbering.apply(text), numbering.cited) == (text, [])


@pytest.mark.parametrize(("written", "answer", "sources"), CITING)
def test_a_citation_gives_its_source_and_a_link(written, answer, sources):
    numbering = Numbering(KNOWN)
    assert (numbering.apply(written), numbering.cited) == (answer, sources)

    linked = citation_spans(answer, turns.turn(answer=answer, sources=sources))
    assert {number for _, _, number in linked} == set(range(1, len(sources) + 1))


def test_a_stream_only_ever_shows_the_start_of_the_final_answer():
    draw = random.Random(9)
    for _ in range(300):
        parts = draw.sample([*TEXTS, *(written for written, _, _ in CITING)], 3)
        text = draw.choice([" ", "\n"]).join(parts)
        final, numbering = Numbering(KNOWN).apply(text), Numbering(KNOWN)
        for end in range(len(text) + 1):
            assert final.startswith(numbering.apply(text[:end], whole=False)), text[:end]
        assert numbering.apply(text) == final


@pytest.mark.parametrize("relay", [True, False])
async def test_brackets_survive_a_specialist_and_only_the_citation_is_linked(desk, tmp_path, relay):
    text = "Dogs are welcome [1]. Choose option [1] or items[3] for [6, 12, 24] packs. Thanks."
    agents = {
        "front": {"collaborators": [{"agent": "pets", "relay": relay}]},
        "pets": {"knowledge": ["rules"]},
    }
    go_on = asyncio.Event()
    with FakeModel(
        front=[calls("ask_pets", question="Dogs?"), *([] if relay else [says(text)])],
        pets=[SEARCH, says(text).but(wait=go_on.wait)],
    ) as model:
        chat = await converse(desk, write_workspace(tmp_path / "inn", agents, files=FILES), model)
        await chat.send("Dogs?")
        live = await chat.until(lambda turn: "Thanks" in str([s.output for s in steps_of(turn, "agent")]))
        go_on.set()
        turn = await chat.until(lambda turn: turn.status != "running")

    assert steps_of(live, "agent")[0].output == turn.answer == text
    assert relay or text in model.seen_by("front")
    assert [source.document for source in turn.sources] == ["pets.md"]
    assert citation_spans(turn.answer, turn) == [(17, 20, 1)]


async def test_a_relayed_bracket_does_not_cite_what_the_caller_read_earlier(desk, tmp_path):
    front = {"knowledge": ["rules"], "collaborators": [{"agent": "bar", "relay": True}]}
    with FakeModel(
        front=[SEARCH, says("Yes [1]."), calls("ask_bar", question="Wine?")], bar=[says("Try the red [1].")]
    ) as model:
        folder = write_workspace(tmp_path / "inn", {"front": front, "bar": {}}, files=FILES)
        chat = await converse(desk, folder, model)
        await chat.ask("Dogs?")
        turn = await chat.ask("Wine?")

    assert (turn.answer, turn.sources) == ("Try the red [1].", [])


@pytest.mark.parametrize("mark", ["[^1]", "【1†source】", "【4:0†source】", "[Source 1]", "［１］"])
async def test_any_form_of_mark_keeps_its_source_through_a_specialist(desk, tmp_path, mark):
    files = FILES | {"knowledge/spa/pool.md": "# Pool\nThe pool opens at seven."}
    agents = {
        "front": {"knowledge": ["spa"], "collaborators": ["pets"]},
        "pets": {"knowledge": ["rules"], "guardrails": [{"kind": "cite_sources", "action": "block"}]},
    }
    front = [calls("search_docs", query="pool"), calls("ask_pets", question="Dogs?"), says("Yes【2†L1】.")]
    with FakeModel(front=front, pets=[SEARCH, says(f"Dogs are welcome {mark}.")]) as model:
        chat = await converse(desk, write_workspace(tmp_path / "inn", agents, files=files), model)
        turn = await chat.ask("Dogs?")

    assert "Dogs are welcome [2]." in model.seen_by("front")
    assert (turn.answer, [source.document for source in turn.sources]) == ("Yes [1].", ["pets.md"])


async def test_a_mark_that_counts_from_zero_counts_within_the_last_search(desk, tmp_path):
    files = FILES | {"knowledge/rules/pool.md": "# Pool\nThe pool opens at seven."}
    lines = [calls("search_docs", query="pool"), says("At seven [1]."), SEARCH, says("Yes【8:0†source】.")]
    with FakeModel(front=lines) as model:
        folder = write_workspace(tmp_path / "inn", {"front": {"knowledge": ["rules"]}}, files=files)
        chat = await converse(desk, folder, model)
        await chat.ask("Pool?")
        turn = await chat.ask("Dogs?")

    assert [source.document for source in turn.sources] == ["pets.md"]
