"""The shape of workspace.yaml and of an agent's file."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, get_args
from zoneinfo import ZoneInfo

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    SerializeAsAny,
    StringConstraints,
    create_model,
    field_validator,
    model_validator,
)

from chat_app.workspace.apis import Api
from chat_app.workspace.base import Definition, Words
from chat_app.workspace.caps import Cap, Caps, CapScope
from chat_app.workspace.guardrail_kinds import KINDS, kind_class
from chat_app.workspace.remote import Remote
from chat_app.workspace.webhooks import Webhook
from chat_app.workspace.website import Website

FORMAT = 1

Role = Literal["user", "operator", "builder", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
ROLE_AUDIENCES: dict[str, Role] = {f"role:{role}": role for role in ROLES}
"""How an `audience` names everyone who has a role. A guest or a visitor has none."""
Sight = Literal["agents", "steps", "details"]
"""How much of a turn a role sees: agent names only; plain steps; arguments and costs."""

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh"]
"""How hard a reasoning model thinks."""

Point = Literal["input", "output", "tool_input", "tool_output"]
Action = Literal["block", "mask", "retry", "warn", "reply"]
if TYPE_CHECKING:
    GuardrailKind = str
else:
    GuardrailKind = Literal[KINDS]


def group_key(group: str) -> str:
    """Groups are the same whatever their letter case or width."""
    return unicodedata.normalize("NFKC", group).strip().casefold()


class Person(Definition):
    shorthand = "name"
    unwritten = ("id", "guest", "visitor")

    id: str = ""
    name: str
    email: str | None = None
    role: Role = "user"
    groups: list[str] = []
    external_id: str | None = None
    """The website's own id for them: `sub` in a visitor's token."""
    attributes: dict[str, Any] = {}
    """What else the website says of them."""
    visitor: bool = False
    """The workspace's website signed them in, and so vouches for the fields above."""
    guest: bool = False
    """They are here only because the workspace has `guests: true`, whether or not they have an account."""

    @property
    def is_customer(self) -> bool:
        """Whether they are shown what `sees.guest` allows. Any new kind of outside visitor belongs here."""
        return self.guest or self.visitor

    @property
    def audiences(self) -> list[str]:
        """The names in an `audience` that admit them."""
        return self.groups if self.guest or self.visitor else [*self.groups, f"role:{self.role}"]


class Collaborator(Definition):
    model_config = ConfigDict(str_strip_whitespace=True)
    shorthand = "agent"
    phrases = ("keywords",)

    agent: str
    when: str | None = None
    keywords: list[Words] = []
    relay: bool = False
    continues: bool = False


@dataclass(frozen=True)
class Control:
    """Annotates a guardrail's setting with its field in the Studio, where its type does not say enough."""

    widget: Literal["line", "paragraph", "items", "checkbox", "checkboxes", "model", "function"]
    choices: tuple[str, ...] = ()


