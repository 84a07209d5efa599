"""What a message is for, in a bicycle shop that no part of the router knows."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL, OFF, EmbeddingError
from chat_app.abilities.knowledge.library import Library
from chat_app.models.protocol import ToolSchema
from chat_app.offline.routing.options import SEARCH, options_of
from chat_app.offline.routing.router import Route, Router
from chat_app.workspace.loader import load_workspace
from tests.support.search_model import skip_unless_fetched

FILES = {
    "workspace.yaml": "entry: counter",
    "counter.yaml": "{name: Desk, description: Hi., collaborators: [hire, workshop, terms], hand_off: true}",
    "hire.yaml": "{name: Hire, description: Bicycles for hire., tools: [hire_bike, cancel_hire, list_bikes]}",
    "workshop.yaml": "{name: Workshop, description: Repairs of brakes and tyres., tools: [book_repair]}",
    "terms.yaml": "{name: Terms, description: Our terms., knowledge: [terms]}",
    "knowledge/terms/terms.md": (
        "# Cancellation policy\n\nA hire can be cancelled free of charge until noon the day before.\n\n"
        "# Helmets\n\nEvery rider is lent a helmet.\n"
    ),
    "tools.py": '''
from chat_app import tool

@tool(writes=True, examples=["I want to hire a bike", "Can I rent a tandem?", "Book a bike for Monday"])
def hire_bike(day: str) -> str:
    """Hire a bicycle."""

@tool(writes=True, examples=["Cancel my hire", "Call off the rental"])
def cancel_hire(number: int) -> str:
    """Cancel a hire."""

@tool(examples=["Which bikes do you have?", "Show me your bikes"])
def list_bikes() -> str:
    """List the bikes."""

@tool(writes=True, examples=["My chain is broken", "Please fix a puncture", "Book a repair for Monday"])
def book_repair(fault: str) -> str:
    """Book a repair."""
''',
}


@pytest.fixture
def shop(tmp_path):
    for name, text in FILES.items():
        (path := tmp_path / "shop" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return load_workspace(tmp_path / "shop")


@pytest.fixture(params=[OFF, DEFAULT_MODEL])
async def library(request, tmp_path):
    if request.param != OFF:
        skip_unless_fetched()
    library = Library(tmp_path / "cache", default_embeddings=request.param)
    yield library
    await library.aclose()


def router_of(workspace, id, library=None, embedder=None, **changes):
    agent = workspace.agents[id].model_copy(update=changes)
    offered = [ToolSchema(f"ask_{link.agent}", "", {}) for link in agent.collaborators]
    tools = map(workspace.tools.get, agent.tools)
    offered += [ToolSchema(tool.name, tool.description, tool.parameters) for tool in tools]
    offered += [ToolSchema(SEARCH, "", {})] * bool(agent.knowledge)
    embedder, search = embedder or (library and library.embedder(workspace)), library and library.search
    return Router(
        options_of(workspace, agent, offered), embedder, search and partial(search, workspace), "en", agent
    )


async def chosen(router, text, consulted=False):
    return [part.option.name for part in (await router.route(text, consulted)).parts]


async def test_each_request_reaches_its_specialist(shop, library):
    meant = {
        "I'd like to rent two bikes": ["ask_hire"],
        "the brakes on my bike need repairing": ["ask_workshop"],
        "Good morning, do you lend helmets?": ["ask_terms"],
        "What is the cancellation policy?": ["ask_terms"],
        "Hire me a bike, and do you lend helmets?": ["ask_hire", "ask_terms"],
        "Please fix a puncture, because I want to ride tomorrow.": ["ask_workshop"],
        "Hire a bike for Friday and two helmets": ["ask_hire"],
        "Who won the cup final?": [],
    }
    router = router_of(shop, "counter", library)
    assert {text: await chosen(router, text) for text in meant} == meant


async def test_a_tool_that_writes_is_chosen_only_when_it_is_asked_for(shop, library):
    router = router_of(shop, "hire", library, knowledge=["terms"])
    assert await chosen(router, "Please cancel hire 12", True) == ["cancel_hire"]
    assert await chosen(router, "Could we rent a bike on Sunday?", True) == ["hire_bike"]
    for text in ("Why can't I cancel hire 12?", "Is it free to cancel?", "Did you cancel my hire?"):
        assert await chosen(router, text, True) in ([], [SEARCH])
    for text in (
        "Don't cancel my hire",
        "I changed my mind, don't hire it",
        "Never mind the bike",
        "Forget the bike",
    ):
        assert await router.route(text, True) == Route(intent="drop", clear=True)


async def test_a_tool_from_outside_is_held_to_the_same(shop):
    offered = [ToolSchema("delete_account", "Delete an account.", {"required": ["id"]})]
    router = Router(options_of(shop, shop.agents["terms"], offered, writing=["delete_account"]))
    assert await chosen(router, "Delete account 7") == ["delete_account"]
    assert await chosen(router, "Why did you delete account 7?") == []


async def test_two_specialists_that_are_level_are_offered_and_neither_acts(shop):
    route = await router_of(shop, "counter").route("Book for Monday")
    assert (route.parts, {option.title for option in route.candidates}) == ((), {"Hire", "Workshop"})


async def test_one_shared_word_does_not_run_a_tool(shop):
    assert await chosen(router_of(shop, "hire"), "Your bikes stink", True) == []


async def test_parts_keep_their_own_words_and_share_a_verb(shop):
    route = await router_of(shop, "counter").route("Book a tandem bike and a puncture repair")
    assert [part.text for part in route.parts] == ["Book a tandem bike", "Book a puncture repair"]


async def test_a_document_uploaded_in_the_studio_draws_its_questions(shop, library, tmp_path):
    question = "Are trailers insured abroad?"
    assert await chosen(router_of(shop, "counter", library), question) == []
    (upload := tmp_path / "uploads" / "terms" / "trailers.md").parent.mkdir(parents=True)
    upload.write_text("# Trailers\n\nTrailers are insured at home and abroad.", encoding="utf-8")
    with_upload = replace(shop, uploads=tmp_path / "uploads")
    assert await chosen(router_of(with_upload, "counter", library), question) == ["ask_terms"]


async def test_a_description_alone_routes_by_meaning(shop, tmp_path):
    skip_unless_fetched()
    question, library = "Can you mend a flat wheel?", Library(tmp_path, None, DEFAULT_MODEL)
    shop.agents["workshop"] = shop.agents["workshop"].model_copy(update={"tools": []})
    assert await chosen(router_of(shop, "counter"), question) == []
    assert await chosen(router_of(shop, "counter", embedder=library.embedder(shop)), question) == [
        "ask_workshop"
    ]


async def test_an_agent_that_cannot_hand_off_prefers_a_specialist_that_fits(shop):
    text = "I want to talk to the workshop about brakes"
    assert (await router_of(shop, "counter").route(text)).intent == "person"
    assert (await router_of(shop, "counter").route("Put me through to hire a bike")).intent == "person"
    assert await chosen(router_of(shop, "counter", hand_off=False), text) == ["ask_workshop"]


async def test_a_specialist_for_small_talk_gets_it(shop):
    changes = {"knowledge": [], "examples": ["Hello there", "Thank you"]}
    shop.agents["terms"] = shop.agents["terms"].model_copy(update=changes)
    assert await chosen(router_of(shop, "counter"), "Good evening") == ["ask_terms"]


class Broken:
    async def embed(self, texts, keep=False):
        raise EmbeddingError("down")


class AllAlike:
    """Gives any two texts a cosine near 0.8, as some models do."""

    async def embed(self, texts, keep=False):
        noise = np.array([np.random.default_rng(list(text.encode())).normal(size=256) for text in texts])
        vectors = 2 + noise
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)

    async def baseline(self):
        return 0.8


@pytest.mark.parametrize("embedder", [Broken(), AllAlike()])
async def test_a_model_that_fails_or_tells_nothing_apart_routes_nothing_wrongly(shop, embedder):
    router = router_of(shop, "counter", embedder=embedder)
    assert await chosen(router, "My chain is broken") == ["ask_workshop"]
    assert await chosen(router, "Who won the cup final?") == []


@pytest.mark.parametrize("text", ["", " \n", "?!", "🙂", "and, and, and", "\ud800 x", "a " * 20_000], ids=len)
async def test_a_message_that_says_nothing_goes_nowhere(shop, text):
    assert await chosen(router_of(shop, "counter"), text) == []
