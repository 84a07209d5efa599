"""The shape of workspace.yaml and of an agent's file."""

import re
import unicodedata
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from chat_app.workspace.guardrail_kinds import KINDS
from chat_app.workspace.guardrail_kinds import Action as Action
from chat_app.workspace.guardrail_kinds import GuardrailKind as GuardrailKind
from chat_app.workspace.guardrail_kinds import Point as Point

FORMAT = 1

Role = Literal["user", "operator", "builder", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
Sight = Literal["agents", "steps", "details"]
"""How much of a turn a role sees: agent names only; plain steps; arguments and costs."""
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def group_key(group: str) -> str:
    """Groups are the same whatever their letter case or width."""
    return unicodedata.normalize("NFKC", group).strip().casefold()


class Definition(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    shorthand: ClassVar[str | None] = None
    """The field that plain text stands for, as in `collaborators: [billing]`."""
    unwritten: ClassVar[tuple[str, ...]] = ()
    """Fields that loading fills in, and that a file must not give."""
    phrases: ClassVar[tuple[str, ...]] = ()
    sentences: ClassVar[tuple[str, ...]] = ()
    """Lists whose items may hold a comma. Any other list holds names. See `lists.py`."""


class Person(Definition):
    shorthand = "name"
    unwritten = ("id", "guest")

    id: str = ""
    name: str
    email: str | None = None
    role: Role = "user"
    groups: list[str] = []
    guest: bool = False
    """They are here only because the workspace has `guests: true`, whether or not they have an account."""


class Collaborator(Definition):
    model_config = ConfigDict(str_strip_whitespace=True)
    shorthand = "agent"
    phrases = ("keywords",)

    agent: str
    when: str | None = None
    keywords: list[Words] = []
    relay: bool = False
    continues: bool = False


class GuardrailSpec(Definition):
    model_config = ConfigDict(str_strip_whitespace=True)
    shorthand = "kind"
    phrases = ("allowed", "refused")  # Not `terms`: two taken as one would block neither.

    kind: GuardrailKind
    at: list[Point] = []
    action: Action = "block"
    """Left out, `at` and `action` take their kind's defaults."""
    message: str | None = None
    timeout: float = Field(default=30, gt=0)
    terms: list[Words] = []
    only: list[str] = []
    allowed: list[str] = []
    refused: list[str] = []
    rule: str | None = None
    model: str | None = None
    function: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_kind(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(kind := given.get("kind"), str) or kind not in KINDS:
            return given
        rules = KINDS[given["kind"]]
        at = given.get("at") or rules.default_point(given.get("action"))
        action = rules.actions[rules.default_point(None)][0]
        at = [at] if isinstance(at, str) else at
        if action == "retry" and at != ["output"]:
            action = "block"
        return {"action": action, **given, "at": at}


class McpUse(Definition):
    shorthand = "server"

    server: str
    tools: list[str] | None = None
    """The allow-list. None allows all of the server's tools."""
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
    model: str | None = None
    fallback_models: list[str] = []
    tools: list[str] = []
    knowledge: list[str] = []
    collaborators: list[Collaborator] = []
    audience: list[str] = []
    guardrails: list[GuardrailSpec] = []
    limits: AgentLimits = AgentLimits()
    hand_off: bool = False
    memory: bool = False
    skills: list[str] = []
    files: Literal["read", "write"] | None = None
    mcp: list[McpUse] = []
    archived: bool = False

    def admits(self, person: Person) -> bool:
        if self.archived or not self.audience:
            return not self.archived
        return not set(map(group_key, self.audience)).isdisjoint(map(group_key, person.groups))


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


CapScope = Literal["workspace", "person", "all_guests", "each_guest"]
ALL_GUESTS_DAILY_USD = Decimal(5)
EACH_GUEST_DAILY_USD = Decimal(1)
GUEST_MESSAGES_PER_MINUTE = 20


class Cap(Definition):
    daily_usd: Decimal | None = Field(default=None, ge=0)
    monthly_usd: Decimal | None = Field(default=None, ge=0)


class Caps(Definition):
    person: Cap = Cap()
    workspace: Cap = Cap()
    all_guests: Cap | None = None
    each_guest: Cap | None = None
    messages_per_minute: int | None = Field(default=None, gt=0)

    def in_force(self, *, guest: bool) -> dict[CapScope, Cap]:
        """Guests get a default wherever the author has set nothing that bounds them."""
        caps: dict[CapScope, Cap] = {"workspace": self.workspace, "person": self.person}
        if guest:
            caps["all_guests"] = self.all_guests or _unless(self.workspace, ALL_GUESTS_DAILY_USD)
            caps["each_guest"] = self.each_guest or _unless(self.person, EACH_GUEST_DAILY_USD)
        return caps

    def rate_limit(self, *, guest: bool) -> int | None:
        return self.messages_per_minute or (GUEST_MESSAGES_PER_MINUTE if guest else None)


def _unless(wider: Cap, daily_usd: Decimal) -> Cap:
    return Cap(daily_usd=daily_usd) if wider == Cap() else Cap()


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
    """Where it stands in the chat's list of workspaces; the lowest opens first."""
    entry: str
    language: str = "en"
    timezone: str | None = None
    model: str = "offline"
    embeddings: str | None = None
    starters: list[str] = []
    people: dict[str, Person] = {}
    providers: dict[str, Provider] = {}
    prices: dict[str, Price] = {}
    limits: TurnLimits = TurnLimits()
    mcp: dict[str, McpServer] = {}
    guests: bool = False
    sees: dict[Role, Sight] = {}
    reviewer: Role | None = None
    approval_hours: float = Field(default=24, gt=0)
    claim_minutes: float = Field(default=15, gt=0)
    """How long an operator may be away, or leave a customer unanswered, before their claim lapses."""
    caps: Caps = Caps()
    keep_days: int | None = Field(default=None, gt=0)
    currency: Currency = Currency()
    labels: dict[str, str] = {}
    brand: Brand = Brand()
