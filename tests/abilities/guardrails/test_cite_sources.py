import pytest

from tests.support.guardrails import evidence, guardrail

cites = guardrail("cite_sources")
given = evidence(passages=["Dogs are welcome.", "Cats are not."])


@pytest.mark.parametrize("answer", ["Yes [1].", "Dogs only [1, 2].", "可以【2】。"])
async def test_an_answer_that_cites_a_passage_passes(answer):
    assert await cites.check(answer, given) is None


@pytest.mark.parametrize(
    "answer", ["Yes.", "Yes [7].", "Yes (1).", "My documents do not say. It is free.", "Is $5 fine?"]
)
async def test_an_answer_that_cites_nothing_it_was_given_is_found(answer):
    assert (
        await cites.check(answer, given)
    ).reason == "The answer cites none of the passages that were found."


@pytest.mark.parametrize(
    "answer",
    [
        "My documents do not cover that. Is there anything else?",
        "Sorry, I couldn't find anything on ferrets.",
        "Mis documentos no cubren esa pregunta.",
        "我的文档中没有相关内容。",
        "Which animal do you mean?",
    ],
)
async def test_an_answer_that_claims_nothing_needs_no_source(answer):
    assert await cites.check(answer, given) is None


async def test_nothing_need_be_cited_when_nothing_was_found():
    assert await cites.check("My documents do not cover that.", evidence()) is None
