"""What a source tells the model and the reader, and what guardrails hide of it."""

import json

import pytest

from chat_app.engine.steps import AgentStep, Source
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.views.citations import source_label
from chat_app.views.reader import Reader
from tests.support.workspaces import converse, write_workspace

FILES = {"knowledge/plans/heron.md": "# Heron plans\n\n## Heron Spain\n\n### Refunds\n\nThey take five days."}
LINKS = {"plans": "https://help.example/{name}"}
SEARCH = calls("search_docs", query="refunds five days")


async def ask(desk, tmp_path, guardrails=(), files=FILES):
    agents = {
        "front": {"collaborators": ["plans"]},
        "plans": {"knowledge": ["plans"], "guardrails": list(guardrails)},
    }
    lines = {"front": [calls("ask_plans", question="Refunds?")], "plans": [SEARCH]}
    with FakeModel(**{id: [*each, says("Five days [1].")] for id, each in lines.items()}) as model:
        chat = await converse(
            desk, write_workspace(tmp_path / "inn", agents, files=files, links=LINKS), model
        )
        turn = await chat.ask("Refunds?")
    [stored] = await desk.threads.read_turns(chat.person, turn.thread)
    assert stored.to_json()["steps"] == turn.to_json()["steps"] and stored.sources == turn.sources
    return turn, model


async def test_both_models_are_told_where_a_passage_stands_and_the_turn_links_to_it(desk, tmp_path):
    turn, model = await ask(desk, tmp_path)

    for agent in ("plans", "front"):
        assert "Heron plans" in model.seen_by(agent) and "Heron Spain › Refunds" in model.seen_by(agent)
    [source] = turn.to_json()["sources"]
    assert (source["document"], source["section"]) == ("heron.md", "Refunds")
    assert (source["title"], source["link"]) == ("Heron plans", "https://help.example/heron")


async def test_a_masked_term_is_in_no_title_heading_or_link(desk, tmp_path):
    masks = {"kind": "blocked_terms", "terms": ["heron"], "at": "tool_output", "action": "mask"}

    turn, model = await ask(desk, tmp_path, [masks])

    assert turn.sources[0].link is None
    assert (
        "heron" not in (json.dumps(turn.to_json()) + model.seen_by("plans") + model.seen_by("front")).lower()
    )


async def test_a_link_that_holds_a_masked_term_percent_encoded_is_dropped(desk, tmp_path):
    masks = {"kind": "blocked_terms", "terms": ["Project Heron"], "at": "tool_output", "action": "mask"}
    files = {"knowledge/plans/Project Heron.md": "Refunds take five days."}

    turn, _ = await ask(desk, tmp_path, [masks], files)

    assert turn.sources and "Heron" not in json.dumps(turn.to_json())


@pytest.mark.parametrize(
    "link", ["javascript:alert(1)", "//a.example", "https://", "https://a.example@b.example", "http://a\x1bb"]
)
def test_only_a_web_address_is_a_link(link):
    assert Source("a.md", "", "", link=link).link is None


@pytest.mark.parametrize(
    ("source", "label"),
    [
        (
            Source("a/1.md", "Dogs", "", title="Rules", headings=("Rules", "Pets", "Dogs")),
            "Rules › Pets › Dogs",
        ),
        (Source("en/pet-policy_2026.txt", "", ""), "Pet policy 2026"),
        (Source("returns/index.html", "", ""), "Returns"),
        (Source("AB-12.pdf", "p. 3", "", page=3, ocr=True), "AB-12 · page 3 · read by OCR"),
    ],
)
def test_a_source_is_named_without_its_path(source, label):
    assert source_label(source, Reader()) == label


@pytest.mark.parametrize("key", ["quote", "[removed]"])
def test_a_source_that_the_first_release_stored_still_opens(key):
    stored = {"document": "a.md", "section": "Pets", key: "Yes.", "agent": "front", "page": None}

    step = AgentStep.from_details({"sources": [stored]}, name="pets", agent="front")

    assert step.sources == [Source("a.md", "Pets", "Yes.", "front")]
