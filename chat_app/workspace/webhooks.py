"""`webhooks` in workspace.yaml: the addresses that are told when staff are needed."""

import base64
import re
from collections.abc import Iterator, Mapping
from ipaddress import ip_address
from typing import Literal, get_args
from urllib.parse import SplitResult, urlsplit

from pydantic import Field

from chat_app.workspace.base import Definition
from chat_app.workspace.mistakes import KeyPath, Mistake
from chat_app.workspace.yaml.document import YamlFile

EventType = Literal["hand_off.created", "hand_off.contact_left", "approval.requested", "rating.down"]
Private = Literal["text", "arguments", "contact", "person"]
"""The parts of an event that are sent only where `include` names them."""

SECRET_PREFIX = "whsec_"
_SECRET_BYTES = range(24, 65)  # From the Standard Webhooks specification.


class Webhook(Definition):
    url: str
    secret_env: list[str] = Field(min_length=1)
    """Each of them signs, so that a secret can be rotated."""
    events: list[EventType] = Field(default=list(get_args(EventType)), min_length=1)
    include: list[Private] = []

    def secrets(self, env: Mapping[str, str]) -> list[str]:
        return [env[name].strip() for name in self.secret_env if name in env]


def check_webhooks(
    file: YamlFile, webhooks: Mapping[str, Webhook], env: Mapping[str, str]
) -> Iterator[Mistake]:
    for name, webhook in webhooks.items():
        yield from _address_mistakes(file, ("webhooks", name, "url"), webhook)
        for index, variable in enumerate(webhook.secret_env):
            yield from _secret_mistakes(file, ("webhooks", name, "secret_env", index), variable, env)


def _address_mistakes(file: YamlFile, path: KeyPath, webhook: Webhook) -> Iterator[Mistake]:
    if not (url := _web_address(webhook.url)):
        fix = "Write it in full, as in https://tickets.example.com/frontdesk."
        yield file.mistake(path, '"url" is not a web address.', fix)
    elif "@" in url.netloc:
        problem = '"url" holds a user name or password, which is not sent.'
        fix = "Take it out, and have the receiver verify the signature."
        yield Mistake(file.name, file.find(path).line, problem, fix, path=path)  # No excerpt of a password.
    elif webhook.include and url.scheme == "http" and not _is_loopback(url.hostname or ""):
        problem = 'what "include" names would cross the network unencrypted.'
        file.warnings.append(file.mistake(path, problem, "Use an https:// address."))


def _web_address(text: str) -> SplitResult | None:
    if not re.fullmatch(r"https?://\S+", text, re.IGNORECASE):
        return None
    try:
        url = urlsplit(text)
        return url if url.hostname and url.hostname.encode("idna") and url.port != 0 else None
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _secret_mistakes(file: YamlFile, path: KeyPath, name: str, env: Mapping[str, str]) -> Iterator[Mistake]:
    make = "Make a secret with `frontdesk webhooks secret`"
    if name.startswith(SECRET_PREFIX) or not re.fullmatch(r"[A-Za-z_]\w*", name):
        problem = '"secret_env" must be the name of a variable, not the secret itself.'
        fix = "Put the secret in .env, as in WEBHOOK_SECRET=whsec_…, and write WEBHOOK_SECRET here."
        yield Mistake(file.name, file.find(path).line, problem, fix, path=path)  # No excerpt of a secret.
    elif not (secret := env.get(name, "").strip()):
        fix = f"{make}, and add {name}=whsec_… to the .env beside this file."
        yield file.mistake(path, f"{name} is not set.", fix, "unset_variable")
    elif not _is_secret(secret):
        problem = f"{name} is not a webhook secret, which is {SECRET_PREFIX} and 24 to 64 bytes in base64."
        yield file.mistake(path, problem, f"{make}, and give the receiver the same one.")


def _is_secret(text: str) -> bool:
    encoded = text.removeprefix(SECRET_PREFIX).rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        return False
    return text.startswith(SECRET_PREFIX) and len(key) in _SECRET_BYTES
