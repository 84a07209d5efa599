import pytest

from tests.support.accounts import ACCOUNTS_ON, add_accounts
from tests.support.host_site import HostSite
from tests.support.server import Server
from tests.support.visitors import SECRET_FILE, website
from tests.support.workspaces import write_workspace

REFUND = """
@tool(needs_approval="operator", says="It is refunded.")
def refund(ctx: Context) -> dict:
    "Refund a payment."
    return {}
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A server with accounts, and the site that its workspace lists. `shop.noor` is an operator."""
    folder = tmp_path_factory.mktemp("website")
    with HostSite() as site:
        settings = {
            "website": website(site.url),
            "guests": True,
            "caps": {"address_messages_per_minute": 1000},
        }
        brand = {"name": "Corner Shop", "colour": "#ffe600"}
        front = {"hand_off": True, "tools": ["refund"]}
        write_workspace(folder / "shop", {"front": front}, REFUND, SECRET_FILE, brand=brand, **settings)
        write_workspace(folder / "bare", {"front": {}})
        people = add_accounts(
            folder / "home", noor={"shop": "operator"}, paula={"shop": "builder", "bare": "builder"}
        )
        with Server(folder / "home", folder / "shop", folder / "bare", env=ACCOUNTS_ON) as server:
            site.embed(server.url, "shop")
            server.site, server.noor = site, people["noor"]
            yield server


@pytest.fixture
def site(shop):
    shop.site.reset()
    return shop.site
