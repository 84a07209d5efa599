"""A real HTTP service becomes a published specialist, by commands and YAML alone."""

from tests.support.command import frontdesk
from tests.support.shop import KEY, running_shop

CANCELLING = """\
title: Cancelling an order asks first
turns:
  - user: |
      Cancel an order
      Order id: A-1001
      Reason: I chose the wrong colour
    expect:
      status: waiting
  - decide: approve
    expect:
      calls: [{tool: cancelOrder, with: {order_id: A-1001}}]
      says: [cancelled]
"""


def succeeds(*arguments):
    done = frontdesk(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_from_a_description_to_an_approved_write_and_a_replayed_test(tmp_path):
    folder = tmp_path / "kitchen"
    with running_shop() as shop:
        told = succeeds(
            *("new", folder, "--api", f"{shop.url}/openapi.json", "--name", "shop"),
            *("-o", "listOrders,getOrder,cancelOrder", "--bind", "customer=user.external_id"),
        )
        assert "SHOP_URL=" in told.stdout and "SHOP_KEY=" in told.stdout
        (folder / ".env").write_text(f"SHOP_URL={shop.url}\nSHOP_KEY={KEY}\n")
        settings = folder / "workspace.yaml"
        settings.write_text(settings.read_text().replace("{name: Guest}", "{name: Noor, external_id: noor}"))
        assert "no mistakes." in succeeds("check", folder).stdout

        succeeds("publish", folder)
        assert shop.requests and not shop.writes

        form = "Cancel an order\nOrder id: A-1002\nReason: Too late"  # As the chat's form sends it.
        asked = frontdesk("ask", folder, form, "--json").lines[0]
        assert asked["status"] == "waiting" and not shop.writes
        assert {step["version"] for step in asked["steps"] if step["kind"] == "agent"} == {1}
        shop.orders["A-1002"].status = "packed"
        succeeds("decide", asked["approvals"][0]["id"], "approve")
        assert shop.orders["A-1002"].status == "cancelled"
        assert [write.query_params["customer"] for write in shop.writes] == ["noor"]

        (folder / "scenarios" / "cancelling.yaml").write_text(CANCELLING)
        assert frontdesk("test", folder, "--record").returncode == 1 and len(shop.writes) == 1
        succeeds("test", folder, "--record", "--live-writes")
        assert len(shop.writes) == 2

    (folder / ".env").unlink()
    assert "2 passed" in succeeds("test", folder, "--replay").stdout
    assert not list(folder.rglob("*.py"))
    assert not any(KEY in path.read_text() for path in folder.rglob("*") if path.is_file())
