import pytest

from chat_app.scenarios.tours import sessions

REFUND = """
title: A refund
tour: true
turns:
  - user: Is invoice 88 paid?
    note: Billing looks it up.
    expect: {consults: [billing], says: [paid]}
  - user: Please refund invoice 88.
    expect: {asks_approval: refund}
  - decide: approve
    expect: {task_success: true, data: {invoices.88.state: refunded}}
"""


@pytest.fixture
def begin(desk, shop):
    """Begins the scenario `case`, which is a refund unless the test writes its own."""
    shop.scenario(REFUND)

    async def begin_tour(source=None, presenter=None):
        if "shop" not in desk.workspaces:
            await desk.add_workspace(shop.folder)
        return await sessions.begin(desk, presenter or desk.person("shop"), "shop", "case", source)

    return begin_tour
