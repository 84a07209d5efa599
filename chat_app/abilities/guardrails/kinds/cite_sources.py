"""An answer that was given passages must say which it rests on."""

import re
from collections.abc import Iterator
from typing import ClassVar

from chat_app.abilities.guardrails.normalized_text import plain
from chat_app.engine.citations import find_marks
from chat_app.engine.guardrail import Evidence, Finding, RuleCheck
from chat_app.text.catalogue import t
from chat_app.text.figures import read_figures
from chat_app.workspace.definitions import Agent, GuardrailSpec
from chat_app.workspace.team_checks import SettingProblem
from chat_app.workspace.workspace import Workspace

_SENTENCE = re.compile(r"[^.!?。\n]+[.!?。\n]?")
_LONGEST_DECLINE = 400
_DECLINES = re.compile(
    r"\?$|\b(?:sorry|lo siento)\W*$"
    r"|\b(?:documents?|documentation|passages|sources)\b.{0,40}"
    r"(?:not|n't) (?:cover|say|mention|answer|address)"
    r"|\bi (?:could|can|did|do) ?(?:not|n?'t) (?:find|know|have (?:any |that )?information)"
    r"|\b(?:documentos?|documentacion|fuentes)\b.{0,40}\bno (?:cubre|dice|menciona|responde|trata)"
    r"|\bno (?:encontre|encuentro|he encontrado|tengo (?:esa )?informacion)"
    r"|(?:文档|资料|文件).{0,12}(?:没有|未)|(?:没有|未)(?:找到|查到)"
)


class Settings(GuardrailSpec):
    actions: ClassVar = {"output": ("retry", "block", "warn")}


def warnings(spec: Settings, workspace: Workspace, agent: Agent) -> Iterator[SettingProblem]:
    if not (agent.knowledge or agent.collaborators):
        problem = f'"{agent.id}" has neither knowledge nor collaborators, so it has nothing to cite.'
        fix = "Give it a knowledge base, or remove this guardrail."
        yield SettingProblem((), problem, fix, "nothing_to_cite")


def cited_in(text: str, evidence: Evidence) -> list[int]:
    """The numbers of the passages that the text cites and the agent really has."""
    marks = find_marks(text, list(evidence.sources.values()), evidence.latest)
    return list(dict.fromkeys(number for mark in marks for number in mark.numbers))


def _claims_nothing(text: str) -> bool:
    """Whether it only asks, or says that the documents are silent: a search can find what does not help."""
    if len(text) > _LONGEST_DECLINE:
        return False
    sentences = [sentence for sentence in _SENTENCE.findall(plain(text)) if sentence.strip()]
    return all(map(_DECLINES.search, sentences)) and not read_figures(text)


class CiteSources(RuleCheck):
    def find(self, text: str, evidence: Evidence) -> Finding | None:
        if not evidence.retrieved or cited_in(text, evidence) or _claims_nothing(text):
            return None
        return Finding(
            t("guardrails.uncited", evidence.ctx.language),
            advice="Your answer cites none of the passages that you were given. Answer again, and put the "
            "passage's mark, such as [1], after each statement that rests on it. If none answers the "
            "question, say only that your documents do not cover it.",
        )
