"""`apis` in workspace.yaml: HTTP services whose OpenAPI descriptions give tools."""

import base64
import os
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from chat_app.workspace.base import Definition, Words


def _names_part_of_a_person(source: str) -> str:
    if not re.fullmatch(r"user\.(id|external_id|email|attributes\..+)", source):
        raise ValueError(
            "it is nothing that is known of who is asking.\n"
            "Write user.id, user.external_id, user.email or user.attributes.NAME."
        )
    return source


BindSource = Annotated[str, AfterValidator(_names_part_of_a_person)]


class BasicAuth(Definition):
    username: str
    password: str = ""

    @property
    def encoded(self) -> str:
        return base64.b64encode(f"{self.username}:{self.password}".encode(errors="replace")).decode()


class ClientCredentials(Definition):
    token_url: str
    client_id: Words
    client_secret: Words
    scopes: list[str] = []
    audience: str | None = None


class Auth(Definition):
    shorthand = "bearer"

    bearer: Words | None = None
    basic: BasicAuth | None = None
    oauth: ClientCredentials | None = None


class OperationOptions(Definition):
    """@tool's options, then those that only an operation has."""

    sentences = ("examples",)
    phrases = ("aliases",)

    name: str | None = None
    title: str | None = None
    description: str | None = None
    says: str | None = None
    preview: str | None = None
    """A template like `says`, of the arguments."""
    aliases: dict[str, dict[str, list[str]]] = {}
    examples: list[str] = []
    after: str | None = None
    writes: bool | None = None
    """By default, every method but GET and HEAD does."""
    needs_approval: Literal["user", "operator", "builder", "admin"] | bool | None = None
    timeout: float | None = Field(default=None, gt=0)

    arguments: list[str] | None = None
    """The optional arguments to offer. None offers them all."""
    fields: list[str] = []
    """The fields of the reply to keep, such as `items.name`. Empty keeps them all."""
    bind: dict[str, BindSource] = {}
    unbound: list[str] = []
    """Parameters that look like a customer's id, and that a model is meant to choose."""


class Api(Definition):
    spec: str
    base_url: str
    headers: dict[str, str] = {}
    query: dict[str, str] = {}
    auth: Auth = Auth()
    bind: dict[str, BindSource] = {}
    timeout: float = Field(default=30, gt=0)
    operations: dict[str, OperationOptions | None] = {}

    def spec_path(self, folder: Path) -> Path:
        return Path(os.path.normpath(folder / self.spec.replace("\\", "/")))
