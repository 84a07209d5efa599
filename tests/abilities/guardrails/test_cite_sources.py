import pytest

from tests.support.guardrails import evidence, guardrail

cites = guardrail("cite_sources")
given = evidence(passages=["Dogs are welcome.", "Cats are not."])


@pytest.mark.parametrize("answer", ["Yes [1].", "Dogs only [1, 2].", "可以【2】。"])
async def test_an_answer_that_cites_a_passage_passes(answer):
    assert await cites.check(answer, given) is None


@pytest.mark.parametrize("answer", ["Yes.", "Yes [7].", "Yes (1)."])
async def test_an_answer_that_cites_nothing_it_was_given_is_found(answer):
    assert (
        await cites.check(answer, given)
    ).reason == "The answer cites none of the passages that were found."


async def test_nothing_need_be_cited_when_nothing_was_found():
    assert await cites.check("My documents do not cover that.", evidence()) is None
