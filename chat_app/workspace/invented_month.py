"""The shape of `invented/month.yaml`, from which a workspace's invented month is made."""

from typing import Literal, Self

from pydantic import Field, model_validator

from chat_app.workspace.base import Definition, Words
from chat_app.workspace.mistakes import Mistake, WorkspaceError, suggest
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.document import read_yaml
from chat_app.workspace.yaml.validation import validate

MONTH_FILE = "invented/month.yaml"
WHOLE_WEEKS = 4


class Move(Definition):
    shorthand = "user"

    user: Words | None = None
    decide: Literal["approve", "reject"] | None = None
    operator: Words | None = None

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give one of user, decide and operator")
        return self


class Script(Definition):
    """Conversations that differ only in their first message."""

    sentences = ("opens", "then", "down")

    opens: list[Words] = Field(min_length=1)
    then: list[Move] = []
    times: int = Field(default=1, ge=1, le=500)
    up: int = Field(default=0, ge=0)
    """How many get a thumbs-up."""
    down: list[str] = []
    """A comment for each that gets a thumbs-down."""
    broken: list[str] = []
    """Tools that fail."""


class Published(Definition):
    week: int = Field(ge=2, le=WHOLE_WEEKS + 1)
    document: Words
    """`base/name`. Conversations before that week's Monday are played without it."""


class Month(Definition):
    format: Literal[1] = 1
    customers: list[Words] = Field(min_length=1)
    operator: Words
    published: list[Published] = []
    conversations: list[Script] = Field(min_length=1)


def has_month(workspace: Workspace) -> bool:
    return (workspace.folder / MONTH_FILE).is_file()


def read_month(workspace: Workspace) -> Month:
    """Raises WorkspaceError, with every mistake."""
    if not has_month(workspace):
        problem, fix = "there is no such file.", "Copy the hotel demo's, and write your own messages in it."
        raise WorkspaceError([Mistake(MONTH_FILE, None, problem, fix)])
    file = read_yaml(workspace.folder / MONTH_FILE, MONTH_FILE)
    month, mistakes = validate(file, Month)
    if month is None or mistakes:
        raise WorkspaceError(mistakes)
    knowledge = workspace.folder / "knowledge"
    for place, each in enumerate(month.published):
        base, _, name = each.document.partition("/")
        if base not in workspace.folders_in("knowledge") or not (knowledge / base / name).is_file():
            problem, fix = f'there is no "knowledge/{each.document}".', "Name a document as BASE/FILE."
            mistakes.append(file.mistake(("published", place, "document"), problem, fix))
    for place, script in enumerate(month.conversations):
        for tool in (name for name in script.broken if name not in workspace.tools_by_name):
            fix = suggest(tool, sorted(workspace.tools_by_name), "The tools are")
            mistakes.append(
                file.mistake(("conversations", place, "broken"), f'no tool is named "{tool}".', fix)
            )
    if mistakes:
        raise WorkspaceError(mistakes)
    return month
