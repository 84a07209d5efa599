"""An answer that was given passages must say which it rests on."""

import re

from chat_app.engine.checks import Evidence, Finding, Guardrail
from chat_app.text.catalogue import t

_MARK = re.compile(r"[\[【［](\d{1,4}(?: ?[,，] ?\d{1,4}){0,20})[\]】］]")


def cited_in(text: str, evidence: Evidence) -> list[int]:
    """The numbers of the passages that the text cites and the agent really has."""
    numbers = (int(number) for mark in _MARK.findall(text) for number in re.split("[,，]", mark))
    return [number for number in dict.fromkeys(numbers) if number in evidence.sources]


class CiteSources(Guardrail):
    async def check(self, text: str, evidence: Evidence) -> Finding | None:
        if not evidence.retrieved or cited_in(text, evidence):
            return None
        return Finding(
            t("guardrails.uncited", evidence.ctx.language),
            advice="Your answer cites none of the passages that you were given. Answer again, and put the "
            "passage's mark, such as [1], after each statement that rests on it. If none answers the "
            "question, say so and cite the nearest.",
        )
