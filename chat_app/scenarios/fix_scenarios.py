"""The scenario that a fix leaves: it passes with the fix and fails without it, whatever the model."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from chat_app.engine.outcome import outcome_of
from chat_app.engine.steps import AgentStep, find_steps
from chat_app.engine.turn import Turn
from chat_app.scenarios.drafts import as_yaml, heading
from chat_app.scenarios.matchers import mentions
from chat_app.workspace.workspace import Workspace

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n")
_MARKUP = re.compile(r"^\s*(?:[-*+>#]+|\d+[.)])\s|!?\[|\]\([^)]*\)|[*`|\]]|<[^>]*>")
_MOST_SENTENCES = 3
_TELLING_LENGTH = 25
"""Words shorter than this may be in any passage, so their document is named too."""


def for_answer(
    workspace: Workspace, title: str, messages: Sequence[str], asked: Turn, answer: str, after: Turn
) -> str | None:
    """None if `after`, the question's trial with the fix, cited no passage that holds the answer."""
    cited = [
        sentence
        for sentence in dict.fromkeys(sentences_of(answer))
        if any(mentions(source.quote, sentence) for source in after.sources)
    ]
    if not cited:
        return None
    # The longest, since "Yes." is in other passages too.
    longest = sorted(cited, key=len, reverse=True)[:_MOST_SENTENCES]
    expect = {"outcome": "answered", "cites_text": [each for each in cited if each in longest]}
    if len(longest[0]) < _TELLING_LENGTH:
        expect["cites"] = next(each.document for each in after.sources if mentions(each.quote, longest[0]))
    return _scenario(workspace, title, messages, asked, expect)


def for_example(
    workspace: Workspace, title: str, messages: Sequence[str], asked: Turn, agent_id: str, after: Turn
) -> str | None:
    """None if `after`, the question's trial with the fix, did not reach the agent or still went wrong."""
    outcome = outcome_of(after)
    consulted = (step.name for step in find_steps(after.steps, AgentStep))
    if agent_id not in consulted or not outcome or outcome.kind not in ("answered", "waiting"):
        return None
    # One model asks a question back where another goes straight to a card.
    expect = {"outcome": ["answered", "waiting"], "consults": [agent_id]}
    return _scenario(workspace, title, messages, asked, expect)


def _scenario(
    workspace: Workspace, title: str, messages: Sequence[str], asked: Turn, expect: dict[str, Any]
) -> str:
    moves: list[dict[str, Any]] = [{"user": message} for message in messages]
    moves[-1]["expect"] = expect
    return as_yaml(heading(asked, workspace, title) | {"turns": moves})


def sentences_of(answer: str) -> Iterator[str]:
    """As a passage holds them: without Markdown, and cut at links, which readers rewrite."""
    for sentence in _SENTENCE_END.split(answer):
        for part in _MARKUP.split(sentence.replace("**", "")):
            if any(map(str.isalnum, part)):
                yield " ".join(part.split()).strip(".,;:\u3002\uff0c")
