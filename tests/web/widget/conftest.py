"""A bike shop's site with the widget on it, and a model whose lines a test writes."""

from uuid import uuid4

import httpx
import pytest

from tests.support.host_site import HostSite, Widget
from tests.support.model_server import MODEL, ModelServer
from tests.support.server import Server
from tests.support.visitors import SECRET_FILE, sign, website
from tests.support.workspaces import write_workspace

TOOLS = '''
from typing import Annotated, Literal
from pydantic import Field

@tool(says="PLAIN-SENTENCE")
def stock(ctx: Context, code: str) -> dict:
    """Look a bike up."""
    ctx.show(table=[{"bike": "<i>Tandem</i>", "left": 2, "size": "large"}], choices=["Hire it"])
    return {"ledger": "TOOL-RESULT"}

@tool(title="Hire bikes", needs_approval=True, local=True)
def hire(size: Literal["small", "large"], bikes: Annotated[int, Field(ge=1, le=8)], note: str = "") -> str:
    """Hire bikes."""
    return f"Hired {bikes}."

@tool(needs_approval="operator", local=True)
def refund() -> str:
    """Refund."""
    return "done"
'''
AGENTS = {
    "front": {
        "collaborators": ["workshop"],
        "tools": ["hire", "refund"],
        "knowledge": ["rules"],
        "files": "write",
        "hand_off": True,
    },
    "workshop": {"tools": ["stock"]},
}
FILES = SECRET_FILE | {"knowledge/rules/helmets.md": "# Helmets\n\nHelmets are lent free of charge."}
PEOPLE = {"ana": {"name": "Ana"}, "noor": {"name": "Noor", "role": "operator"}}


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def served(tmp_path_factory, model):
    """`bikes` admits guests. `club` does not, answers one message a minute, and has the stand-in.

    `spent` has no money left, not even for the check that a message must pass to be stored.
    """
    home = tmp_path_factory.mktemp("widget")
    with HostSite() as site:
        shared = {"website": website(site.url), "people": PEOPLE}
        bikes = write_workspace(
            home / "bikes",
            AGENTS,
            TOOLS,
            FILES,
            model=MODEL,
            prices={MODEL: {"input": 3, "output": 15}},
            guests=True,
            caps={"messages_per_minute": 10_000},
            brand={"name": "Bike <Shop>", "colour": "#ffee00", "welcome": "Ask us about bikes."},
            starters=["Do you lend helmets?"],
            **shared,
        )
        club = write_workspace(
            home / "club", {"front": {}}, files=SECRET_FILE, caps={"messages_per_minute": 1}, **shared
        )
        spent = write_workspace(
            home / "spent",
            {"front": {"guardrails": [{"kind": "model_check", "at": "input", "rule": "It is polite."}]}},
            files=SECRET_FILE,
            model=MODEL,
            prices={MODEL: {"input": 3, "output": 15}},
            caps={"workspace": {"daily_usd": 0}},
            **shared,
        )
        with Server(home, bikes, club, spent, env=model.env) as server:
            yield site, server


@pytest.fixture
def server(served):
    return served[1]


@pytest.fixture
def customer():
    """The id of someone new."""
    return uuid4().hex


@pytest.fixture
def site(served, model, customer):
    site, server = served
    site.reset()
    site.embed(server.url, "bikes")
    site.token = sign("bikes", customer, name="Mina <Okafor>")
    model.script("Hello.")
    model.requests.clear()
    return site


@pytest.fixture
def widget(new_page, site):
    return Widget(new_page(), site.url).open()


@pytest.fixture
def http(server):
    """With no token it is the operator, as local mode allows."""
    with httpx.Client(base_url=server.url, params={"as": "noor"}, trust_env=False, timeout=60) as client:
        yield client
