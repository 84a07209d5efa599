"""General intents, by words alone and with the search model. None of these sentences is in intents.toml."""

import pytest

from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL, OFF
from chat_app.abilities.knowledge.library import Library
from chat_app.offline.routing.hand_off import asks_for_a_person
from chat_app.offline.routing.intents import note_in
from chat_app.offline.routing.router import Router
from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.workspace import Workspace
from tests.support.search_model import skip_unless_fetched

MEANT = {
    "person": [
        "could I talk with somebody in the workshop",
        "Put me through to the florist, please.",
        "I'd like to speak to the duty manager about my bill",
        "I don't want a bot, give me a human",
        "This is useless. Get me a supervisor.",
        "¿me comunicás con un asesor de ventas?",
        "quiero hablar con un humano ya",
        "我要找人工客服",
        "may I speak directly to whoever does the rota",
        "have a colleague phone me",
        "is a live agent available?",
        "I'd rather deal with a human",
    ],
    "identity": [
        "am I talking to a human",
        "So are you a real person or not?",
        "¿sos una persona?",
        "你是真人吗？",
    ],
    "abilities": ["what can you do for me", "¿qué podés hacer?"],
    "greeting": ["hello!", "hola buenas"],
    "thanks": ["thanks so much!", "muchas gracias!", "谢谢你"],
    "drop": [
        "actually forget it",
        "no, cancel that",
        "Sorry, I changed my mind",
        "bueno, mejor no",
        "那算了",
    ],
    "remember": [
        "Don't forget that I prefer bullet points",
        "remember, I report to the manager",
        "Please keep in mind that our year starts in April",
        "No olvides que soy alérgica",
        "别忘了我吃素",
    ],
    "forget": ["Forget that I like tables", "Could you forget my address?", "Olvida mi dirección"],
    "recall": ["what do you remember about my team"],
    None: [
        "I don't need to speak to a manager",
        "Do your staff speak German?",
        "Can somebody fix the tap?",
        "Is the price per person?",
        "I have to talk to my sister first",
        "the receptionist was kind",
        "let me ask my boss",
        "pass me the menu",
        "can somebody call me at 6",
        "una persona",
        "¿qué pasa con la factura?",
        "Talk to me more slowly",
        "¿cuánto gana el gerente?",
        "no quiero hablar con nadie",
        "不用转人工了",
        "I don't remember why sales fell",
        "I always forget the totals",
        "Customers forget to renew",
        "Don't remember my address",
        "Remember to bring the keys",
        "erase my shopping list",
        "what's the network name",
        "你们有什么书",
        "the driver never came",
        "a mi nombre",
    ],
}


@pytest.mark.parametrize("embeddings", [OFF, DEFAULT_MODEL])
async def test_an_intent_is_told_from_its_near_misses(embeddings, tmp_path):
    if embeddings != OFF:
        skip_unless_fetched()
    library = Library(tmp_path, default_embeddings=embeddings)
    router = Router([], library.embedder(Workspace("w", tmp_path, WorkspaceSettings(entry="a"), {})))
    meant = {text: intent for intent, texts in MEANT.items() for text in texts}
    assert {text: (await router.route(text)).intent for text in meant} == meant


def test_a_request_for_a_person_is_seen_with_no_model():
    assert all(map(asks_for_a_person, MEANT["person"]))
    assert not any(map(asks_for_a_person, [*MEANT["identity"], *MEANT[None], "", "?!"]))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Don't forget that I prefer bullet points", "I prefer bullet points"),
        ("Remember: Ana signs off", "Ana signs off"),
        ("Olvida mi dirección", "mi dirección"),
        ("请记住我吃素", "我吃素"),
    ],
)
def test_a_note_is_what_follows_the_order(text, note):
    assert note_in(text) == note
