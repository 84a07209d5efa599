"""Opening the skill that a message calls for. The stand-in can quote a skill, but not follow it."""

from chat_app.models.protocol import Reply
from chat_app.offline.history import Call
from chat_app.offline.quotes import gist, paragraphs_of, quote
from chat_app.offline.routing.words import is_enquiry, spaced, terms
from chat_app.offline.situation import Decision, Situation


def skill_to_open(situation: Situation) -> list[Call]:
    """The one skill whose name the message shares a word with."""
    said = terms(situation.current.text)
    named = [name for name in situation.facts.skills if said & terms(spaced(name))]
    wanted = len(named) == 1 and not situation.current.results and not situation.route.intent
    return [Call("open_skill", {"name": named[0]})] if wanted else []


def answer_from_skill(situation: Situation) -> Decision | None:
    """For a question that names a skill in full, and is for no tool."""
    current, option = situation.current, situation.route.option
    named = any(terms(spaced(name)) <= terms(current.text) for name in situation.facts.skills)
    if not named or not is_enquiry(current.text) or (option and option.kind == "tool"):
        return None
    for result in current.results_of("open_skill"):
        found = quote(current.text, paragraphs_of(text := result.get("text", "")))
        return Reply(found.text if found else " ".join(gist(text)) or result.problem)
    return skill_to_open(situation) or None
