"""The stand-in as a Model: rules in place of a language model, behind the same protocol."""

import asyncio
import json
import re
from collections.abc import Callable
from dataclasses import replace

from chat_app.abilities.knowledge.embedding import Embedder
from chat_app.engine.forms import SHOW_FORM
from chat_app.engine.worker_threads import off_loop
from chat_app.models.money import Rates, Usage
from chat_app.models.prices import SIMULATED_AS, rates_for
from chat_app.models.protocol import Reply, Request, ToolCall
from chat_app.offline.dialogue import messages_read
from chat_app.offline.history import plain, read_exchanges
from chat_app.offline.lexicon import HAN
from chat_app.offline.planner import plan
from chat_app.offline.quotes import gist, quote_by_meaning
from chat_app.offline.routing.evidence import Search
from chat_app.offline.routing.options import SEARCH, Option, options_of
from chat_app.offline.routing.router import Router
from chat_app.offline.situation import Situation
from chat_app.offline.slots import Signature, signature_of
from chat_app.offline.tasks import SEPARATOR
from chat_app.text.tokens import estimate_tokens
from chat_app.workspace.definitions import Agent
from chat_app.workspace.tools.names import WITHDRAW
from chat_app.workspace.workspace import Workspace

_GAP_IN_CHINESE = re.compile(f"(?<=[。！？]) (?=[{HAN}])")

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
        self,
        workspace: Workspace,
        agent: Agent,
        *,
        pace: float = 0.0,
        embedder: Embedder | None = None,
        search: Search | None = None,
    ) -> None:
        self._workspace = workspace
        self._agent = agent
        self._pace = pace
        self._embedder = embedder
        self._search = search
        self._menus: dict[tuple[str, ...], tuple[Router, dict[Option, Signature]]] = {}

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
        router, signatures = self._menu(request)
        texts = [plain(message) for message in messages_read(exchanges, request.facts.consulted)]
        routes = {text: await router.route(text, request.facts.consulted) for text in dict.fromkeys(texts)}
        quotes = {}
        for result in (each for each in exchanges[-1].results_of(SEARCH) if not each.code):
            subject, _, question = (query := result.arguments.get("query", "")).rpartition(SEPARATOR)
            quotes[query] = await quote_by_meaning(
                question, result.get("passages", []), self._embedder, subject
            )
        offered, language = {tool.name: tool for tool in request.tools}, self._workspace.settings.language
        inputs = (exchanges, offered, router.options, signatures, routes, routes[texts[-1]], quotes)
        # Even a message of a few lines can take long to read.
        decision = await asyncio.to_thread(plan, Situation(self._agent, language, request.facts, *inputs))
        if isinstance(decision, Reply):
            return replace(decision, text=_GAP_IN_CHINESE.sub("", decision.text))
        ids = (f"call_{len(request.messages)}_{index}" for index in range(len(decision)))
        return Reply(
            calls=tuple(ToolCall(next(ids), call.tool, _as_json(call.arguments)) for call in decision)
        )

    def _menu(self, request: Request) -> tuple[Router, dict[Option, Signature]]:
        for_real_models = {SHOW_FORM, WITHDRAW} - set(self._agent.tools)
        offered = [tool for tool in request.tools if tool.name not in for_real_models]
        names, settings = tuple(tool.name for tool in offered), self._workspace.settings
        if names not in self._menus:
            options = options_of(self._workspace, self._agent, offered, request.facts.writing_tools)
            tools = (tool for option in options for tool in (option, *option.inner) if tool.kind == "tool")
            titles = request.facts.tool_titles
            signatures = {tool: signature_of(tool, settings, titles.get(tool.name)) for tool in tools}
            entry = self._agent if self._agent.id == settings.entry else None
            router = Router(options, self._embedder, self._search, settings.language, entry)
            self._menus[names] = router, signatures
        return self._menus[names]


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
    """The opening request and the latest lines, as many as fit."""
    pieces = _SPEAKER.split(conversation)
    turns = list(zip(pieces[1::2], pieces[2::2], strict=True)) or [("", conversation)]
    said = [(who, text) for who, text in turns if who != "tool" and not re.match(r"\s*(\w+\(\{|$)", text)]
    kept: list[str] = []
    for who, text in [*said[:1], *said[:0:-1]]:
        line = f"{who}: {' '.join(gist(text, 2))[:240]}".strip(": ")
        if (tokens := tokens - estimate_tokens(line) - 1) < 0 and kept:
            break
        kept.insert(1, line)
    return "\n".join(kept)
