"""OpenID Connect: the authorization code flow with PKCE. Authlib checks the ID token."""

import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from chat_app.desk.accounts import entra, names
from chat_app.desk.accounts.callers import Callers
from chat_app.desk.accounts.logins import Logins
from chat_app.desk.accounts.settings import SignInSettings
from chat_app.desk.errors import Refused
from chat_app.models.certificates import ssl_context
from chat_app.store.tokens import digest

log = logging.getLogger(__name__)


@dataclass
class SingleSignOn:
    _callers: Callers
    _logins: Logins

    async def begin(self, redirect_uri: str) -> tuple[str, str]:
        """The provider's URL, and a secret to store in the browser so that any replica can finish."""
        client, secret = _client(self._callers.settings), secrets.token_hex(32)
        with _explained():
            started = await client.create_authorization_url(redirect_uri, **_derived(secret))
        return started["url"], secret

    async def finish(self, redirect_uri: str, secret: str, reply: Mapping[str, str], address: str) -> str:
        """Gives the secret of a new login."""
        settings = self._callers.settings
        client, expected = _client(settings), _derived(secret)
        with _explained():
            if "code" not in reply:
                raise ValueError(f"the provider said {reply.get('error')}: {reply.get('error_description')}")
            if not secret or reply.get("state") != expected["state"]:
                raise ValueError("this browser did not start it, took too long, or came back by another name")
            token = await client.fetch_access_token(
                redirect_uri, code=reply["code"], code_verifier=expected["code_verifier"]
            )
            claims = await _claims(client, token, expected["nonce"], settings)
        return await self._logins.with_provider(
            claims["iss"],
            str(claims["sub"]),
            str(claims.get("name") or claims.get("preferred_username") or claims.get("email") or ""),
            _verified_email(claims),
            await _groups(client, token, claims, settings),
            address,
            domain=str(claims.get("hd") or ""),
            tenant=str(_claim(claims, settings.oidc_tenant_claim) or ""),
        )


async def _claims(client: Any, token: dict[str, Any], nonce: str, settings: SignInSettings) -> dict[str, Any]:
    """The ID token's claims, and those of the userinfo endpoint if it lacks any."""
    template = entra.issuer_template(_issuer(settings))
    # A shared address has an issuer for each tenant, which is checked once the tenant is known.
    options = {"iss": {"essential": True, "validate": lambda *_: True}} if template else None
    if not (claims := await client.parse_id_token(token, nonce=nonce, claims_options=options)):
        raise ValueError("there was no ID token: FRONTDESK_OIDC_SCOPES must include openid")
    if template and claims["iss"] != entra.issuer_of(template, claims):
        raise ValueError("the ID token's issuer is not that of its tenant")
    is_brief = any(_claim(claims, name) is None for name in (settings.oidc_groups_claim, "name", "email"))
    if not is_brief or "userinfo_endpoint" not in client.server_metadata:
        return dict(claims)
    more = dict(await client.userinfo(token={**token, "userinfo": claims}))
    if claims.get("email", more.get("email")) != more.get("email"):
        more.pop("email_verified", None)  # It refers to a different address.
    if "email" not in claims:
        claims.pop("xms_edov", None)
    return {**more, **claims}


def _verified_email(claims: Mapping[str, Any]) -> str | None:
    """Tools may look a customer up by `ctx.user.email`, so an address that anyone could type is dropped."""
    if not claims.get("email"):
        return None
    if claims.get("email_verified") in (True, "true") or entra.owns_email_domain(claims):
        return str(claims["email"])
    if "tid" in claims and not {"email_verified", "xms_edov"} & claims.keys():
        log.warning("An email was not used. In Entra, add xms_edov to the ID token's optional claims.")
    return None


async def _groups(
    client: Any, token: dict[str, Any], claims: Mapping[str, Any], settings: SignInSettings
) -> list[str]:
    if entra.left_out(claims, settings.oidc_groups_claim):
        try:
            return await entra.fetch_groups(client, token)
        except Exception as error:
            log.warning("A person's groups could not be fetched from Microsoft Graph: %s", error)
            if any(rule.startswith("group:") for rules in settings.oidc_roles.values() for rule in rules):
                raise Refused("invalid", "accounts.groups_unread") from error
    groups = _claim(claims, settings.oidc_groups_claim) or []
    # A list's items stay whole, or whoever can name a group "x, it" would be in "it".
    return list(map(str, groups)) if isinstance(groups, list) else names.split_groups(str(groups))


def _issuer(settings: SignInSettings) -> str:
    return str(settings.oidc_issuer).rstrip("/")


def _client(settings: SignInSettings) -> Any:
    from authlib.integrations.starlette_client import OAuth

    if settings.oidc_issuer is None:
        raise Refused("not_found", "accounts.no_provider")
    secret = settings.oidc_client_secret.get_secret_value()
    return OAuth().register(
        "provider",
        client_id=settings.oidc_client_id,
        client_secret=secret or None,
        server_metadata_url=f"{_issuer(settings)}/.well-known/openid-configuration",
        issuer=entra.issuer_template(_issuer(settings)),
        client_kwargs={
            "scope": settings.oidc_scopes,
            "code_challenge_method": "S256",
            "timeout": 10,
            "verify": ssl_context(),
        },
    )


def _derived(secret: str) -> dict[str, str]:
    return {name: digest(f"{name} {secret}") for name in ("state", "nonce", "code_verifier")}


def _claim(claims: Mapping[str, Any], name: str) -> Any:
    """By its whole name, which may be a URL, or by a path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    first, _, rest = name.partition(".")
    return _claim(claims[first], rest) if isinstance(claims.get(first), dict) else None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("Single sign-on failed: %s: %s", type(error).__name__, error)
        raise Refused("invalid", "accounts.provider_failed") from error
