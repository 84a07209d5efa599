"""Finds mistakes and warnings in a workspace's choice of models."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches

from chat_app.models import price_list
from chat_app.models.endpoints import SERVICES, Endpoint, find_endpoint
from chat_app.models.money import SHORTEST_REPLY, SHORTEST_REPLY_AT_A_CAP, Rates, cost_of, plain
from chat_app.models.prices import (
    ASSUMED,
    ASSUMED_FOR_EMBEDDINGS,
    SIMULATED_AS,
    assumed_rates,
    billed_by,
    embedding_rates_for,
    is_direct,
    is_self_hosted,
    listing_of,
    rates_for,
)
from chat_app.models.retirements import retirement_of
from chat_app.text.tokens import estimate_tokens
from chat_app.workspace.definitions import Agent
from chat_app.workspace.mistakes import KeyPath, Mistake
from chat_app.workspace.workspace import Workspace

OFFLINE = "offline"
RETIRED = "retired_model"
_PROMPT_TOKENS = 300
"""About what the engine's own instructions and a short question add to a request."""

# These models take no tools from any provider. Matched against the name's last part.
_NO_TOOLS = re.compile(
    r"(o1-(mini|preview)|chatgpt-4o|gpt-3\.5-turbo-instruct|gpt-4-vision|gpt-4o(-mini)?-search|gpt-5-search"
    r"|(text-)?(davinci|babbage|curie)|text-embedding|gemini-embedding|whisper|tts-1|dall-e|gpt-image"
    r"|claude-(2|instant|v1)|sonar($|-(pro|reasoning|deep))|nomic-embed"
    r"|gpt-[\w.-]*(realtime|transcribe|tts)|(omni|text)-moderation|sora-|chatgpt-image)"
)
# Models for which Ollama refuses tools.
_NO_TOOLS_IN_OLLAMA = re.compile(r"(llama[23]|codellama|gemma[23]?|gemma3n|phi[34]?|llava|tinyllama)(:|$)")


@dataclass(frozen=True)
class _ModelSetting:
    """A setting that names a model, and the agents that use the model because of it."""

    model: str
    agent: str | None
    path: KeyPath
    """Within the agent's file, or workspace.yaml. Empty for the override."""
    answers_for: tuple[Agent, ...] = ()

    def mistake(self, workspace: Workspace, code: str, problem: str, fix: str) -> Mistake:
        if not self.path:
            return Mistake("--model", None, problem, fix, code=code, subject=self.model)
        return workspace.mistake(self.agent, self.path, problem, fix, code, self.model)


def model_problems(workspace: Workspace, override: str | None) -> tuple[list[Mistake], list[Mistake]]:
    """The mistakes and the warnings, with `override` in place of every agent's model."""
    mistakes: list[Mistake] = []
    warnings: dict[str, Mistake] = {}
    priced: list[tuple[_ModelSetting, Rates]] = []
    for setting in _model_settings(workspace, override):
        if setting.model == OFFLINE:
            if simulated := rates_for(SIMULATED_AS, workspace, 0):
                priced.append((setting, simulated))
            continue
        endpoint = find_endpoint(setting.model, workspace)
        if endpoint is None:
            mistakes.append(
                setting.mistake(workspace, "unknown_provider", *_no_such_provider(setting.model, workspace))
            )
            continue
        for problem, fix in _tools_refused(endpoint, setting.answers_for):
            mistakes.append(setting.mistake(workspace, "no_tool_calls", problem, fix))
        if ending := _end_of_life(endpoint):
            code, problem, fix = ending
            warnings.setdefault(problem, setting.mistake(workspace, code, problem, fix))
        if error := endpoint.config_error():
            fix = "Set it in the environment, or in .env beside workspace.yaml."
            warnings.setdefault(error.detail, setting.mistake(workspace, error.code, error.detail, fix))
        rates = rates_for(setting.model, workspace, 0)
        priced.append((setting, rates or assumed_rates(setting.model)))
        warnings |= {each.problem: each for each in _unaffordable(workspace, *priced[-1])}
        if not rates:
            code, problem, fix = _unpriced(endpoint)
            if _is_capped(workspace):
                problem += " A spending cap that you set is in real dollars, and needs it."
                mistakes.append(setting.mistake(workspace, code, problem, fix))
            else:
                problem += _assumed_price_note(setting.model)
                warnings.setdefault(problem, setting.mistake(workspace, code, problem, fix))
    return mistakes, [*warnings.values(), *_small_caps(workspace, priced), *_unpriced_embeddings(workspace)]


