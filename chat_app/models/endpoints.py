"""Chooses an agent's model, and resolves its name to a protocol, address and key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from chat_app.models.protocol import ModelError
from chat_app.models.wire.output import fix_surrogates
from chat_app.workspace.connected_model import ConnectedModel
from chat_app.workspace.definitions import Agent
from chat_app.workspace.workspace import Workspace

Protocol = Literal["chat", "responses", "anthropic", "google"]
COMPATIBLE = "openai-chat"
"""The provider for any server that speaks Chat Completions."""
LONGEST_DETAIL = 1000
_LONGEST_NAME = 300
_SHORTEST_KEY = 8
"""A shorter one is a placeholder such as "x", which is an ordinary word too."""


@dataclass(frozen=True)
class Service:
    title: str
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

    def url_in(self, env: Mapping[str, str]) -> str:
        return (env.get(f"{self.prefix}_BASE_URL") or env.get(self.other_url, "")).strip().rstrip("/")

    def needs_key_at(self, url: str) -> bool:
        return self.price_list is not None and url == self.url


SERVICES = {
    "anthropic": Service(
        "Anthropic",
        "https://api.anthropic.com",
        "ANTHROPIC",
        "anthropic",
        "anthropic",
        suggested="claude-haiku-4-5",
    ),
    "openai": Service(
        "OpenAI", "https://api.openai.com/v1", "OPENAI", "openai", "responses", suggested="gpt-5.6-luna"
    ),
    "google": Service(
        "Google Gemini",
        "https://generativelanguage.googleapis.com",
        "GOOGLE",
        "google",
        "google",
        other_key="GEMINI_API_KEY",
        other_url="GOOGLE_GEMINI_BASE_URL",
        suggested="gemini-3.8-flash",
    ),
    COMPATIBLE: Service("Chat Completions", "https://api.openai.com/v1", "OPENAI", "openai"),
    "openrouter": Service(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER",
        "openrouter",
        suggested="anthropic/claude-haiku-4.5",
    ),
    "deepseek": Service(
        "DeepSeek", "https://api.deepseek.com/v1", "DEEPSEEK", "deepseek", suggested="deepseek-v4-pro"
    ),
    "mistral": Service(
        "Mistral", "https://api.mistral.ai/v1", "MISTRAL", "mistral", suggested="mistral-small-latest"
    ),
    "groq": Service(
        "Groq", "https://api.groq.com/openai/v1", "GROQ", "groq", suggested="openai/gpt-oss-120b"
    ),
    "xai": Service("xAI", "https://api.x.ai/v1", "XAI", "x-ai", suggested="grok-4.3"),
    "cerebras": Service(
        "Cerebras", "https://api.cerebras.ai/v1", "CEREBRAS", "cerebras", suggested="gpt-oss-120b"
    ),
    "fireworks": Service("Fireworks", "https://api.fireworks.ai/inference/v1", "FIREWORKS", "fireworks"),
    "together": Service("Together", "https://api.together.xyz/v1", "TOGETHER", "together"),
    "ollama": Service("Ollama", "http://127.0.0.1:11434/v1", "OLLAMA"),
    "llamacpp": Service("llama.cpp", "http://127.0.0.1:8080/v1", "LLAMACPP"),
    "lmstudio": Service("LM Studio", "http://127.0.0.1:1234/v1", "LMSTUDIO"),
    "vllm": Service("vLLM", "http://127.0.0.1:8000/v1", "VLLM"),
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
    is_connected: bool = False
    """Its address and key were given in the chat."""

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
        return _origin(self.base_url)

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

    def holds_key(self, text: str) -> bool:
        return len(self.key) >= _SHORTEST_KEY and self.key in text

    def safe_detail(self, text: str) -> str:
        """Servers quote the request. Secrets go before truncating, which could leave half a key."""
        return fix_surrogates(self.without_secrets(text)[:LONGEST_DETAIL])

    def without_secrets(self, text: str) -> str:
        parts = urlsplit(self.base_url)
        values = [value for _, value in (*self.headers, *parse_qsl(parts.query))]
        secrets = {self.key, unquote(parts.password or ""), *values, *(v.split(" ")[-1] for v in values)}
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            pattern = (
                re.escape(secret) if len(secret) >= _SHORTEST_KEY else rf"(?<!\w){re.escape(secret)}(?!\w)"
            )
            text = re.sub(pattern, "[hidden]", text)
        # Providers also quote a key by its two ends.
        return re.sub(r"(?<![\w-])[\w-]*\*{4,}[\w-]*", "[hidden]", text)


def find_endpoint(name: str, workspace: Workspace) -> Endpoint | None:
    """None unless the name is `provider:model` with a provider that we or the workspace know."""
    provider, _, model = name.partition(":")
    if not model.strip():
        return None
    connected, service = workspace.connected, SERVICES.get(provider)
    own = workspace.settings.providers.get(provider)
    if service and connected and connected.name == name:
        is_configured = own or service.url_in(workspace.env) or service.key_in(workspace.env)
        if connected.replaces_stand_in or not is_configured:
            return connected_endpoint(connected, workspace.env)
    if own:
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
    if not service:
        return None
    url, key = usual_url(service, workspace.env), service.key_in(workspace.env)
    if connected and connected.base_url == url:
        key = key or connected.key
    return Endpoint(
        name,
        url,
        f"{service.prefix}_BASE_URL",
        key,
        f"{service.prefix}_API_KEY",
        needs_key=service.needs_key_at(url),
        service=service,
    )


def connected_endpoint(connected: ConnectedModel, env: Mapping[str, str]) -> Endpoint:
    """Without a key of its own it takes the environment's, but only at the address that this is for."""
    service, url = SERVICES[connected.name.partition(":")[0]], connected.base_url
    return Endpoint(
        connected.name,
        url,
        'The address under "Connect a model"',
        connected.key or (service.key_in(env) if url == usual_url(service, env) else ""),
        'the key under "Connect a model"',
        needs_key=service.needs_key_at(url),
        service=service,
        is_connected=True,
    )


def usual_url(service: Service, env: Mapping[str, str]) -> str:
    """The environment's address for it, or else its own."""
    url = service.url_in(env) or service.url
    # Local servers print their address without the path.
    return f"{url}/v1" if service.price_list is None and url.count("/") == 2 else url


def typed_url(service: Service, address: str) -> str:
    """Empty unless it is an HTTP address with no place for a secret, since it will be shown again."""
    url = address.strip().rstrip("/")
    if not url or public_url(url) != url or not url.isprintable() or " " in url:
        return ""
    return f"{url}/v1" if service.protocol in ("chat", "responses") and url.count("/") == 2 else url


def public_url(url: str) -> str:
    """Without a user name, password or query. Empty if it is no HTTP address."""
    origin = _origin(url)
    return origin and origin + urlsplit(url).path


def _origin(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if usable else ""


def is_model_name(name: str) -> bool:
    return bool(name.strip()) and len(name) <= _LONGEST_NAME and name.isprintable()


def key_hint(env: Mapping[str, str]) -> str | None:
    """The flag that would use a provider's key found in `env`: `--model provider:name`."""
    for provider, service in SERVICES.items():
        if service.suggested and service.key_in(env):
            return f"--model {provider}:{service.suggested}"
    return None


def model_of(agent: Agent, workspace: Workspace, override: str | None) -> str:
    return override or agent.model or workspace.default_model
