"""Definitions, changes and mistakes in a builder's language, with no YAML."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from chat_app.desk.workspaces.state import WorkspaceState
from chat_app.models.money import Basis
from chat_app.text.catalogue import messages
from chat_app.views.reader import Reader
from chat_app.web.pages.studio.form import guardrail_controls
from chat_app.workspace.changes import Change, as_in_file, changes
from chat_app.workspace.definitions import (
    ROLE_AUDIENCES,
    Agent,
    Control,
    GuardrailSpec,
    group_key,
    spec_class,
)
from chat_app.workspace.guardrail_kinds import KINDS
from chat_app.workspace.mistakes import Mistake
from chat_app.workspace.yaml.lists import quote_item


@cache
def _keys_with_choices() -> set[str]:
    settings = (key for kind in KINDS for key, control in guardrail_controls(kind).items() if control.choices)
    return {"kind", "at", "action", "files", "reasoning_effort", *settings}


@dataclass(frozen=True)
class Labels:
    reader: Reader
    state: WorkspaceState

    def agent(self, agent_id: str) -> str:
        known = self.state.written.get(agent_id) or self.state.published.get(agent_id)
        return known.name if known else self.state.deleted.get(agent_id, agent_id)

    def tool(self, name: str) -> str:
        if f"tool_name_{name}" in messages("step"):
            return self.reader.t(f"step.tool_name_{name}")
        workspace = self.state.drafts
        tool = workspace.tools.get(name) or workspace.tools_by_name.get(name)
        return (tool and tool.title) or name

    def audience(self, item: str) -> str:
        """A group's name, or a role's."""
        role = ROLE_AUDIENCES.get(group_key(item))
        return self.reader.t(f"chat.role_{role}") if role else item

    def key(self, key: str) -> str:
        return self.reader.t(f"studio.key_{key}")

    def choice(self, key: str, value: str) -> str:
        """One of a key's fixed values, such as a guardrail's action."""
        if key == "kind":
            return self.reader.t(f"step.guardrail_name_{value}")
        return self.reader.t(f"studio.{key}_{value}") if f"{key}_{value}" in messages("studio") else value

    def guardrail_kinds(self) -> dict[str, str]:
        """Each kind's name, in the order of the catalogue."""
        listed = list(messages("step"))
        kinds = sorted(KINDS, key=lambda kind: listed.index(f"guardrail_name_{kind}"))
        return {kind: self.choice("kind", kind) for kind in kinds}

    def guardrail_form(self, kind: str) -> tuple[type[GuardrailSpec], dict[str, Control]]:
        return spec_class(kind), guardrail_controls(kind)

    def hint(self, key: str) -> str | None:
        return self.reader.t(f"studio.hint_{key}") if f"hint_{key}" in messages("studio") else None

    def status(self, agent_id: str) -> str:
        version = self.state.released.get(agent_id)
        status = self.state.status(agent_id) if self.state.is_in_use(agent_id) else "unused"
        return self.reader.t(f"studio.state_{status}", number=version and version.number)

    def basis(self, basis: Basis) -> str:
        """Nothing, for a cost that rests on the provider's own figures."""
        labels = {"simulated": "studio.simulated", "estimated": "studio.estimated"}
        return self.reader.t(labels[basis]) if basis in labels else ""

    def names(self, key: str, items: Iterable[str]) -> str:
        return ", ".join(self.line(key, item) for item in items)

    def typed_items(self, items: Iterable[str]) -> str:
        """A list as it is typed in a field, so that it is read back the same."""
        return "\n".join(map(quote_item, items))

    def tally(self, key: str, counts: Mapping[str, int]) -> str:
        told = (self.line(key, name) + (f" ×{count}" if count > 1 else "") for name, count in counts.items())
        return ", ".join(told) or "—"

    def changes(self, before: Agent | None, after: Agent | None) -> list[Change]:
        return changes(before, after, self.line)

    def line(self, key: str, value: Any) -> str:
        if key == "remote":
            return as_in_file(key, value)
        if isinstance(value, dict):
            named = ("agent", "kind", "server")
            return " · ".join(
                self.line(name, item) if name in named else f"{self.key(name)}: {self.line(name, item)}"
                for name, item in value.items()
            )
        if isinstance(value, list):
            return self.names(key, value)
        if isinstance(value, bool):
            return self.reader.t("workspace.yes" if value else "workspace.no")
        if key in ("agent", "collaborators"):
            return self.agent(value)
        if key == "audience" and group_key(value) in ROLE_AUDIENCES:
            return self.reader.t("studio.audience_role", role=self.audience(value))
        if key in _keys_with_choices():
            return self.choice(key, value)
        return self.tool(value) if key == "tools" else str(value)

    def mistake(self, mistake: Mistake) -> str:
        """A kind with no sentence of its own gets a general one, or in English the words of `check`."""
        if f"mistake_{mistake.code}" in messages("studio"):
            return self.reader.t(f"studio.mistake_{mistake.code}", name=self.agent(mistake.subject))
        if self.reader.language == "en":
            return f"{mistake.problem} {mistake.fix}".strip()
        return self.reader.t("studio.mistake_other")

    def places(self, mistakes: Iterable[Mistake]) -> str:
        places = (
            self.reader.t("studio.file_line", file=each.file, line=each.line) if each.line else each.file
            for each in mistakes
        )
        return "; ".join(dict.fromkeys(places))
