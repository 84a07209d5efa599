"""`website` in workspace.yaml: where the chat may be embedded, and who signs its visitors in."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import AfterValidator, HttpUrl, ValidationError

from chat_app.workspace.base import Definition
from chat_app.workspace.mistakes import KeyPath, Mistake
from chat_app.workspace.yaml.document import YamlFile

MIN_SECRET_BYTES = 32
"""RFC 7518's minimum for HS256. Every visitor holds a token, against which guesses can be tried offline."""
_MAKE_ONE = 'Make one with: python -c "import secrets; print(secrets.token_hex(32))"'
_EXAMPLE = "as in https://shop.example or http://localhost:3000."


def as_origin(written: str) -> str:
    """The address as a browser writes it in `Origin`: no path, no default port, an ASCII host."""
    written = written.strip()
    if len(written.split()) > 1:
        raise ValueError("it is not one address.\nPut a comma between origins.")
    if "*" in re.sub(r"(://[^/]*)/.*", r"\1", written):
        raise ValueError(f"a wildcard would let in pages that are not yours.\nList each site, {_EXAMPLE}")
    if not re.match(r"https?://", written, re.IGNORECASE):
        raise ValueError(f"it does not start with https:// or http://.\nWrite it {_EXAMPLE}")
    try:
        url = HttpUrl(written)
    except ValidationError as error:
        cause = error.errors()[0].get("ctx", {}).get("error", "too long")
        raise ValueError(f"it is not a web address ({cause}).\nWrite it {_EXAMPLE}") from None
    if url.username or url.password:
        raise ValueError(f"an origin holds no username or password.\nWrite it {_EXAMPLE}")
    if (url.host or "").startswith("["):
        raise ValueError("browsers cannot allow a frame by IPv6 address.\nUse the site's name, or localhost.")
    # Anything else could end a directive of the content security policy.
    if not re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)*\.?", url.host or ""):
        raise ValueError(f"a host name holds only letters, digits, hyphens and dots.\nWrite it {_EXAMPLE}")
    port = "" if url.port == {"http": 80, "https": 443}[url.scheme] else f":{url.port}"
    return f"{url.scheme}://{url.host}{port}"


class Website(Definition):
    origins: list[Annotated[str, AfterValidator(as_origin)]] = []
    secret_env: list[str] = []
    """A token signed with any of them is accepted, so that a secret can be rotated."""

    def secrets(self, env: Mapping[str, str]) -> list[str]:
        return [env[name] for name in self.secret_env if len(env.get(name, "").encode()) >= MIN_SECRET_BYTES]


def check_website(file: YamlFile, website: Website, env: Mapping[str, str]) -> Iterator[Mistake]:
    for index, name in enumerate(website.secret_env):
        path: KeyPath = ("website", "secret_env", index)
        if name not in env and not re.fullmatch(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+|[A-Za-z_]\w{0,19}", name):
            problem = '"secret_env" must be the name of a variable, not the secret itself.'
            fix = "Put the secret in .env, as in SITE_SECRET=…, and write SITE_SECRET here."
            yield Mistake(file.name, file.find(path).line, problem, fix, path=path)  # No excerpt of a secret.
        elif not env.get(name):
            fix = f"Set it in the environment, or add {name}=… to the .env beside this file. {_MAKE_ONE}"
            problem = f"{name}, the secret that signs visitors' tokens, is not set."
            yield file.mistake(path, problem, fix, "unset_variable")
        elif (length := len(env[name].encode())) < MIN_SECRET_BYTES:
            problem = f"the secret in {name} is too short: {length} bytes, and it needs {MIN_SECRET_BYTES}."
            yield file.mistake(path, problem, f"Whoever guesses it can be any customer. {_MAKE_ONE}")
        elif env[name].lstrip().startswith(("-----BEGIN", "ssh-")):
            problem = f"{name} holds one half of a key pair, but tokens are signed with a shared secret."
            yield file.mistake(path, problem, _MAKE_ONE)