class GuardrailSpec(Definition):
    """The keys that every guardrail has. Each kind subclasses it, and adds its settings as fields."""

    # Another kind's setting is kept, so that `check` can report it at its line.
    model_config = ConfigDict(str_strip_whitespace=True, extra="allow")
    shorthand = "kind"

    actions: ClassVar[Mapping[Point, tuple[Action, ...]]] = {}
    """What the kind can do at each of its points. The first point and its first action are the defaults."""
    needs: ClassVar[tuple[str, ...]] = ()
    """At least one of these settings must be given."""
    calls_model: ClassVar[bool] = False
    """Such a kind runs after the free ones, and takes the setting `model`."""

    kind: GuardrailKind
    at: list[Point] = []
    action: Action = "block"
    """Left out, `at` and `action` take their kind's defaults."""
    message: str | None = None
    timeout: float = Field(default=30, gt=0)
    model: Annotated[str | None, Control("model")] = None

    @classmethod
    def settings(cls) -> list[str]:
        """The keys that this kind has beyond the common ones."""
        own = [key for key in cls.model_fields if key not in GuardrailSpec.model_fields]
        return [*own, "model"] if cls.calls_model else own

    @classmethod
    def key_order(cls) -> list[str]:
        return sorted(cls.model_fields, key="model".__eq__)

    @staticmethod
    def model_for(written: Mapping[str, str | None]) -> type["GuardrailSpec"]:
        """The class by whose types a block of YAML is read. Only a mistake imports every kind."""
        spec = spec_class((written.get("kind") or "").lower())
        return spec if spec.actions and written.keys() <= spec.model_fields.keys() else _with_all_keys(spec)

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not cls.actions:
            return given
        first = next(iter(cls.actions))
        suited = (point for point, actions in cls.actions.items() if given.get("action") in actions)
        at = given.get("at") or next(suited, first)
        at = [at] if isinstance(at, str) else at
        action = cls.actions[first][0]
        if action == "retry" and at != ["output"]:
            action = "block"
        # Stored definitions may hold the settings of every other kind, empty.
        kept = {key: value for key, value in given.items() if value or key in cls.model_fields}
        return {"action": action, **kept, "at": at}


def at_every_point(*actions: Action, default: Point) -> dict[Point, tuple[Action, ...]]:
    """For `GuardrailSpec.actions`: these actions everywhere, and also `retry` for an answer."""
    points: tuple[Point, ...] = (default, *get_args(Point))
    return {point: (*actions, "retry") if point == "output" else actions for point in points}


def spec_class(kind: object) -> type[GuardrailSpec]:
    """The base class, which has no actions, if there is no such kind."""
    return kind_class(str(kind), GuardrailSpec) if kind in KINDS else GuardrailSpec


@cache
def _with_all_keys(spec: type[GuardrailSpec]) -> type[GuardrailSpec]:
    others: dict[str, Any] = {
        key: (info.annotation, None)
        for kind in KINDS
        for key, info in spec_class(kind).model_fields.items()
        if key not in spec.model_fields
    }
    return create_model(spec.__name__, __base__=spec, **others)


def _as_its_kind(given: Any) -> Any:
    return spec_class(given.get("kind")).model_validate(given) if isinstance(given, dict) else given


class McpUse(Definition):
    shorthand = "server"

    server: str
    tools: list[str] | None = None
    """The allowed tools. None allows all of the server's tools."""
    no_approval: list[str] | bool = False
    """Tools that only read, and so run without approval. True for all of them."""


class AgentLimits(Definition):
    decisions: int = Field(default=10, gt=0)
    output_tokens: int = Field(default=4096, gt=0)
    context_tokens: int | None = Field(default=None, gt=0)


class Agent(Definition):
    model_config = ConfigDict(str_strip_whitespace=True)
    unwritten = ("id", "version")
    phrases = ("knowledge",)
    sentences = ("examples",)

    id: str = ""
    version: int | None = None
    """The published version, or None for the draft. Like `id`, it is never written in a file."""
    name: Words = Field(max_length=100)
    description: Words
    icon: str | None = None
    instructions: str = ""
    """With the text of `instructions_file`, if the file names one."""
    instructions_file: str | None = None
    examples: list[str] = []
    examples_shown: int = Field(default=5, ge=0)
    """How many of the last examples a real model is shown. Each is paid for in every call of its callers."""
    model: str | None = None
    fallback_models: list[str] = []
    reasoning_effort: Effort | None = None
    tools: list[str] = []
    knowledge: list[str] = []
    collaborators: list[Collaborator] = []
    audience: list[str] = []
    guardrails: list[Annotated[SerializeAsAny[GuardrailSpec], BeforeValidator(_as_its_kind)]] = []
    limits: AgentLimits = AgentLimits()
    hand_off: bool = False
    memory: bool = False
    skills: list[str] = []
    files: Literal["read", "write"] | None = None
    mcp: list[McpUse] = []
    remote: Remote | None = None
    archived: bool = False

    def shown_examples(self) -> list[str]:
        return self.examples[-self.examples_shown :] if self.examples_shown else []

    def admits(self, person: Person) -> bool:
        if self.archived or not self.audience:
            return not self.archived
        return not set(map(group_key, self.audience)).isdisjoint(map(group_key, person.audiences))


