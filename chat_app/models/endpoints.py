"""Chooses an agent's model, and resolves its name to a protocol, address and key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from chat_app.models.protocol import ModelError
from chat_app.workspace.definitions import Agent
from chat_app.workspace.workspace import Workspace

Protocol = Literal["chat", "responses", "anthropic", "google"]


@dataclass(frozen=True)
class Service:
    url: str
    prefix: str
    """Of its environment variables: PREFIX_API_KEY, and PREFIX_BASE_URL in place of `url`."""
    price_list: str | None = None
    """Its id in genai-prices. None for a server that people run themselves."""
    protocol: Protocol = "chat"
    other_key: str = ""
    other_url: str = ""
    """Further variables that the provider's own tools read."""
    suggested: str = ""
    """A low-priced model that calls tools well."""

    def key_in(self, env: Mapping[str, str]) -> str:
        return env.get(f"{self.prefix}_API_KEY", "").strip() or env.get(self.other_key, "").strip()


SERVICES = {
    "anthropic": Service(
        "https://api.anthropic.com", "ANTHROPIC", "anthropic", "anthropic", suggested="claude-haiku-4-5"
    ),
    "openai": Service("https://api.openai.com/v1", "OPENAI", "openai", "responses", suggested="gpt-5.6-luna"),
    "google": Service(
        "https://generativelanguage.googleapis.com",
        "GOOGLE",
        "google",
        "google",
        other_key="GEMINI_API_KEY",
        other_url="GOOGLE_GEMINI_BASE_URL",
        suggested="gemini-3.8-flash",
    ),
    "openai-chat": Service("https://api.openai.com/v1", "OPENAI", "openai"),
    "openrouter": Service(
        "https://openrouter.ai/api/v1", "OPENROUTER", "openrouter", suggested="anthropic/claude-haiku-4.5"
    ),
    "deepseek": Service("https://api.deepseek.com/v1", "DEEPSEEK", "deepseek", suggested="deepseek-v4-pro"),
    "mistral": Service("https://api.mistral.ai/v1", "MISTRAL", "mistral", suggested="mistral-small-latest"),
    "groq": Service("https://api.groq.com/openai/v1", "GROQ", "groq", suggested="openai/gpt-oss-120b"),
    "xai": Service("https://api.x.ai/v1", "XAI", "x-ai", suggested="grok-4.3"),
    "cerebras": Service("https://api.cerebras.ai/v1", "CEREBRAS", "cerebras", suggested="gpt-oss-120b"),
    "fireworks": Service("https://api.fireworks.ai/inference/v1", "FIREWORKS", "fireworks"),
    "together": Service("https://api.together.xyz/v1", "TOGETHER", "together"),
    "ollama": Service("http://127.0.0.1:11434/v1", "OLLAMA"),
    "llamacpp": Service("http://127.0.0.1:8080/v1", "LLAMACPP"),
    "lmstudio": Service("http://127.0.0.1:1234/v1", "LMSTUDIO"),
    "vllm": Service("http://127.0.0.1:8000/v1", "VLLM"),
}


@dataclass(frozen=True)
class Endpoint:
    name: str
    """As authors write it: `provider:model`."""
    base_url: str = field(repr=False)
    url_setting: str
    """Where the address is set, for messages."""
    key: str = field(default="", repr=False)
    key_variable: str = ""
    needs_key: bool = False
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    service: Service | None = None
    """None for one of the workspace's own `providers`."""

    @property
    def provider(self) -> str:
        return self.name.partition(":")[0]

    @property
    def model(self) -> str:
        return self.name.partition(":")[2]

    @property
    def protocol(self) -> Protocol:
        return self.service.protocol if self.service else "chat"

    @property
    def address(self) -> str:
        """The address without anything secret. Empty if it is no HTTP address."""
        try:
            parts = urlsplit(self.base_url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            return ""
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if usable else ""

    def url(self, path: str) -> str:
        base, mark, query = self.base_url.partition("?")
        return base.rstrip("/").removesuffix("/chat/completions") + path + mark + query

    def json_headers(self) -> dict[str, str]:
        """The headers of a JSON request to an OpenAI-compatible server."""
        headers = {"content-type": "application/json"}
        if self.key:
            headers["authorization"] = f"Bearer {self.key}"
        return headers | {name.lower(): value for name, value in self.headers}

    def config_error(self) -> ModelError | None:
        """The error that any call would fail with because of a missing or malformed setting."""
        if not self.address:
            return ModelError("unreachable", f"{self.url_setting} must start with http:// or https://.")
        if self.needs_key and not self.key:
            return ModelError("no_key", f"{self.name} needs a key, and {self.key_variable} is not set.")
        if not (self.key.isascii() and self.key.isprintable()):
            return ModelError("bad_key", f"{self.key_variable} holds characters that no key has.")
        return None

    def without_secrets(self, text: str) -> str:
        parts = urlsplit(self.base_url)
        values = [value for _, value in (*self.headers, *parse_qsl(parts.query))]
        secrets = {self.key, unquote(parts.password or ""), *values, *(v.split(" ")[-1] for v in values)}
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            # A placeholder key such as "x" must not blank that letter out of every word.
            pattern = re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
            text = re.sub(pattern, "[hidden]", text)
        # Providers also quote a key by its two ends.
        return re.sub(r"(?<![\w-])[\w-]*\*{4,}[\w-]*", "[hidden]", text)


def find_endpoint(name: str, workspace: Workspace) -> Endpoint | None:
    """None unless the name is `provider:model` with a provider that we or the workspace know."""
    provider, _, model = name.partition(":")
    if not model.strip():
        return None
    if own := workspace.settings.providers.get(provider):
        variable = own.api_key_env or ""
        return Endpoint(
            name,
            own.base_url.strip(),
            f"providers.{provider}.base_url",
            workspace.env.get(variable, "").strip(),
            variable,
            needs_key=bool(variable),
            headers=tuple(own.headers.items()),
        )
    if not (service := SERVICES.get(provider)):
        return None
    chosen = workspace.env.get(f"{service.prefix}_BASE_URL") or workspace.env.get(service.other_url, "")
    url = chosen.strip().rstrip("/") or service.url
    if service.price_list is None and url.count("/") == 2:
        url += "/v1"  # Local servers print their address without it.
    return Endpoint(
        name,
        url,
        f"{service.prefix}_BASE_URL",
        service.key_in(workspace.env),
        f"{service.prefix}_API_KEY",
        needs_key=service.price_list is not None and url == service.url,
        service=service,
    )


def key_hint(env: Mapping[str, str]) -> str | None:
    """The flag that would use a provider's key found in `env`: `--model provider:name`."""
    for provider, service in SERVICES.items():
        if service.suggested and service.key_in(env):
            return f"--model {provider}:{service.suggested}"
    return None


def model_of(agent: Agent, workspace: Workspace, override: str | None) -> str:
    return override or agent.model or workspace.settings.model
