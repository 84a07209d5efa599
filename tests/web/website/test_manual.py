from tests.support.server import Server
from tests.support.storefront import Storefront


def test_by_the_manual_a_customer_finds_their_order_and_reads_a_persons_reply(tmp_path, new_page):
    shop = Storefront(tmp_path)
    with Server(tmp_path / "home", shop.workspace) as server, shop.serving(server.url):
        inbox = new_page()
        inbox.goto(f"{server.url}/inbox?as=noor")

        shop.visit(new_page(), inbox)