def models_named(workspace: Workspace, override: str | None) -> list[str]:
    """Every model that a turn may call: agents' own, their fallbacks, and their guardrails'."""
    return list(dict.fromkeys(setting.model for setting in _model_settings(workspace, override)))


def takes_no_tools(model: str) -> bool:
    """Whether the name, without its provider, is that of a model known to call no tools anywhere."""
    return bool(_NO_TOOLS.match(model.lower().rpartition("/")[2]))


def _model_settings(workspace: Workspace, override: str | None) -> Iterator[_ModelSetting]:
    agents = tuple(agent for agent in workspace.agents.values() if not agent.archived)
    if override:
        yield _ModelSetting(override, None, (), agents)
    elif inheriting := tuple(agent for agent in agents if not agent.model):
        yield _ModelSetting(workspace.default_model, None, ("model",), inheriting)
    for agent in agents:
        if agent.model and not override:
            yield _ModelSetting(agent.model, agent.id, ("model",), (agent,))
        for at, model in enumerate(agent.fallback_models):
            yield _ModelSetting(model, agent.id, ("fallback_models", at), (agent,))
        for at, guardrail in enumerate(agent.guardrails):
            if guardrail.model:
                yield _ModelSetting(guardrail.model, agent.id, ("guardrails", at, "model"))


def _no_such_provider(name: str, workspace: Workspace) -> tuple[str, str]:
    providers = [*workspace.settings.providers, *SERVICES]
    provider, _, model = name.partition(":")
    known = f"The providers are: {', '.join(providers)}. Add your own under `providers` in workspace.yaml."
    if provider in providers:
        return f'"{name}" names no model.', f"Write {provider}:NAME, with the name that the provider uses."
    if model:
        guess = _did_you_mean(provider, providers, "", f":{model}")
        return f'"{name}" starts with "{provider}", but no provider has that name.', guess + known
    maker = {"gpt": "openai", "claude": "anthropic", "gemini": "google"}.get(name.partition("-")[0].lower())
    guess = f'Did you mean "{maker}:{name}"? ' if maker else _did_you_mean(name, [OFFLINE])
    return f'A model is "{OFFLINE}" or provider:name, and "{name}" is neither.', guess + known


def _tools_refused(endpoint: Endpoint, agents: Iterable[Agent]) -> Iterator[tuple[str, str]]:
    model = endpoint.model.lower().rpartition("/")[2]
    if not (
        takes_no_tools(model) or (endpoint.name.startswith("ollama:") and _NO_TOOLS_IN_OLLAMA.match(model))
    ):
        return
    for agent in agents:
        keys = ("tools", "collaborators", "knowledge", "hand_off", "memory", "skills", "files", "mcp")
        if given := " and ".join(f"`{key}`" for key in keys if getattr(agent, key)):
            yield (
                f'{endpoint.name} cannot call tools, which "{agent.id}" needs for its {given}.',
                f"Choose a model that calls tools, or remove {given} from that agent.",
            )


def _end_of_life(endpoint: Endpoint) -> tuple[str, str, str] | None:
    """A code, problem and fix if its provider has retired the model, or means to."""
    if retirement := retirement_of(endpoint):
        fix = f'Use a current model, such as "{endpoint.provider}:{retirement.replacement}".'
        if not retirement.has_happened:
            return "retiring_model", f"{endpoint.name} will be retired on {retirement.day}.", fix
        problem = f"{endpoint.name} was retired by its provider"
        problem += f" on {retirement.day}." if retirement.day else "."
        # A gateway may answer to the old name with another model.
        return (RETIRED if is_direct(endpoint) else "retiring_model"), problem, fix
    if (listed := listing_of(endpoint)) and listed.deprecated:
        problem = f"{endpoint.name} is deprecated by its provider, and may be retired already."
        return "retiring_model", problem, f"To try it, run: frontdesk doctor --model {endpoint.name}"
    return None


def _call_cost(workspace: Workspace, agent: Agent, rates: Rates, reply_tokens: int) -> Decimal:
    """The estimated cost of the first call in a conversation."""
    tools = (workspace.tools[name] for name in agent.tools if name in workspace.tools)
    prompt = agent.instructions + json.dumps([(tool.description, tool.parameters) for tool in tools])
    reply_tokens = min(reply_tokens, agent.limits.output_tokens)
    return cost_of(rates, estimate_tokens(prompt) + _PROMPT_TOKENS, reply_tokens)


