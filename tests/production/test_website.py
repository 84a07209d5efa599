"""The website's manual, through real nginx and two replicas. The widget sends no cookie, so none sticks."""

from contextlib import ExitStack

from tests.production.cluster import Cluster, open_folder
from tests.production.nginx import Nginx
from tests.production.programs import start_together
from tests.support.accounts import add_accounts, sign_in
from tests.support.server import Server
from tests.support.storefront import Storefront


def test_a_customers_visit_needs_no_sticky_session(new_page):
    with ExitStack() as stack:
        folder = stack.enter_context(open_folder())
        nginx, shop = Nginx(folder), Storefront(folder)
        env = {
            "FRONTDESK_DATABASE_URL": stack.enter_context(Cluster(folder)).url,
            "FRONTDESK_PUBLIC_URL": nginx.url,
        }
        add_accounts(folder / "command", env, noor={"shop": "operator"})
        replicas = [Server(folder / name, shop.workspace, env=env) for name in "ab"]
        start_together(stack, replicas)
        stack.enter_context(nginx.before(replicas))
        stack.enter_context(shop.serving(nginx.url))
        inbox = new_page()
        sign_in(inbox, nginx, "noor")
        inbox.goto(f"{nginx.url}/inbox?workspace=shop")

        shop.visit(new_page(user_agent="customer"), inbox)

        for replica in replicas:
            paths = [request["path"] for request in nginx.served("customer", replica)]
            assert any(path.startswith(("/widget/shop/", "/v1/")) for path in paths)
