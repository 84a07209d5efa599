"""`remote` in an agent's file: a specialist that runs elsewhere."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, get_args

from pydantic import Field

from chat_app.workspace.base import Definition, Words
from chat_app.workspace.variables import expand

RemoteKind = Literal["openai", "a2a", "function"]
"""Each is a key of `remote`, and a module of `abilities/remote/`."""
REMOTE_KINDS: tuple[RemoteKind, ...] = get_args(RemoteKind)

SECRET_HEADER = re.compile(r"auth|key|token|secret|cookie|passw", re.IGNORECASE)
_SECRET_IN_ADDRESS = re.compile(
    r"://[^/?#@{]*:([^/?#@]+)@|[?&][\w-]*(?:key|token|secret|sig|code)=([^&]+)", re.IGNORECASE
)


class Remote(Definition):
    """`${VAR}` is kept as written and read at each use, so that no stored version holds its value."""

    openai: Words | None = None
    a2a: Words | None = None
    function: Words | None = None
    model: Words | None = None
    api_key_env: Words | None = None
    headers: dict[str, str] = {}
    share_user: bool = False
    """Whether it is told who is asking."""
    writes: bool | None = None
    """True keeps it out of dry runs. False lets it be asked again after a failure."""
    timeout: float = Field(default=60, gt=0)

    @property
    def kinds(self) -> list[RemoteKind]:
        """Exactly one, in a workspace without mistakes."""
        return [kind for kind in REMOTE_KINDS if getattr(self, kind)]

    @property
    def kind(self) -> RemoteKind:
        return self.kinds[0]

    @property
    def target(self) -> str:
        """The address, or the function's name."""
        return str(getattr(self, self.kind))

    def secrets(self, env: Mapping[str, str]) -> Iterator[str]:
        """Those in its address and headers."""
        for address in filter(None, (self.openai, self.a2a)):
            yield from secrets_in_address(expand(address, env))
        for name, value in self.headers.items():
            if SECRET_HEADER.search(name):
                yield from expand(value, env).split()[-1:]  # Without a scheme, such as Bearer.


def secrets_in_address(address: str) -> list[str]:
    return [password or key for password, key in _SECRET_IN_ADDRESS.findall(address)]


def question_parameter(function: Callable[..., Any]) -> str | None:
    """Its first parameter besides `ctx` and `history`. None if it cannot be called with those three alone."""
    parameters = inspect.signature(function).parameters.values()
    own = [each for each in parameters if each.name not in ("ctx", "history")]
    by_name = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    if not own or own[0].kind not in by_name or any(each.kind is each.POSITIONAL_ONLY for each in parameters):
        return None
    needs_more = any(each.kind in by_name and each.default is each.empty for each in own[1:])
    return None if needs_more else own[0].name
