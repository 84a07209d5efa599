import asyncio

import pytest

from chat_app.desk.errors import Refused
from chat_app.desk.studio.releases import Stopped, candidate_digest
from chat_app.store import audit
from tests.support.studio import BILLING, edit, publish
from tests.support.workspaces import converse, steps_of


async def fails(candidate):
    return ["It broke."]


async def consulted(desk, folder):
    turn = await (await converse(desk, folder)).ask("Is invoice 88 paid?")
    return [(step.title, step.version) for step in steps_of(turn, "agent")]


async def test_a_collaborator_answers_with_its_draft_until_it_has_a_version(desk, folder, bea):
    await edit(desk, "billing", name="One")
    assert await consulted(desk, folder) == [("One", None)]
    assert await publish(desk, "billing") == {"billing": 1}
    await edit(desk, "billing", name="Two")
    assert await consulted(desk, folder) == [("One", 1)]
    assert await publish(desk, "billing") == {"billing": 2}
    assert await consulted(desk, folder) == [("Two", 2)]
    assert await desk.releases.roll_back(bea, "shop", "billing") == 1
    assert await consulted(desk, folder) == [("One", 1)]
    assert desk.definitions.of("shop").drafts.agents["billing"].name == "Two"


async def test_a_waiting_turn_resumes_on_the_version_that_it_began_with(desk, folder):
    await publish(desk)
    waiting = await (await converse(desk, folder)).ask("Refund invoice 88.")
    await edit(desk, "billing", tools=[])
    await publish(desk)
    turn = await desk.decide(desk.person("shop", "omar"), waiting.approvals[0].id, approve=True)
    (refund,) = steps_of(turn, "tool", "refund_invoice")
    assert (refund.status, refund.version) == ("completed", 1)


async def test_the_gate_is_given_production_with_only_the_chosen_drafts_in_it(desk, folder):
    async def gate(candidate):
        return [candidate.agents["front"].name, candidate.agents["billing"].name]

    await publish(desk)
    await edit(desk, "front", name="New front")
    await edit(desk, "billing", name="New billing")
    with pytest.raises(Stopped) as stopped:
        await publish(desk, "billing", gate=gate)
    assert stopped.value.failures == ["Front", "New billing"]
    assert desk.workspaces["shop"].agents["billing"].version == 1


async def test_only_an_administrator_with_a_reason_publishes_over_a_failure(desk, folder):
    for person, reason in (("bea", "Urgent."), ("adam", " "), ("omar", None)):
        with pytest.raises(Refused):
            await publish(desk, "billing", gate=fails, person=person, override=reason)
    assert await publish(desk, "billing", gate=fails, person="adam", override="Urgent.") == {"billing": 1}
    (entry,) = await desk.db.read(audit.recent, "shop")
    assert (entry.actor, entry.action, entry.details["override"]) == ("adam", "publish", "Urgent.")


async def test_what_is_published_is_what_was_reviewed_and_tested(desk, folder):
    async def gate(candidate):
        await edit(desk, "billing", name="Untested")
        return []

    reviewed = candidate_digest(desk.definitions.of("shop"), ["billing"])
    for options in ({"gate": gate}, {"reviewed": reviewed}):
        with pytest.raises(Refused, match="changed in the meantime"):
            await publish(desk, "billing", **options)
    assert desk.definitions.of("shop").released == {}


async def test_two_clicks_make_one_version(desk, folder, bea):
    await asyncio.gather(publish(desk, "billing"), publish(desk, "billing"))
    assert [version.number for version in await desk.releases.history(bea, "shop", "billing")] == [1]


async def test_a_rollback_skips_a_version_that_was_itself_rolled_back(desk, folder, bea):
    await publish(desk, "billing")
    with pytest.raises(Refused, match="no earlier"):
        await desk.releases.roll_back(bea, "shop", "billing")
    for name in ("Bad", "Also bad"):
        await edit(desk, "billing", name=name)
        await publish(desk, "billing")
        assert await desk.releases.roll_back(bea, "shop", "billing") == 1
    assert await desk.releases.roll_back(bea, "shop", "billing", 2) == 2


async def test_a_version_whose_tool_is_gone_goes_on_without_it_and_cannot_come_back(desk, folder, bea):
    await publish(desk, "billing")
    tools = folder / "tools.py"
    tools.write_text(tools.read_text().replace("refund_invoice", "credit_invoice"))
    (folder / "billing.yaml").write_text(BILLING.replace("refund_invoice", "credit_invoice"))
    state = await desk.definitions.refresh("shop")
    assert state.production.agents["billing"].tools == ["find_invoice"]
    assert any("billing (version 1)" in str(note) and "refund_invoice" in str(note) for note in state.notes())
    await publish(desk, "billing")
    with pytest.raises(Stopped, match="refund_invoice"):
        await desk.releases.roll_back(bea, "shop", "billing")
    assert desk.workspaces["shop"].agents["billing"].version == 2


async def test_a_published_specialist_outlives_its_file_while_production_consults_it(desk, folder):
    await publish(desk)
    (folder / "billing.yaml").unlink()
    (folder / "front.yaml").write_text("name: Front\ndescription: Alone.")
    await desk.definitions.refresh("shop")
    assert await consulted(desk, folder) == [("Billing", 1)]
    await publish(desk)
    assert "billing" not in desk.workspaces["shop"].agents
