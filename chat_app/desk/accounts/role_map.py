"""FRONTDESK_OIDC_ROLES: whom of a provider's people a workspace admits, and in which role."""

import re
from collections.abc import Mapping

from chat_app.desk.accounts import names
from chat_app.store.accounts import Account
from chat_app.workspace.definitions import ROLES, Role, group_key

WORLD = "anyone-in-the-world"


def read_rules(written: Mapping[str, Role]) -> dict[str, Role]:
    """Each key as `kind:name`, so that no claimed group can pass for a domain, a tenant or the world."""
    rules: dict[str, Role] = {}
    for key, role in written.items():
        if rules.setdefault(_rule(key), role) != role:
            raise ValueError(f'"{key}" is there twice with different roles, as case does not count. Keep one')
    return rules


def role_of(rules: Mapping[str, Role], account: Account, issuer_host: str | None) -> Role | None:
    """The highest that any rule gives. An account has an email only if the provider verified it."""
    # Anyone can open a personal Google account on a work address, and keep it after leaving.
    email = None if issuer_host == "accounts.google.com" else account.email
    domains = (account.claimed_domain, email and email.partition("@")[2])
    claims = [
        WORLD,
        # Only ASCII letters lose their case: folding would make straße.de into strasse.de.
        *(f"domain:{domain.encode().lower().decode()}" for domain in domains if domain),
        f"tenant:{(account.claimed_tenant or '').lower()}",
        *(f"group:{group_key(names.tidy(group))}" for group in account.claimed_groups or ()),
    ]
    return max((rules[claim] for claim in claims if claim in rules), key=ROLES.index, default=None)


def _rule(key: str) -> str:
    text = names.tidy(key)
    kind, colon, name = (part.strip() for part in text.lower().partition(":"))
    if text.lower() == WORLD:
        return WORLD
    if not (colon and kind in ("domain", "tenant", "group")):
        kind, name = "", text.lower()
    if name == "*":
        raise ValueError(
            f'"{key}" would admit every account that the provider knows, which at a public one such as '
            'Google is anyone. In its place, name whom to admit: "domain:example.com", "tenant:ID" or a '
            f'group. If you do mean anyone, write "{WORLD}"'
        )
    if kind == "domain" and not re.fullmatch(r"[\w-]+(\.[\w-]+)*", name):
        raise ValueError(f'"{key}" must name one whole domain, as in "domain:example.com"')
    if not name or (kind == "tenant" and re.search(r"[\s,;*]", name)):
        raise ValueError(f'"{key}" must name one {kind or "group"}')
    if not kind and name.startswith(("@", "*")):
        raise ValueError(f'for a domain, write "domain:example.com"; for a group so named, "group:{key}"')
    if not kind and len(names.split_groups(name)) > 1:
        raise ValueError(
            f'"{key}" reads as several groups. Give each its own key or, if it is one, write "group:{key}"'
        )
    return f"{kind}:{name}" if kind in ("domain", "tenant") else f"group:{group_key(name)}"
