"""Checks a model with two short requests, made as a turn makes them and entered in the ledger."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from difflib import get_close_matches

from chat_app.desk.connect.findings import Check, Diagnosis, Finding
from chat_app.desk.spending.caps import active_caps
from chat_app.desk.spending.limits import LedgerCaps
from chat_app.engine.spending import Claim, OverBudget, reservation
from chat_app.engine.steps import ModelStep
from chat_app.models.endpoints import Endpoint
from chat_app.models.listing import ListedModel, list_models
from chat_app.models.money import cost_of, plain
from chat_app.models.prices import charge_of, charge_of_failure, counted_rates, is_self_hosted
from chat_app.models.protocol import ErrorCode, Message, Model, ModelError, Reply, Request, ToolSchema
from chat_app.models.providers import Providers
from chat_app.models.retirements import retirement_of
from chat_app.models.wire.connections import Connections
from chat_app.models.wire.events import DONE, Event
from chat_app.models.written_calls import WrittenCalls
from chat_app.store.database import Database
from chat_app.text.tokens import estimate_tokens
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

_INSTRUCTIONS = "You are a helpful assistant. Be brief."
# Long enough that a server that streams sends it in several events.
_COUNT = Request("", _INSTRUCTIONS, [Message("user", "Count from 1 to 15, with commas between.")])
_CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
_WEATHER = Request(
    "",
    _INSTRUCTIONS,
    [Message("user", "Use the get_weather tool to find the weather in Lisbon.")],
    [ToolSchema("get_weather", "Gives the current weather in a city.", _CITY)],
)

_PASSED = Finding("passed")
# The check that an error fails, and its fix. Any other error fails `streams`.
_FAILURES: dict[ErrorCode, tuple[Check, str]] = {
    "unreachable": ("reachable", "connect.fix_unreachable"),
    "no_key": ("key", "connect.fix_no_key"),
    "bad_key": ("key", "connect.fix_bad_key"),
    "no_credit": ("key", "connect.fix_no_credit"),
    "unknown_model": ("model", "connect.fix_unknown_model"),
    "rate_limited": ("streams", "connect.fix_rate_limited"),
    "silent": ("streams", "connect.fix_silent"),
}


async def diagnose(
    endpoint: Endpoint, workspace: Workspace, db: Database, payer: Person, timeout: float
) -> Diagnosis:
    """Nothing is retried. The workspace is billed, within its cap."""
    caps = [cap for cap in active_caps(workspace, payer) if not cap.person]
    ledger = LedgerCaps(db, workspace, payer, "en", caps)
    async with aclosing(_CountingConnections(timeout)) as connections:
        model = Providers(timeout, connections).model_at(endpoint, workspace)
        return await _Examination(endpoint, model, connections, ledger, workspace.settings.entry).run()


def failure_of(error: ModelError, endpoint: Endpoint) -> tuple[Check, Finding]:
    check, message = _FAILURES.get(error.code, ("streams", "connect.fix_no_reply"))
    settings = {
        "unreachable": endpoint.url_setting,
        "no_key": endpoint.key_variable,
        "bad_key": endpoint.key_variable,
    }
    setting = "" if endpoint.is_connected else settings.get(error.code, "")
    detail = "" if error.code == "no_key" else error.detail
    return check, Finding("failed", message, detail=detail, setting=setting)


class _CountingConnections(Connections):
    """Counts the events of the latest reply, since one that was not streamed is read as a single event."""

    received = 0

    async def events(
        self, url: str, headers: Mapping[str, str], body: bytes
    ) -> AsyncGenerator[list[Event], None]:
        self.received = 0
        async with aclosing(super().events(url, headers, body)) as batches:
            async for batch in batches:
                self.received += sum(event is not DONE for event in batch)
                yield batch


class _Examination:
    def __init__(
        self,
        endpoint: Endpoint,
        model: Model,
        connections: _CountingConnections,
        ledger: LedgerCaps,
        agent: str,
    ) -> None:
        self._endpoint = endpoint
        self._model = model
        self._connections = connections
        self._ledger = ledger
        self._agent = agent
        self._listed: list[ListedModel] = []
        self._diagnosis = Diagnosis(endpoint.name)
        self._found = self._diagnosis.findings

    async def run(self) -> Diagnosis:
        if problem := self._endpoint.config_error():
            self._found.update([failure_of(problem, self._endpoint)])
            return self._diagnosis
        with suppress(ModelError):  # The calls decide: a list only makes the advice better.
            self._listed = await list_models(self._endpoint, self._connections)
        try:
            if await self._check_reply():
                await self._check_tools()
        except OverBudget as over:
            check: Check = "streams" if self._found["streams"].status == "skipped" else "tools"
            self._found[check] = Finding("failed", "connect.fix_capped", detail=str(over))
        self._found["price"] = self._price()
        return self._diagnosis

    async def _check_reply(self) -> bool:
        try:
            reply = await self._call(_COUNT)
        except ModelError as error:
            check, finding = failure_of(error, self._endpoint)
            if self._listed or error.code != "silent":
                self._found["reachable"] = _PASSED
            self._found[check] = self._missing_model(finding) if check == "model" else finding
            return False
        self._found["reachable"] = _PASSED
        has_key = self._endpoint.key or self._endpoint.headers
        self._found["key"] = _PASSED if has_key else Finding("passed", "connect.no_key_needed")
        self._found["model"] = self._retirement_notice() or _PASSED
        self._found["usage"] = _PASSED if reply.usage else Finding("warning", "connect.fix_no_usage")
        if not reply.text.strip() and not reply.cut_off:
            self._found["streams"] = Finding("failed", "connect.fix_no_reply")
            return False
        streamed = self._connections.received > 1
        self._found["streams"] = _PASSED if streamed else Finding("warning", "connect.fix_not_streamed")
        return True

    async def _check_tools(self) -> None:
        not_called = Finding("failed", "connect.fix_no_tool_call")
        try:
            reply = await self._call(_WEATHER)
        except ModelError as error:
            # Only the tool is new in this request, so it is what a server refuses or fails on.
            refused = error.code in ("bad_request", "unknown_model", "provider_error")
            _, other = failure_of(error, self._endpoint)
            self._found["tools"] = replace(not_called, detail=error.detail) if refused else other
            return
        if any(call.name == "get_weather" and "city" in (call.parsed() or ()) for call in reply.calls):
            self._found["tools"] = _PASSED
        elif WrittenCalls(_WEATHER.tools).find(reply.text) is not None:
            self._found["tools"] = Finding("failed", "connect.fix_call_as_text")
        else:
            self._found["tools"] = not_called

    async def _call(self, request: Request) -> Reply:
        model, size = self._model, estimate_tokens(f"{request.instructions}{request.messages}{request.tools}")
        step, rates = ModelStep(model.name, self._agent, purpose="check"), counted_rates(model, size)
        most = cost_of(rates, size, request.output_tokens)
        claim = Claim(step, rates, size, request.output_tokens, most, model.rates(size) is not None)
        async with reservation([self._ledger], claim) as grant:
            affordable = replace(request, output_tokens=claim.output_tokens_within(grant.usd, size))
            step.status, step.charge = "cancelled", charge_of(model, Reply(), size, whole=False)
            try:
                reply = await model.reply(affordable, lambda _: None)
                step.status, step.charge = "completed", charge_of(model, reply, size)
            except ModelError as error:
                step.status, step.charge = "failed", charge_of_failure(model, error, size)
                raise
            finally:
                self._diagnosis.charges += filter(None, [step.charge])
        return reply

    def _retirement_notice(self) -> Finding | None:
        """For a model that has just answered."""
        listed = next((each for each in self._listed if each.name == self._endpoint.model), None)
        retirement = (listed and listed.retirement) or retirement_of(self._endpoint)
        if retirement is None:
            return None
        if retirement.has_happened:
            return Finding("warning", "connect.fix_retired")
        return Finding("warning", "connect.fix_retiring", {"day": str(retirement.day)})

    def _missing_model(self, finding: Finding) -> Finding:
        if (notice := self._retirement_notice()) and notice.message == "connect.fix_retired":
            return replace(finding, message=notice.message)
        names = [each.name for each in self._listed if each.suits_agents]
        if not names or self._endpoint.model in names:
            return finding
        nearest = get_close_matches(self._endpoint.model, names, 3, cutoff=0)
        return replace(finding, message="connect.fix_other_models", values={"models": ", ".join(nearest)})

    def _price(self) -> Finding:
        if self._diagnosis.basis == "reported":
            return Finding("passed", "connect.price_reported")
        if rates := self._model.rates(0):
            prices = {"input": str(plain(rates.input)), "output": str(plain(rates.output))}
            return Finding("passed", "connect.price", prices)
        if is_self_hosted(self._model.name):
            return Finding("passed", "connect.price_own")
        return Finding("warning", "connect.fix_no_price", {"model": self._model.name})
