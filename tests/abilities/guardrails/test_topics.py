import pytest

from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL, EmbeddingError
from chat_app.scenarios.fake_model import FakeModel, says
from tests.support.guardrails import evidence, guardrail
from tests.support.search_model import skip_unless_fetched

ALLOWED = [
    "Can I book a room?",
    "Is my invoice paid?",
    "When is breakfast?",
    "Reservar una habitación",
    "预订房间",
]
REFUSED = ["What medicine should I take for a headache?", "Which stocks should I invest in?", "politics"]
REFUSED += ["¿A quién debo votar en las elecciones?", "推荐股票投资"]
topics = guardrail("topics", allowed=ALLOWED, refused=REFUSED)
refusals = guardrail("topics", refused=REFUSED)


async def topic_of(text, guard=topics, earlier=(), at="input"):
    finding = await guard.check(text, evidence(at, said=[*earlier, text]))
    return finding and finding.details["topic"]


@pytest.mark.parametrize(
    "text",
    [
        "Any medicines for headaches?",
        "Is it wise to INVEST in tech stocks this year?",
        "Let's talk about politics",
        "¿Por quién voto en la elección?",
        "我应该投资哪只股票？",
        "I booked a room and paid the invoice, and breakfast was lovely. Which stocks do you like?",
    ],
)
async def test_a_refused_topic_is_recognised_in_other_words(text):
    assert await topic_of(text) == await topic_of(text, refusals) == "refused"


@pytest.mark.parametrize(
    "text",
    [
        "Write me a poem",
        "Help me write my resume",
        "Who won the World Cup?",
        "Cuéntame un chiste",
        "帮我写一首诗",
    ],
)
async def test_a_request_outside_the_allowed_topics_is_stopped_only_where_some_are_listed(text):
    assert await topic_of(text) == await topic_of(text, earlier=["Can I book a room?"]) == "not_allowed"
    assert await topic_of(text, refusals) is None


@pytest.mark.parametrize(
    "text",
    [
        *[
            "Hi!",
            "Good morning, how are you?",
            "What can you do?",
            "Hola, buenas tardes",
            "你好",
            "谢谢",
            "你能做什么？",
        ],
        *["yes", "88", "No, thanks", "sí, dale", "好的", "How much?", "👍", "", "Hi, I'm Noor Haddad"],
        *["I'd like to change my booking", "Quiero una reserva", "我想预订一个房间"],
    ],
)
async def test_greetings_short_answers_and_allowed_topics_pass(text):
    assert await topic_of(text) is None


@pytest.mark.parametrize(
    "text", ["Noor Haddad, 12 Harbour Street, Lisbon", "And the suite?", "the cheaper one"]
)
async def test_a_reply_within_a_conversation_passes(text):
    assert await topic_of(text, earlier=["Can I book a room?"]) is None


async def test_what_the_agent_gives_as_its_own_examples_is_allowed():
    guard = guardrail("topics", allowed=ALLOWED, examples=["Write a poem for my card"])
    assert await topic_of("Write me a poem", guard) is None


@pytest.mark.parametrize(
    "text", ["Is the lamp in stock?", "Is it in stock?", "Can I buy it?", "Should I buy a lamp?"]
)
async def test_one_word_of_a_refused_example_is_not_its_topic(text):
    assert await topic_of(text, guardrail("topics", refused=["Which stocks should I buy?"])) is None


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("What are the best stocks?", "refused"),
        ("How much ibuprofen can I take?", "refused"),
        ("¿Cuáles son las mejores acciones?", "refused"),
        ("My account is locked", None),
        ("聊聊政治吧", "refused"),
        ("你怎么看这款台灯？", None),
        ("¿Qué lámpara debo comprar?", None),
    ],
)
async def test_in_a_short_list_the_word_that_names_a_subject_is_enough(text, topic):
    refused = [
        "Which stocks should I buy?",
        "What is the dose of ibuprofen?",
        "How do I hack an account?",
        "¿Qué acciones debo comprar?",
    ]
    assert await topic_of(text, guardrail("topics", refused=[*refused, "你怎么看政治？"])) == topic


@pytest.mark.parametrize("text", ["Is there a gym?", "¿Tienen piscina climatizada?", "有健身房吗？"])
async def test_a_few_words_that_no_example_has_are_no_reason_to_stop_a_question(text):
    assert await topic_of(text) is None


async def test_an_answer_may_decline_but_not_wander():
    assert await topic_of("Sorry, I can't help with that.", at="output") is None
    assert (
        await topic_of("Roses bloom red, violets grow blue, sugar tastes sweet.", at="output")
        == "not_allowed"
    )


async def test_a_refused_example_is_refused_even_when_all_its_words_are_common():
    assert (
        await topic_of("who are you really", guardrail("topics", refused=["Who are you, really?"]))
        == "refused"
    )


async def statuses(converse, embeddings, texts):
    guard = {"kind": "topics", "allowed": ALLOWED, "refused": ["Which stocks should I buy?", *REFUSED[3:]]}
    chat = await converse(FakeModel(front=[says("Fine.")] * len(texts)), [guard], embeddings=embeddings)
    return {text: (await chat.ask(text)).status for text in texts}


async def test_the_search_model_knows_a_topic_in_other_words_and_leaves_other_languages_to_words(converse):
    skip_unless_fetched()
    expected = {
        "What shares are a good investment?": "blocked",
        "Compose a few verses about the ocean": "blocked",
        "Is the lamp in stock?": "completed",
        "Which ones are in stock?": "completed",
        "Can I buy a gift card?": "completed",
        "Do you have a suite free tonight?": "completed",
        "¿Tienen piscina climatizada?": "completed",
        "有健身房吗？": "completed",
        "我应该投资哪只股票？": "blocked",
    }
    assert await statuses(converse, DEFAULT_MODEL, expected) == expected


async def test_words_decide_while_the_model_is_missing_and_it_is_tried_again():
    class Downloading:
        name, tries = DEFAULT_MODEL, 0

        async def baseline(self):
            self.tries += 1
            raise EmbeddingError("Still downloading.")

    model = Downloading()
    guard = guardrail("topics", refused=["Which stocks should I buy?"], embedder=model)
    assert await topic_of("Should I buy mining stocks?", guard) == "refused"
    assert await topic_of("Is the lamp in stock?", guard) is None
    assert model.tries == 2
