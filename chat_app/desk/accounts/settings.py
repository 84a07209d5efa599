"""How people sign in to this installation, from FRONTDESK_* variables."""

from typing import Annotated, Self

from pydantic import Field, HttpUrl, SecretStr, field_validator, model_validator
from pydantic_core import from_json
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from chat_app.desk.accounts.role_map import read_rules
from chat_app.desk.errors import Refused
from chat_app.workspace.definitions import Role


class SignInSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FRONTDESK_", env_ignore_empty=True, title="Config")

    accounts: bool = False
    """Asks people to sign in on loopback too."""
    public_url: HttpUrl | None = None
    login_hours: float = Field(default=14 * 24, gt=0)
    oidc_issuer: HttpUrl | None = None
    oidc_client_id: str = ""
    oidc_client_secret: SecretStr = SecretStr("")
    oidc_scopes: str = "openid profile email"
    oidc_groups_claim: str = "groups"
    oidc_tenant_claim: str = "tid"
    oidc_roles: Annotated[dict[str, dict[str, Role]], NoDecode] = {}
    """By workspace, the role that each domain, tenant or group gives. See `role_map`."""
    oidc_login_hours: float = Field(default=12, gt=0)
    """Short, because roles are read from the provider only at sign-in."""

    @field_validator("public_url")
    @classmethod
    def _has_no_path(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.path not in (None, "/") or url.query or url.username):
            raise ValueError("give only the scheme, the name and any port, as in https://desk.example.com")
        return url

    @field_validator("oidc_issuer")
    @classmethod
    def _is_encrypted(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and url.scheme != "https" and url.host not in ("localhost", "127.0.0.1", "[::1]"):
            raise ValueError("it must start with https://, unless the provider is on this machine")
        return url

    @field_validator("oidc_roles", mode="before")
    @classmethod
    def _is_json(cls, value: object) -> object:
        try:
            return from_json(value) if isinstance(value, str) else value
        except ValueError:
            example = '{"hotel": {"domain:example.com": "user", "it": "admin"}}'
            raise ValueError(f"it must be JSON such as {example}") from None

    @field_validator("oidc_roles")
    @classmethod
    def _names_whom_it_admits(cls, written: dict[str, dict[str, Role]]) -> dict[str, dict[str, Role]]:
        return {workspace: read_rules(rules) for workspace, rules in written.items()}

    @model_validator(mode="after")
    def _provider_is_complete(self) -> Self:
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise Refused("invalid", "accounts.half_a_provider")
        return self
