"""What scenarios need from a document, so that a builder can be told before it is removed or replaced."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from chat_app.abilities.knowledge.library import Library
from chat_app.scenarios.listing import entries
from chat_app.scenarios.matchers import mentions
from chat_app.scenarios.names import is_document
from chat_app.scenarios.scenario import Scenario
from chat_app.workspace.workspace import Workspace


class Need(NamedTuple):
    scenario_title: str
    what: str
    """A document that it cites, or words that it expects from one."""


async def needs_met_by(
    library: Library, workspace: Workspace, base: str, names: Collection[str]
) -> set[Need]:
    """Of the documents of these names that the base now has."""
    if base not in workspace.folders_in("knowledge"):
        return set()
    passages = {name: await library.passages(workspace, base, name) for name in names}
    texts = {
        name: [f"{each.trail}\n{each.text}" for each in found] for name, found in passages.items() if found
    }

    def find() -> set[Need]:
        scenarios = [entry.scenario for entry in entries(workspace) if entry.scenario]
        return {need for each in scenarios for name in texts for need in _needs(each, name, texts[name])}

    return await asyncio.to_thread(find) if texts else set()


def _needs(scenario: Scenario, document: str, passages: Sequence[str]) -> Iterator[Need]:
    for move in scenario.turns:
        is_cited = any(each.key == "cites" and is_document(document, each.value) for each in move.expect)
        if is_cited:
            yield Need(scenario.title, document)
        for each in move.expect:
            is_quoted = each.key == "cites_text" or (each.key == "says" and is_cited)
            if is_quoted and any(mentions(passage, each.value) for passage in passages):
                yield Need(scenario.title, each.value)
