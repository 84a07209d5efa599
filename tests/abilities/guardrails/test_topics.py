import pytest

from tests.support.guardrails import evidence, guardrail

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
    "text", ["Write me a poem", "Who won the World Cup?", "Cuéntame un chiste", "帮我写一首诗"]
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
    guard = guardrail("topics", allowed=ALLOWED, examples=["Where can I park?"])
    assert await topic_of("Is there parking?") == "not_allowed"
    assert await topic_of("Is there parking?", guard) is None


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
