"""Finds a remote A2A agent's card, and keeps the interfaces on it that may be called."""

import time

import httpx
from a2a.client.card_resolver import parse_agent_card
from a2a.types import AgentCard, AgentInterface
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from google.protobuf.json_format import ParseError

from chat_app.abilities.remote.call import RemoteCall, RemoteFailure
from chat_app.abilities.remote.http import status_failure

BINDINGS = ["JSONRPC", "HTTP+JSON"]
CARD_SECONDS = 300
"""How long a card is kept."""
_PATH_BEFORE_0_3 = "/.well-known/agent.json"
_THIS_MACHINE = ("0.0.0.0", "::", "localhost", "127.0.0.1", "::1")

_kept: dict[str, tuple[float, AgentCard]] = {}
"""By address: when it expires, and the card."""


async def card_for(call: RemoteCall, http: httpx.AsyncClient) -> AgentCard:
    if (kept := _kept.get(call.address)) and kept[0] > time.monotonic():
        return kept[1]
    address = httpx.URL(call.address)
    card = await _fetch(call, http, address)
    interfaces = _usable_interfaces(call, card, address)
    card = AgentCard(capabilities=card.capabilities, supported_interfaces=interfaces)
    _kept[call.address] = time.monotonic() + CARD_SECONDS, card
    return card


def forget_card(call: RemoteCall) -> None:
    _kept.pop(call.address, None)


async def _fetch(call: RemoteCall, http: httpx.AsyncClient, address: httpx.URL) -> AgentCard:
    """Not by the SDK's resolver, which cannot keep an address's query or try the older path."""
    base = address.path.rstrip("/")
    paths = [base] if base.endswith(".json") else [base + AGENT_CARD_WELL_KNOWN_PATH, base + _PATH_BEFORE_0_3]
    for path in paths:
        if (response := await http.get(address.copy_with(path=path))).status_code != 404:
            break
    no_card = call.say("remote.no_card", path=paths[0])
    if not response.is_success:
        needs_key = response.status_code in (401, 403)
        raise status_failure(response.status_code, call.say("remote.check_key") if needs_key else no_card)
    try:
        return parse_agent_card(response.json())
    except (ValueError, RecursionError, ParseError):
        raise RemoteFailure("bad_reply", no_card) from None


def _usable_interfaces(call: RemoteCall, card: AgentCard, address: httpx.URL) -> list[AgentInterface]:
    """Those on the host that the agent's file names. The key and the question go nowhere else."""
    usable, elsewhere = [], ""
    for interface in card.supported_interfaces:
        if interface.protocol_binding not in BINDINGS:
            continue
        url = address.join(interface.url)
        if url.host in _THIS_MACHINE and url.port == address.port:  # It names itself by where it listens.
            url = url.copy_with(host=address.host)
        if (url.scheme, url.netloc) != (address.scheme, address.netloc):
            elsewhere = elsewhere or f"{url.scheme}://{url.netloc.decode()}"
            continue
        interface.url = str(url)
        if interface.protocol_version.startswith("0.2"):  # Its messages and tasks are those of 0.3.
            interface.protocol_version = "0.3"
        usable.append(interface)
    if not usable:
        key = "remote.card_elsewhere" if elsewhere else "remote.no_interface"
        raise RemoteFailure("not_set_up", call.say(key, host=elsewhere))
    return usable
