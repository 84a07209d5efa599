"""Keeps the stored scenarios of a written answer in step when that answer is corrected."""

from typing import Any

from ruamel.yaml import YAML

from chat_app.desk.review.fixes.written_answer import WrittenAnswer
from chat_app.scenarios.drafts import as_yaml
from chat_app.scenarios.fix_scenarios import sentences_of
from chat_app.workspace.workspace import Workspace


def rewritten_scenarios(workspace: Workspace, old: WrittenAnswer, new_scenario: str) -> dict[str, str]:
    """By name, those that expect the old answer's words, with the words that `new_scenario` expects."""
    sentences, wanted = set(sentences_of(old.text)), _last_expect(YAML().load(new_scenario))["cites_text"]
    rewritten = {}
    for name, text in workspace.stored_scenarios.items():
        scenario = YAML().load(text)
        expect, asked = _last_expect(scenario), scenario["turns"][-1].get("user")
        cited = expect.get("cites_text")
        is_its_own = asked in (old.heading, *old.questions) and isinstance(cited, list)
        if is_its_own and cited != wanted and sentences.issuperset(map(str, cited or [""])):
            expect["cites_text"] = wanted
            rewritten[name] = as_yaml(dict(scenario))
    return rewritten


def _last_expect(scenario: Any) -> dict[str, Any]:
    return scenario["turns"][-1].get("expect") or {}
