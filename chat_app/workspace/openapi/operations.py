"""An operation of a description, reduced to what a call needs."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Location = Literal["path", "query", "header", "cookie", "field", "body"]
"""`field` is one field of the body. `body` is all of it, where it has no fields of its own."""


class Unsupported(Exception):
    """Its text continues "The operation cannot be used: …"."""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Parameter(_Part):
    name: str
    location: Location
    json_schema: dict[str, Any]
    required: bool = False
    style: str = "form"
    """One of OpenAPI's styles, or `json`."""
    explode: bool = True
    is_credential: bool = False
    """A security scheme names it."""


class Summary(_Part):
    name: str
    """The operationId as providers accept it. Without one, it is made from the method and the path."""
    operation_id: str = ""
    method: str
    path: str
    title: str = ""
    tags: list[str] = []
    deprecated: bool = False
    problem: str = ""
    """Why it cannot be used, if it cannot."""

    @property
    def writes(self) -> bool:
        return self.method not in ("GET", "HEAD")


class Operation(Summary):
    description: str = ""
    parameters: list[Parameter] = []
    media_type: str = ""
    """Of the request's body. Empty if there is none."""
    body_required: bool = False
    reply_fields: list[str] = []
    """The top-level fields of a successful reply, or of its items. Empty if they are not described."""
