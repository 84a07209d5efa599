"""Opening the skill that a message calls for. The stand-in can quote a skill, but not follow it."""

import re

from chat_app.offline.history import Call
from chat_app.offline.matching import covered
from chat_app.offline.quoting import gist, paragraphs_of, quote
from chat_app.offline.situation import Situation
from chat_app.offline.words import ideas, spaced, terms

_RELEVANT = 0.3


def skills_in(text: str) -> dict[str, str]:
    block = re.search(r"<skills>\n(.*?)</skills>", text, re.S)
    return dict(re.findall(r"^- ([^:]+): (.*)", block[1], re.M)) if block else {}


def skill_to_open(situation: Situation) -> list[Call]:
    if situation.current.results or not situation.has_built_in("open_skill"):
        return []
    wanted = ideas(situation.current.text)
    shares = {
        name: covered(wanted, terms(f"{spaced(name)} {about}"))
        + covered(ideas(spaced(name)), terms(situation.current.text))
        for name, about in skills_in(situation.instructions).items()
    }
    best = max(shares, key=shares.__getitem__, default=None)
    return [Call("open_skill", {"name": best})] if best and shares[best] >= _RELEVANT else []


def quote_skill(situation: Situation) -> str | None:
    for result in situation.current.results_of("open_skill"):
        if text := re.sub(r"\A---.*?\n---\n", "", result.get("text", ""), flags=re.DOTALL):
            found = quote(situation.current.text, paragraphs_of(text))
            return found.text if found else " ".join(gist(text))
        return result.problem
    return None
