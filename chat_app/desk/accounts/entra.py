"""Where Microsoft Entra ID departs from OpenID Connect."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urljoin

_SHARED_ISSUER = re.compile(r"/(?:common|organizations)(?=/v2\.0$)")
_TENANT = "{tenantid}"
_MOST_PAGES = 20


def issuer_template(issuer: str) -> str | None:
    """For an address that serves many tenants, the issuer that its discovery document gives."""
    template, count = _SHARED_ISSUER.subn(f"/{_TENANT}", issuer)
    return template if count else None


def issuer_of(template: str, claims: Mapping[str, Any]) -> str:
    return template.replace(_TENANT, str(claims["tid"]))


def owns_email_domain(claims: Mapping[str, Any]) -> bool:
    """Entra sends no `email_verified`, and a tenant can give its people any address."""
    return str(claims.get("xms_edov")).lower() in ("true", "1")


def left_out(claims: Mapping[str, Any], groups_claim: str) -> bool:
    """Above 200 groups, the token holds a pointer in place of the list."""
    pointed_to = claims.get("_claim_names") or (["groups"] if claims.get("hasgroups") else [])
    return groups_claim in pointed_to and groups_claim not in claims


async def fetch_groups(client: Any, token: Mapping[str, Any]) -> list[str]:
    """From Microsoft Graph, which also serves userinfo. The pointer may name a retired API, so is unused."""
    graph = urljoin(client.server_metadata["userinfo_endpoint"], "/v1.0/")
    address, groups = f"{graph}me/transitiveMemberOf?$select=id&$top=999", []
    for _ in range(_MOST_PAGES):
        page = (await client.get(address, token=token)).raise_for_status().json()
        groups += [each["id"] for each in page["value"] if each["@odata.type"] == "#microsoft.graph.group"]
        if not (address := page.get("@odata.nextLink")):
            return groups
        if not address.startswith(graph):
            break
    raise ValueError("the list of groups does not end, or goes on at another address")
