"""What the checks of a model found."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, get_args

from chat_app.models.money import Basis, Charge, weakest
from chat_app.text.catalogue import t

Check = Literal["reachable", "key", "model", "streams", "tools", "usage", "price"]
Status = Literal["passed", "warning", "failed", "skipped"]


@dataclass(frozen=True)
class Finding:
    status: Status
    message: str = ""
    """A catalogue key. Unless the check passed, the message names the fix."""
    values: dict[str, str] = field(default_factory=dict)
    detail: str = ""
    """The provider's own words, without secrets."""
    setting: str = ""
    """The variable, or the key of workspace.yaml, that holds what is wrong."""

    def sentence(self, language: str) -> str:
        said = t(self.message, language, **self.values) if self.message else ""
        return f"{said} {t('connect.set_by', language, setting=self.setting)}" if self.setting else said


@dataclass
class Diagnosis:
    model: str
    findings: dict[Check, Finding] = field(
        default_factory=lambda: dict.fromkeys(get_args(Check), Finding("skipped"))
    )
    charges: list[Charge] = field(default_factory=list)

    @property
    def failed(self) -> list[Check]:
        return [check for check, finding in self.findings.items() if finding.status == "failed"]

    @property
    def can_only_chat(self) -> bool:
        """It answers, which is enough for an agent that has no tools."""
        return self.failed == ["tools"]

    @property
    def basis(self) -> Basis:
        return weakest(charge.basis for charge in self.charges)

    @property
    def usd(self) -> Decimal | None:
        """None if a call had no price."""
        amounts = [charge.usd for charge in self.charges if charge.usd is not None]
        return sum(amounts, Decimal(0)) if len(amounts) == len(self.charges) else None

    @property
    def tokens(self) -> int:
        return sum(charge.input_tokens + charge.output_tokens for charge in self.charges)
