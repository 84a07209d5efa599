"""The stand-in as a Model: rules in place of a language model, behind the same protocol."""

import asyncio
import json
import re
from collections.abc import Callable
from datetime import date

from chat_app.abilities.knowledge.embedding import Embedder
from chat_app.engine.worker_threads import off_loop
from chat_app.models.money import Rates, Usage
from chat_app.models.prices import SIMULATED_AS, rates_for
from chat_app.models.protocol import Reply, Request, ToolCall
from chat_app.offline.arguments import PromptFacts
from chat_app.offline.clauses import clauses
from chat_app.offline.history import Answer, read_exchanges
from chat_app.offline.options import options_of
from chat_app.offline.planner import plan
from chat_app.offline.quotes import gist
from chat_app.offline.router import Menu, Router
from chat_app.offline.situation import Situation
from chat_app.offline.tasks import messages_in
from chat_app.offline.words import HAN
from chat_app.text.tokens import estimate_tokens
from chat_app.workspace.definitions import Agent
from chat_app.workspace.workspace import Workspace

_GAP_IN_CHINESE = re.compile(f"(?<=[。！？]) (?=[{HAN}])")
_TODAY = re.compile(r"Today is \D*(\d{4}-\d\d-\d\d)")
_ASKER = re.compile(r"The person asking is (.+) \(")
THINKING_SECONDS = 0.5
WORD_SECONDS = 0.025
STREAMING_SECONDS = 1.5
"""At a pace of 1: the pause before each reply, the gap between words, and the most that gaps add up to."""
_PIECE = re.compile(r"\s*(?:[\u3400-\u9fff]{1,2}|[^\s\u3400-\u9fff]+)|\s+")
_SPEAKER = re.compile(r"^(user|assistant|tool): ?", re.MULTILINE)


class OfflineModel:
    name = "offline"
    simulated_as: str | None = SIMULATED_AS

    def __init__(
        self, workspace: Workspace, agent: Agent, *, pace: float = 0.0, embedder: Embedder | None = None
    ) -> None:
        self._workspace = workspace
        self._agent = agent
        self._pace = pace
        self._embedder = embedder
        self._menus: dict[tuple[str, ...], Menu] = {}

    @property
    def window(self) -> int | None:
        return 200_000

    def rates(self, input_tokens: int) -> Rates | None:
        return rates_for(SIMULATED_AS, self._workspace, input_tokens)

    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        if request.purpose == "answer":
            reply = await self._answer(request)
        elif request.purpose == "summary":
            said = "\n".join(message.text for message in request.messages)
            reply = Reply(await off_loop(said, summarise, said, request.output_tokens))
        else:
            reply = Reply("UNSURE: the offline stand-in is not a language model, and cannot judge.")
        reply.usage = _usage(request, reply)
        await stream_text(reply.text, on_text, self._pace)
        return reply

    async def _answer(self, request: Request) -> Reply:
        exchanges = await off_loop([m.text for m in request.messages], read_exchanges, request.messages)
        menu = await self._menu(request)
        messages = messages_in(exchanges[-1].text)
        texts = [*messages, *(text[start:end] for text in messages for start, end in clauses(text))]
        meanings = await menu.meanings(self._embedder, list(dict.fromkeys(filter(None, texts))))
        language = self._workspace.settings.language
        situation = Situation(
            agent=self._agent,
            language=language,
            router=Router(menu, _prompt_facts(request.instructions, language), meanings),
            exchanges=exchanges,
            offered={tool.name for tool in request.tools},
            instructions=request.instructions,
            consulted="Another assistant sends you questions" in request.instructions,
        )
        # Even a message of a few lines can take long to read.
        decision = await asyncio.to_thread(plan, situation)
        if isinstance(decision, Answer):
            return Reply(_GAP_IN_CHINESE.sub("", decision.text), choices=list(decision.choices))
        return Reply(
            calls=tuple(
                ToolCall(f"call_{len(request.messages)}_{index}", call.tool, _as_json(call.arguments))
                for index, call in enumerate(decision)
            )
        )

    async def _menu(self, request: Request) -> Menu:
        names = tuple(tool.name for tool in request.tools)
        if names not in self._menus:
            # In a thread, as it skims documents.
            self._menus[names] = await asyncio.to_thread(
                lambda: Menu(options_of(self._workspace, self._agent, request.tools))
            )
        return self._menus[names]


def _prompt_facts(instructions: str, language: str) -> PromptFacts:
    days, askers = _TODAY.findall(instructions), _ASKER.findall(instructions)
    return PromptFacts(
        date.fromisoformat(days[-1]) if days else date.today(), askers[-1] if askers else "", language
    )


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _usage(request: Request, reply: Reply) -> Usage:
    sent = [request.instructions]
    sent += [tool.name + tool.description + _as_json(tool.parameters) for tool in request.tools]
    sent += [m.text + "".join(call.name + call.arguments for call in m.calls) for m in request.messages]
    written = reply.text + "".join(call.name + call.arguments for call in reply.calls)
    return Usage(sum(map(estimate_tokens, sent)), estimate_tokens(written))


async def stream_text(text: str, on_text: Callable[[str], None], pace: float) -> None:
    if not pace:
        if text:
            on_text(text)
        return
    await asyncio.sleep(pace * THINKING_SECONDS)
    pieces = _PIECE.findall(text)
    for piece in pieces:
        on_text(piece)
        await asyncio.sleep(pace * min(WORD_SECONDS, STREAMING_SECONDS / len(pieces)))


def summarise(conversation: str, tokens: int) -> str:
    pieces = _SPEAKER.split(conversation)
    turns = list(zip(pieces[1::2], pieces[2::2], strict=True)) or [("", conversation)]
    said = [
        (speaker, text)
        for speaker, text in turns
        if speaker != "tool" and text.strip() and not re.match(r"\s*\w+\(\{", text)
    ]
    # The opening request and the latest lines matter most.
    kept: dict[int, str] = {}
    for index in [0, *range(len(said) - 1, 0, -1)][: len(said)]:
        speaker, text = said[index]
        line = f"{speaker}: {' '.join(gist(text, 2))[:240]}".strip(": ")
        if (tokens := tokens - estimate_tokens(line) - 1) < 0 and kept:
            break
        kept[index] = line
    return "\n".join(kept[index] for index in sorted(kept))
