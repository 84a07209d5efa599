"""What identifies a recorded model call: the author's definitions and the conversation.

Frontdesk's own wording, result layouts and ranking are left out, so that an upgrade breaks no recording.
"""

import json
import re
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from itertools import takewhile
from typing import Any

import regex
from pydantic import BaseModel

from chat_app.abilities.files.contents import AS_WRITTEN, suffix_of
from chat_app.engine.forms import SHOW_FORM_DESCRIPTION
from chat_app.engine.transcript import NOTE
from chat_app.models.protocol import Request
from chat_app.text.catalogue import LANGUAGES, t
from chat_app.text.citation_marks import MARK
from chat_app.workspace.definitions import Agent, Person
from chat_app.workspace.tools.names import ASK_PREFIX, GIVEN_BY, READ_MORE, WITHDRAW, ask_tool

_OUR_ERROR_CODES = {
    *("unknown_tool", "too_many_calls", "out_of_order", "timeout", "tool_hung", "blocked", "server_failed"),
    *("invalid_fields", "withdrawn", "waiting_for_approval", "already_waiting", "duplicate_call"),
    "superseded",
    *("outcome_unknown", "write_refused", "undeclared_write", "data_conflict", "missing_secret", "stopped"),
}
_CITATION = regex.compile(rf" ?{MARK.pattern}")
_OUR_ARGUMENT_HINT = re.compile(r"Correct .+ and call it again, or ask")


class Prompt(BaseModel, extra="forbid"):
    """What the author wrote of a model's instructions and tools."""

    instructions: list[str] = []
    skills: dict[str, str] = {}
    asked_by: str = ""
    tools: dict[str, Any] = {}

    @classmethod
    def of(cls, request: Request, agent: Agent | None, person: Person) -> "Prompt":
        if agent and request.purpose == "check":
            rules = (getattr(spec, "rule", None) or "" for spec in agent.guardrails)
            rule = max((rule for rule in rules if rule in request.instructions), key=len, default="")
            return cls(instructions=rule.splitlines())
        if agent is None or request.purpose != "answer":
            return cls()
        # Only some clients are offered `show_form`.
        offered = (each for each in request.tools if each.description != SHOW_FORM_DESCRIPTION)
        tools = {t.name: {"description": t.description, "parameters": t.parameters} for t in offered}
        ours = [name for name, key in GIVEN_BY.items() if getattr(agent, key)]
        ours += [ask_tool(link.agent) for link in agent.collaborators]
        return cls(
            instructions=f"{agent.name}. {agent.description}\n\n{agent.instructions}".strip().splitlines(),
            skills=dict(request.facts.skills),
            asked_by=f"{person.name} ({person.role})",
            tools=authored_tools(json.loads(json.dumps(tools)), ours),
        )

    def is_authors(self, tool: str) -> bool:
        """Whether it is a tool of the author's, and not a built-in one or a consultation."""
        return "parameters" in entry if isinstance(entry := self.tools.get(tool), dict) else False

    def lines(self) -> list[str]:
        skills = (f"Skill {name}: {description}" for name, description in self.skills.items())
        return [*self.instructions, *skills, *([f"Asked by {self.asked_by}"] if self.asked_by else [])]


def authored_tools(tools: Mapping[str, dict[str, Any]], ours: Container[str]) -> dict[str, Any]:
    """Of `ours`, a built-in tool keeps only its name, and a specialist its description."""
    return {
        name: tool if name not in ours else tool["description"] if name.startswith(ASK_PREFIX) else {}
        for name, tool in tools.items()
        if name not in (READ_MORE, WITHDRAW)
    }


class CallKey(BaseModel, extra="forbid"):
    """Where a call stands in the conversation, whatever order the calls come in."""

    question: list[str] = []
    replies_since: int = 0
    read: list[Any] = []
    """The tool results that arrived since the model's last reply, each under its tool's name."""

    @property
    def is_correction(self) -> bool:
        """Whether Frontdesk, and not the person, asked for this reply."""
        return self.question == [NOTE.strip()]

    @classmethod
    def of(cls, request: Request, prompt: Prompt) -> "CallKey":
        newest_first = request.messages[::-1]
        question = next((message for message in newest_first if message.role == "user"), None)
        since = takewhile(lambda message: message is not question, newest_first)
        fresh = list(takewhile(lambda message: message.role != "assistant", newest_first))[::-1]
        return cls.from_parts(
            request.purpose,
            prompt,
            question.text if question else "",
            sum(message.role == "assistant" for message in since),
            ((message.tool, _parsed(message.text)) for message in fresh if message.role == "tool"),
        )

    @classmethod
    def from_parts(
        cls,
        purpose: str,
        prompt: Prompt,
        question: str,
        replies_since: int,
        results: Iterable[tuple[str, Any]],
    ) -> "CallKey":
        return cls(
            question=_authored_question(purpose, question).splitlines(),
            replies_since=replies_since,
            read=[
                {tool: _authored_result(tool, result, prompt) | _edits(result)} for tool, result in results
            ],
        )


def _authored_question(purpose: str, text: str) -> str:
    sent = _parsed(text)
    if purpose == "summary":
        return ""
    if purpose == "judge":
        said = (f"{who}: {words}" for turn in sent["conversation"] for who, words in turn.items())
        return _CITATION.sub("", "\n".join([sent["rubric"], *said]))
    if purpose == "check" and isinstance(sent, dict):
        text = str(sent.get("text", ""))
        return "" if isinstance(_parsed(text), list) else _CITATION.sub("", text)  # Passages come as a list.
    return NOTE.strip() if text.startswith(NOTE) else text


def _authored_result(tool: str, result: dict[str, Any], prompt: Prompt) -> dict[str, Any]:
    if error := result.get("error"):
        return {"error": _authored_error(error, prompt.is_authors(tool))}
    data = result.get("data")
    if prompt.is_authors(tool):
        return {"start" if "cut" in result else "data": data}
    if not isinstance(data, dict):
        return {}
    if tool.startswith(ASK_PREFIX):
        return {"answer": _CITATION.sub("", data.get("answer", ""))}
    if tool == "open_skill" or (tool == "read_file" and suffix_of(data.get("name", "")) in AS_WRITTEN):
        return {"text": data.get("text")}
    # A search's passages are recorded apart, and the rest follows from the model's own calls.
    return {}


def _edits(result: dict[str, Any]) -> dict[str, Any]:
    return {"edited": [each["changed"] for each in result["edited"]]} if "edited" in result else {}


def _authored_error(error: dict[str, str], of_authors_tool: bool) -> dict[str, str]:
    """Whole if the author's code raised it. Of ours, the code, and a person's reason for rejecting."""
    code, message = error["code"], error["message"]
    for language in LANGUAGES:
        if message.startswith(rejected := t("turn.rejected", language)):
            return {"code": code, "reason": message.removeprefix(rejected).strip()}
    is_ours = (
        not of_authors_tool
        or code in _OUR_ERROR_CODES
        or _OUR_ARGUMENT_HINT.match(error.get("hint", ""))
        or message.startswith(tuple(t("turn.tool_failed", language) for language in LANGUAGES))
    )
    return {"code": code} if is_ours else error


def _parsed(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    return text
