"""A visitor's token: an HS256 JWT by which a website says who its customer is."""

import json
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Any

from chat_app.desk.access import Member
from chat_app.desk.accounts import names
from chat_app.desk.errors import Refused
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import group_key
from chat_app.workspace.workspace import Workspace

MAX_TOKEN_CHARACTERS = 8000
"""Proxies refuse a header of over 8 kB."""
MAX_ID_CHARACTERS = 255
MAX_ATTRIBUTE_DEPTH = 10
CLOCK_SKEW_SECONDS = 300
"""For `nbf`. A past `exp` gets none."""
_EXPIRY_IN_MILLISECONDS = 1e11
# What a missing value becomes in a string. Everyone who is signed out would share its history.
_NO_ID = ("", "undefined", "null", "none", "nil", "nan", "false", "[object object]")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")


def looks_signed(bearer: str) -> bool:
    """Whether it is meant as a JWT: three parts, or a start that is `{"` in base64, even in quotes."""
    return bearer.count(".") == 2 or bool(re.match(r"(b?[\"'])?eyJ", bearer))


def visitor_id(workspace_id: str, external_id: str) -> str:
    """It does not depend on the secret, so a rotation changes nobody's history."""
    return names.VISITOR + sha256(json.dumps([workspace_id, external_id]).encode()).hexdigest()[:32]


class TokenReader:
    """One for each request, since a stream asks before each change that it sends.

    It verifies the token again only once that has expired, or a workspace has changed.
    """

    def __init__(self) -> None:
        self._read_with: tuple[object, ...] = ()
        self._people: dict[str, Member] = {}
        self._expires_at = 0.0

    def read(
        self, token: str, workspaces: Mapping[str, Workspace], other_secrets: Sequence[str] = ()
    ) -> dict[str, Member]:
        """Who they are in each workspace that `aud` names and whose secret signed it. Never empty."""
        read_with = (token, *other_secrets, *workspaces.values())
        if read_with != self._read_with or self._expires_at <= time.time():
            self._people, self._expires_at = _read(token, workspaces, other_secrets)
            self._read_with = read_with
        return self._people


def _read(
    token: str, workspaces: Mapping[str, Workspace], other_secrets: Sequence[str]
) -> tuple[dict[str, Member], float]:
    import jwt

    if len(token) > MAX_TOKEN_CHARACTERS:
        raise _bad("token_too_long", length=len(token), limit=MAX_TOKEN_CHARACTERS)
    try:
        unverified = jwt.decode_complete(token, options={"verify_signature": False})
    except jwt.PyJWTError:
        raise _bad("token_malformed") from None
    if unverified["header"].get("alg") != "HS256":
        raise _bad("token_algorithm")
    audience = unverified["payload"].get("aud")
    named = [w for id, w in workspaces.items() if id == audience or id in _as_list(audience)]
    if not named:
        raise _bad("token_audience")
    signed = [(workspace, _verified(token, workspace, other_secrets)) for workspace in named]
    people = {workspace.id: _person(workspace, claims) for workspace, claims in signed if claims}
    if not people and not any(workspace.settings.website.secret_env for workspace in named):
        raise _bad("no_secret", workspace=named[0].id)
    if not people:
        raise _bad("token_signature")
    return people, float(unverified["payload"]["exp"])


def _verified(token: str, workspace: Workspace, other_secrets: Sequence[str]) -> dict[str, Any] | None:
    """The claims, or None if none of the workspace's secrets signed them."""
    import jwt

    for secret in [*workspace.settings.website.secrets(workspace.env), *other_secrets]:
        try:
            claims: dict[str, Any] = jwt.decode(
                token,
                secret,
                ["HS256"],
                audience=workspace.id,
                leeway=CLOCK_SKEW_SECONDS,
                # Sites send numbers as `sub` and `jti`, and a wrong `iat` harms nobody.
                options={
                    "require": ["sub", "exp"],
                    "verify_sub": False,
                    "verify_jti": False,
                    "verify_iat": False,
                },
            )
        except (jwt.InvalidSignatureError, jwt.InvalidKeyError):
            continue
        except jwt.ExpiredSignatureError:
            raise _bad("token_expired") from None
        except jwt.ImmatureSignatureError:
            raise _bad("token_early") from None
        except jwt.MissingRequiredClaimError as missing:
            raise _bad("token_lacks", claim=missing.claim) from None
        except jwt.InvalidAudienceError:
            raise _bad("token_audience") from None
        except jwt.DecodeError:
            raise _bad("token_times") from None
        if int(claims["exp"]) > _EXPIRY_IN_MILLISECONDS:  # It would never expire.
            raise _bad("token_times")
        if float(claims["exp"]) <= time.time():
            raise _bad("token_expired")
        return claims
    return None


def _person(workspace: Workspace, claims: Mapping[str, Any]) -> Member:
    external_id = _external_id(claims["sub"])
    name, email = _text(claims, "name"), _text(claims, "email")
    return Member(
        workspace=workspace.id,
        id=visitor_id(workspace.id, external_id),
        name=name[: names.LONGEST].strip() or t("visitors.customer", workspace.settings.language),
        email=email if 0 < len(email) <= MAX_ID_CHARACTERS else None,
        groups=_groups(claims.get("groups")),
        external_id=external_id,
        attributes=_attributes(claims.get("attributes")),
        visitor=True,
    )


def _external_id(sub: object) -> str:
    """Exactly as the site wrote it: ids that differ in case or spacing may be different customers."""
    text = str(sub) if type(sub) in (str, int) else ""
    if text.strip().lower() in _NO_ID or len(text) > MAX_ID_CHARACTERS or not text.isprintable():
        raise _bad("token_subject", limit=MAX_ID_CHARACTERS)
    return text


def _text(claims: Mapping[str, Any], claim: str) -> str:
    """One line, without the characters that hide or reorder text. PHP gives `false` for a missing value."""
    value = claims.get(claim) or ""
    if type(value) not in (str, int):
        raise _bad("token_text", claim=claim)
    return names.tidy(_INVISIBLE.sub("", str(value)))


def _groups(claimed: Any) -> list[str]:
    written: Iterable[Any] = names.split_groups(claimed) if isinstance(claimed, str) else _as_list(claimed)
    written = [group for group in written if group is not None]
    if (claimed and not isinstance(claimed, str | list)) or any(type(g) not in (str, int) for g in written):
        raise _bad("token_groups")
    groups = names.distinct_groups(filter(None, (names.tidy(str(group)) for group in written)))
    return [group for group in groups if not group_key(group).startswith("role:")]


def _attributes(claimed: object) -> dict[str, Any]:
    if not claimed:  # PHP writes an empty object as [].
        return {}
    if not isinstance(claimed, dict) or _is_deeper_than(claimed, MAX_ATTRIBUTE_DEPTH):
        raise _bad("token_attributes", limit=MAX_ATTRIBUTE_DEPTH)
    # NaN and half an emoji cannot be sent on as JSON.
    text = json.dumps(claimed, ensure_ascii=False).encode(errors="replace")
    attributes: dict[str, Any] = json.loads(text, parse_constant=lambda _: None)
    return attributes


def _is_deeper_than(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper_than(each, levels - 1) for each in inside)


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _bad(key: str, **values: object) -> Refused:
    return Refused("unknown", f"visitors.{key}", **values)