class Provider(Definition):
    base_url: str
    api_key_env: str | None = None
    headers: dict[str, str] = {}


class Price(Definition):
    """USD per million tokens."""

    input: Decimal = Field(ge=0)
    cached_input: Decimal | None = Field(default=None, ge=0)
    output: Decimal = Field(ge=0)


class TurnLimits(Definition):
    cost_usd: Decimal = Field(default=Decimal("0.50"), gt=0)
    model_calls: int = Field(default=40, gt=0)
    seconds: float = Field(default=180, gt=0)


class McpServer(Definition):
    command: list[str] | None = None
    env: dict[str, str] = {}
    url: str | None = None
    headers: dict[str, str] = {}
    timeout: float = Field(default=30, gt=0)


class Currency(Definition):
    code: Annotated[str, StringConstraints(to_upper=True)] = "USD"
    per_usd: Decimal = Field(default=Decimal(1), gt=0)


class Brand(Definition):
    name: str | None = None
    logo: str | None = None
    colour: str | None = None
    welcome: str | None = None

    @field_validator("colour")
    @classmethod
    def _six_hex_digits(cls, colour: str | None) -> str | None:
        if colour is None:
            return None
        if not (digits := re.fullmatch(r"#?([0-9a-f]{6}|[0-9a-f]{3})", colour.strip().lower())):
            raise ValueError('it is not a colour in hexadecimal.\nWrite it in quotes, as in "#0f766e".')
        return "#" + (digits[1] if len(digits[1]) == 6 else "".join(digit * 2 for digit in digits[1]))


class WorkspaceSettings(Definition):
    sentences = ("starters",)

    format: Literal[1] = 1
    title: str = ""
    description: str = ""
    order: int = 100
    """Its position in the chat's list of workspaces; the lowest opens first."""
    entry: str
    language: str = "en"
    timezone: str | None = None
    model: str = "offline"
    reasoning_effort: Effort | None = None
    """For agents that set none. None leaves it to the model."""
    embeddings: str | None = None
    """The model for search by meaning, or `off`. By default, the installation's."""
    links: dict[str, str] = {}
    """For each knowledge base, the pattern of its documents' public addresses."""
    starters: list[str] = []
    people: dict[str, Person] = {}
    providers: dict[str, Provider] = {}
    prices: dict[str, Price] = {}
    limits: TurnLimits = TurnLimits()
    mcp: dict[str, McpServer] = {}
    apis: dict[str, Api] = {}
    website: Website = Website()
    webhooks: dict[str, Webhook] = {}
    guests: bool = False
    sees: dict[Literal["guest", Role], Sight] = {}
    reviewer: Role | None = None
    approval_hours: float = Field(default=24, gt=0)
    claim_minutes: float = Field(default=15, gt=0)
    """How long an operator may be away, or leave a customer unanswered, before their claim lapses."""
    caps: Caps = Caps()
    keep_days: int | None = Field(default=None, gt=0)
    currency: Currency = Currency()
    labels: dict[str, str] = {}
    brand: Brand = Brand()

    @property
    def zone(self) -> ZoneInfo | None:
        """None for the server's own."""
        return ZoneInfo(self.timezone) if self.timezone else None

    def caps_in_force(self, *, guest: bool, visitor: bool) -> dict[CapScope, Cap]:
        guests = self.caps.for_guests(beside_visitors=bool(self.website.secret_env)) if guest else {}
        return self.caps.for_everyone() | guests | (self.caps.for_visitors() if visitor else {})

    def sight_of(self, person: Person) -> Sight:
        """Members see everything and customers the least, unless the author says otherwise."""
        if person.is_customer:
            return self.sees.get("guest") or self.sees.get("user", "agents")
        return self.sees.get(person.role, "details")
