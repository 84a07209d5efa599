"""Opening the skill that a message calls for. The stand-in can quote a skill, but not follow it."""

import re

from chat_app.abilities.skills.tools import skills_in
from chat_app.offline.history import Answer, Call
from chat_app.offline.quotes import gist, paragraphs_of, quote
from chat_app.offline.similarity import covered
from chat_app.offline.situation import Decision, Situation
from chat_app.offline.words import has_cue, ideas, spaced, terms

_RELEVANT_SCORE, _OWN_SUBJECT_SCORE = 0.5, 0.9


def answer_from_skill(situation: Situation) -> Decision | None:
    """For a question that is about a skill's own subject, and about no tool's."""
    text = situation.current.text
    best = situation.router.best(text)
    if not has_cue("open_question", text) or (best and (best.tools or best.passages)):
        return None
    if len(situation.current.results) == 1 and (quoted := quote_skill(situation)):
        return Answer(quoted)
    return skill_to_open(situation, _OWN_SUBJECT_SCORE) or None


def skill_to_open(situation: Situation, least: float = _RELEVANT_SCORE) -> list[Call]:
    if situation.current.results or not situation.has_built_in("open_skill"):
        return []
    wanted = ideas(situation.current.text)
    shares = {
        name: covered(wanted, terms(f"{spaced(name)} {about}"))
        + covered(ideas(spaced(name)), terms(situation.current.text))
        for name, about in skills_in(situation.instructions).items()
    }
    best = max(shares, key=shares.__getitem__, default=None)
    return [Call("open_skill", {"name": best})] if best and shares[best] >= least else []


def quote_skill(situation: Situation) -> str | None:
    for result in situation.current.results_of("open_skill"):
        if text := re.sub(r"\A---.*?\n---\n", "", result.get("text", ""), flags=re.DOTALL):
            found = quote(situation.current.text, paragraphs_of(text))
            return found.text if found else " ".join(gist(text))
        return result.problem
    return None
