import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.routing import measure
from chat_app.abilities.knowledge.embedding import EmbeddingError
from chat_app.models.protocol import Message, Request, ToolSchema
from chat_app.offline.model import OfflineModel
from chat_app.text.tokens import estimate_tokens
from chat_app.workspace.loader import load_workspace

WORKSPACES = Path(__file__).parent / "workspaces"
ROUTING = Path(__file__).parents[3] / "shared" / "quality" / "routing.json"
SHOP = load_workspace(WORKSPACES / "shop")
CLINIC = load_workspace(WORKSPACES / "clinica")


def asking(text, *tools, purpose="answer", output_tokens=4096):
    schemas = [ToolSchema(name, "", {}) for name in tools]
    return Request("support", "", [Message("user", text)], schemas, output_tokens, purpose)


async def reply(request, pieces=None, **options):
    model = OfflineModel(SHOP, SHOP.agents["support"], **options)
    return await model.reply(request, (pieces if pieces is not None else []).append)


async def test_it_never_calls_what_is_not_offered():
    assert [call.name for call in (await reply(asking("Track order W1001", "ask_orders"))).calls] == [
        "ask_orders"
    ]
    assert (await reply(asking("Track order W1001", "ask_policies"))).calls == ()
    assert (await reply(asking("I want to speak to a person", "ask_orders"))).calls == ()


async def test_when_paced_it_streams_the_same_answer_word_by_word():
    pieces = []
    paced = await reply(asking("hello", "ask_orders"), pieces, pace=0.001)
    assert "".join(pieces) == paced.text == (await reply(asking("hello", "ask_orders"))).text
    assert len(pieces) == len(paced.text.split())


async def test_usage_grows_with_what_is_sent():
    short, long = [(await reply(asking("zebra " * count))).usage for count in (1, 1001)]
    assert long.input_tokens - short.input_tokens == 1500


@pytest.mark.parametrize("purpose", ["check", "judge"])
async def test_it_does_not_pretend_to_judge(purpose):
    assert (await reply(asking("Anything", purpose=purpose))).text.startswith("UNSURE")


async def test_a_summary_keeps_the_opening_and_the_latest_lines_within_its_limit():
    lines = [
        f"user: Is order W{number} late?\ntool: {{}}\nassistant: It is not." for number in range(100, 200)
    ]
    summary = (await reply(asking("\n".join(lines), purpose="summary", output_tokens=64))).text
    assert "W100" in summary and "W199" in summary and "W150" not in summary
    assert estimate_tokens(summary) <= 64


class Meanings:
    """An embedder that takes "merchandise" and "stock" for one thing, and all else for another."""

    async def embed(self, texts, keep=False):
        import numpy

        near = ["merchandise" in text or "Stock" in text for text in texts]
        return numpy.array([[one, not one] for one in near], dtype="float32")

    async def baseline(self):
        return 0.0


class Broken(Meanings):
    async def embed(self, texts, keep=False):
        raise EmbeddingError("No model.")


async def test_an_embedder_routes_by_meaning_where_no_word_is_shared():
    request = asking("Any merchandise?", "ask_orders", "ask_products")
    assert (await reply(request)).calls == ()
    assert (await reply(request, embedder=Meanings())).calls[0].name == "ask_products"


async def test_words_still_route_when_the_embedder_fails():
    answer = await reply(asking("Track order W1001", "ask_orders", "ask_products"), embedder=Broken())
    assert answer.calls[0].name == "ask_orders"


@pytest.mark.skipif(not ROUTING.exists(), reason="The routing set is kept outside the project.")
async def test_it_routes_real_questions_with_no_download(tmp_path):
    assert (await measure(json.loads(ROUTING.read_text(encoding="utf-8")), tmp_path)).right >= 0.72


FRAGMENTS = [
    *(
        "book",
        "cancel",
        "reserva",
        "cita",
        "order",
        "kettle",
        "pediatra",
        "because",
        "it",
        "to",
        "from",
        "kg",
    ),
    *("compare", "refund", "yes", "and", "y", ",", "?", "。", "#", "→", "(", ")", '"', "《", "W1", "C-12"),
    *("-1", "2.5", "1e9", "9" * 20, "31/02", "0000-00-00", "9999-12-31", "for 999 weeks", "mañana", "25:61"),
    *("0001-01-01", "until Sunday", "\n→ ", "✓"),
    *("at 3", "十万", "负", "半年", "二月三十日", "ß", "İ", "ﬁ", "١٢", "²", "\0", "😀", "a@b.co"),
]
NONSENSE = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=9).map(" ".join)
MODELS = [
    OfflineModel(workspace, workspace.agents[agent])
    for workspace, agent in [(SHOP, "orders"), (SHOP, "products"), (CLINIC, "recepcion")]
]


@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(st.lists(NONSENSE, min_size=1, max_size=3))
async def test_any_text_gets_an_answer_or_whole_calls_to_offered_tools(texts):
    messages = [Message(role, text) for text in texts for role in ("assistant", "user")]
    for model, names in zip(
        MODELS, (SHOP.agents["orders"].tools, SHOP.agents["products"].tools, CLINIC.tools), strict=True
    ):
        tools = {**SHOP.tools, **CLINIC.tools}
        offered = [ToolSchema(name, tools[name].description, tools[name].parameters) for name in names]
        answer = await model.reply(Request("agent", "", messages, offered), lambda _: None)
        assert answer.text or answer.calls
        for call in answer.calls:
            assert call.name in names
            assert set(tools[call.name].parameters.get("required", ())) <= set(call.parsed())
