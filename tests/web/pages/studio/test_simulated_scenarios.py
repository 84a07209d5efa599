"""The Studio runs fixed lines only."""

from tests.support.studio import edit


async def test_a_simulated_customer_is_not_run_and_publishing_says_so(desk, folder, visit):
    (folder / "scenarios" / "wants.yaml").write_text("customer: A refund.\nexpect: {calls: refund_invoice}")
    ran = await (await visit("/scenarios")).press("Run the scenarios")
    assert "passes" in ran.text and "wants" not in ran.text

    await edit(desk, "front", instructions="Be brief.")
    assert "simulated customer" in (await visit("/publish")).text