def _unaffordable(workspace: Workspace, setting: _ModelSetting, rates: Rates) -> Iterator[Mistake]:
    limit = workspace.settings.limits.cost_usd
    for agent in setting.answers_for:
        tokens = agent.limits.output_tokens
        refused = _call_cost(workspace, agent, rates, SHORTEST_REPLY) > limit
        usd = _call_cost(workspace, agent, rates, tokens) if refused else cost_of(rates, 0, tokens)
        if usd > limit:
            what = "will be refused" if refused else "may be cut short"
            yield workspace.mistake(
                agent.id,
                ("limits", "output_tokens"),
                f'every call of "{agent.id}" to {setting.model} {what}: a reply of {tokens} tokens '
                f"could cost ${plain(usd)}, and a whole turn may cost ${plain(limit)}.",
                "Lower limits.output_tokens here, or raise limits.cost_usd in workspace.yaml.",
                "reply_over_limit",
                setting.model,
            )


def _small_caps(workspace: Workspace, priced: list[tuple[_ModelSetting, Rates]]) -> Iterator[Mistake]:
    calls = [
        (
            _call_cost(workspace, agent, rates, SHORTEST_REPLY_AT_A_CAP),
            _call_cost(workspace, agent, rates, agent.limits.output_tokens),
            f'one call of "{agent.id}" to {setting.model}',
        )
        for setting, rates in priced
        for agent in setting.answers_for
    ]
    settings = workspace.settings
    in_force = settings.caps_in_force(guest=settings.guests, visitor=bool(settings.website.secret_env))
    if not settings.caps.each_address:  # It repeats a guest's own cap.
        in_force.pop("each_address", None)
    for scope, cap in in_force.items():
        for period, usd in cap.model_dump(exclude_none=True).items():
            if not (too_expensive := [call for call in calls if call[1] > usd]):
                continue
            least, most, call = max(too_expensive)
            problem = f"the cap caps.{scope}.{period} is ${plain(usd)}, "
            if least > usd:
                problem += f"and {call} needs about ${plain(least)}. Such a cap never lifts."
            else:
                problem += f"and {call} reserves up to ${plain(most)}. A long reply will be cut short."
            fix = f"Raise the cap to ${plain(most)} or more, or lower that agent's limits.output_tokens."
            yield workspace.mistake(None, ("caps", scope, period), problem, fix, "cap_too_small")


def _assumed_price_note(model: str) -> str:
    if is_self_hosted(model):
        return " It runs on your own server, so it counts as free towards limits and caps."
    return (
        " Unless its server reports costs, it counts towards limits and caps at an assumed "
        f"${ASSUMED.input} and ${ASSUMED.output} a million input and output tokens."
    )


def _unpriced_embeddings(workspace: Workspace) -> Iterator[Mistake]:
    name = workspace.settings.embeddings or ""
    endpoint = find_endpoint(name, workspace)
    if endpoint and not is_self_hosted(name) and not embedding_rates_for(name, workspace):
        problem = (
            f"The price of {name} is not known, so neither is the cost of a turn that searches. It counts "
            f"towards limits and caps at an assumed ${ASSUMED_FOR_EMBEDDINGS.input} a million tokens."
        )
        yield workspace.mistake(None, ("embeddings",), problem, _price_fix(name), "unpriced_model", name)


def _price_fix(name: str) -> str:
    refresh = "" if is_self_hosted(name) else f"If it is a new model, run: {price_list.REFRESH_COMMAND}\n"
    return refresh + (
        "Give its price, in USD per million tokens, under `prices` in workspace.yaml (0 if it is free):\n"
        f'  "{name}": {{input: 0, output: 0}}'
    )


def _unpriced(endpoint: Endpoint) -> tuple[str, str, str]:
    fix = _price_fix(endpoint.name)
    billed = billed_by(endpoint)
    if billed is None or listing_of(endpoint):
        return "unpriced_model", f"The price of {endpoint.name} is not known.", fix
    provider, model = billed
    listed = [each.id for each in price_list.current().providers[provider].models]
    # A deployment's or a profile's name is its owner's choice, and no misspelling.
    guess = "" if provider in ("azure", "aws") else _did_you_mean(model, listed, f"{endpoint.provider}:")
    return (
        "unknown_model",
        f"{endpoint.name} is not a model that we know, so neither is its price.",
        guess + fix,
    )


def _did_you_mean(word: str, choices: list[str], before: str = "", after: str = "") -> str:
    close = get_close_matches(word.strip().lower(), choices, 1)
    return f'Did you mean "{before}{close[0]}{after}"? ' if close else ""


def _is_capped(workspace: Workspace) -> bool:
    caps = workspace.settings.caps
    return any(c.daily_usd is not None or c.monthly_usd is not None for c in (caps.person, caps.workspace))
