"""Replies to greetings and thanks, and to messages that were not understood."""

from collections.abc import Sequence

from chat_app.offline.history import Answer
from chat_app.offline.options import Option
from chat_app.offline.router import Menu
from chat_app.offline.words import WORD, is_only, spaced
from chat_app.text.catalogue import t
from chat_app.text.normalize import fold
from chat_app.workspace.definitions import Agent

_MAX_LISTED = 8
_SMALL_TALK_CUES = ("abilities", "farewell", "greeting", "thanks", "yes", "no")


def is_small_talk(text: str) -> bool:
    return not WORD.search(text) or any(is_only(cue, text) for cue in _SMALL_TALK_CUES)


def small_talk(text: str, agent: Agent, menu: Menu, language: str) -> Answer:
    if is_only("abilities", text) or is_only("greeting", text) or not WORD.search(text):
        specialists = menu.of_kind("specialist")[:_MAX_LISTED]
        samples = [_examples(option)[0] if _examples(option) else option.title for option in specialists]
        hello = t("offline.hello", language, name=agent.name)
        return Answer(f"{hello} {_abilities(agent, menu, language)}", samples or agent.examples[:3])
    if is_only("farewell", text):
        return Answer(t("offline.farewell", language))
    return Answer(t("offline.welcome" if is_only("thanks", text) else "offline.very_well", language))


def unsure(text: str, agent: Agent, menu: Menu, language: str) -> Answer:
    specialists = menu.of_kind("specialist")
    for option in specialists:
        if fold(text).strip(" .") == fold(option.title):
            about = t("offline.specialist", language, name=option.title, about=option.about)
            return Answer(about, _examples(option)[:3])
    if specialists and "→" not in text:
        return Answer(
            t("offline.unsure_who", language), [option.title for option in specialists[:_MAX_LISTED]]
        )
    return Answer(f"{t('offline.unsure', language)} {_abilities(agent, menu, language)}")


def _examples(option: Option) -> Sequence[str]:
    return option.agent.examples if option.agent else ()


def _abilities(agent: Agent, menu: Menu, language: str) -> str:
    lines = [f"**{option.title}**: {option.about}" for option in menu.of_kind("specialist")]
    lines += [option.title or option.about or spaced(option.name) for option in menu.of_kind("tool")]
    if menu.of_kind("search") or agent.files or not lines:
        lines.insert(0, agent.description)
    return "\n".join(
        [t("offline.abilities", language) + "\n", *(f"- {line}" for line in lines[:_MAX_LISTED])]
    )
