"""`--record` keeps what outside systems gave, and `--replay` reaches none of them."""

import json
import textwrap
from decimal import Decimal
from pathlib import Path

import pytest

from chat_app.engine.steps import AgentStep, ToolStep, find_steps
from chat_app.views.reader import Reader
from chat_app.views.sentences import notes
from chat_app.workspace.mistakes import WorkspaceError
from tests.support.command import frontdesk
from tests.support.shop import KEY as SHOP_KEY
from tests.support.shop import PEOPLE, running_shop

RECORDING = "scenarios/recordings/case.json"
KEY = "k3y-Zr81mQ0xLp55"
TOOLS = '''
    def reach(name):
        with (Path(__file__).parent / "reached").open("a") as log:
            print(name, file=log)
        return len((Path(__file__).parent / "reached").read_text().split())


    @tool(outside=True)
    def track(ctx: Context, parcel: str) -> dict:
        """Ask the carrier where a parcel is."""
        calls = reach("track")
        if parcel == "lost":
            raise ToolError(f"{ctx.secret('CARRIER_KEY')} may not see it.", code="forbidden")
        ctx.state["parcel"] = parcel
        ctx.show(choices=["Reroute it"])
        return {"calls": calls, "echo": ctx.secret("CARRIER_KEY"), "payer": "4111 1111 1111 1111"}


    @tool
    def last_tracked(ctx: Context) -> str:
        """The parcel that was last asked about."""
        return ctx.state["parcel"]


    @tool(outside=True, needs_approval=True)
    def reroute(ctx: Context, parcel: str) -> dict:
        """Send a parcel elsewhere."""
        reach("reroute")
        if parcel == "stuck":
            raise ConnectionResetError
        ctx.data["rerouted"] = [parcel]
        return {"rerouted": parcel}
    '''
SERVER = Path(__file__).parent.parent / "abilities/mcp/moody_server.py"


@pytest.fixture
def shop(shop):
    shop.write("tools.py", (shop.folder / "tools.py").read_text() + "\n" + textwrap.dedent(TOOLS))
    shop.edit("billing.yaml", "receipt]", "receipt, track, last_tracked, reroute]")
    shop.write(".env", f"CARRIER_KEY={KEY}")
    return shop


def scenario(*calls, turns="[{user: Go}]"):
    lines = [{"calls": [{"tool": tool, "with": arguments}]} for tool, arguments in calls]
    return f"agent: billing\nturns: {turns}\nscript: {json.dumps({'billing': [*lines, {'says': 'Done.'}]})}"


def reached(shop, log="reached"):
    return (shop.folder / log).read_text().split() if (shop.folder / log).exists() else []


def tool_steps(result):
    return list(find_steps(result.turns[-1].steps, ToolStep))


async def record_and_replay(shop, text, **options):
    live = await shop.play(text, source="record", **options)
    assert live.outcome == "passed", live.explanation()
    before = reached(shop)
    (shop.folder / ".env").unlink(missing_ok=True)
    replayed = await shop.play(source="replay")
    assert replayed.outcome == "passed", replayed.explanation()
    assert reached(shop) == before
    return live, replayed


def add_server(shop, mood="fine"):
    command = json.dumps(["python", "-S", str(SERVER), mood])
    shop.edit("workspace.yaml", "prices:", f"mcp: {{depot: {{command: {command}}}}}\nprices:")
    shop.edit("billing.yaml", "tools:", "mcp: [{server: depot, no_approval: true}]\ntools:")


async def test_each_call_gets_its_own_result_and_effects_and_says_that_it_is_recorded(shop):
    twice = [("track", {"parcel": "A1"})] * 2
    live, replayed = await record_and_replay(shop, scenario(*twice, ("last_tracked", {})))
    first, second, ordinary = tool_steps(replayed)
    assert (first.output["calls"], second.output["calls"], ordinary.output) == (1, 2, "A1")
    assert replayed.turns[0].shown == live.turns[0].shown == [{"choices": ["Reroute it"]}] * 2
    assert [step.recorded for step in tool_steps(live) + tool_steps(replayed)] == [0, 0, 0, 1, 1, 0]
    assert next(notes(first, Reader.of(shop.load()[0], "en"))).startswith("Recorded")


async def test_no_secret_is_stored_from_a_result_or_an_error(shop):
    text = scenario(("track", {"parcel": "A1"}), ("track", {"parcel": "lost"}))
    _, replayed = await record_and_replay(shop, text)
    assert KEY not in (shop.folder / RECORDING).read_text()
    found, refused = tool_steps(replayed)
    assert found.output["echo"] == "[secret]"
    assert (refused.error.code, refused.error.message) == ("forbidden", "[secret] may not see it.")


async def test_guardrails_check_a_replayed_result(shop):
    await record_and_replay(shop, scenario(("track", {"parcel": "A1"})))
    shop.edit("billing.yaml", "tools:", "guardrails: [{kind: personal_data, at: tool_output}]\ntools:")
    assert "4111 1111" not in json.dumps((await shop.play(source="replay")).turns[0].to_json())


async def test_a_call_that_was_not_recorded_fails_and_reaches_nothing(shop):
    await record_and_replay(shop, scenario(("track", {"parcel": "A1"})))
    result = await shop.play(scenario(("track", {"parcel": "B2"})), source="replay", live_writes=True)
    assert (result.outcome, reached(shop)) == ("failed", ["track"])
    for part in ('-{"parcel": "A1"}', '+{"parcel": "B2"}', "--record"):
        assert part in result.explanation()


async def test_recording_makes_no_write(shop):
    text = scenario(("reroute", {"parcel": "A1"}), turns="[{user: Go}, {decide: approve}]")
    live, replayed = await record_and_replay(shop, text)
    assert reached(shop) == []
    assert tool_steps(live)[0].error.code == tool_steps(replayed)[0].error.code == "write_refused"


async def test_a_write_recorded_on_request_is_replayed_with_its_data(shop):
    turns = "[{user: Go}, {decide: approve, expect: {task_success: true, data: {rerouted: [A1]}}}]"
    await record_and_replay(shop, scenario(("reroute", {"parcel": "A1"}), turns=turns), live_writes=True)
    assert (await shop.play(source="replay", live_writes=True)).outcome == "passed"
    assert reached(shop) == ["reroute"]


async def test_an_unknown_outcome_stays_unknown(shop):
    text = scenario(*[("reroute", {"parcel": "stuck"})] * 2, turns="[{user: Go}, {decide: approve}]")
    live, replayed = await record_and_replay(shop, text, live_writes=True)
    outcomes = [[(step.write, step.error.code) for step in tool_steps(each)] for each in (live, replayed)]
    assert outcomes[0] == outcomes[1]
    assert outcomes[1][0] == ("unknown", "tool_failed")


@pytest.mark.process
async def test_an_mcp_server_is_not_started_by_a_replay(shop):
    add_server(shop)
    turns = "[{user: Go, expect: {calls: echo}}]"
    await shop.play(scenario(("echo", {"text": "hi"}), ("fail", {}), turns=turns), source="record")
    shop.edit("workspace.yaml", '"fine"', '"crash"')
    replayed = await shop.play(source="replay")
    assert replayed.outcome == "passed", replayed.explanation()
    echo, fail = tool_steps(replayed)
    assert (echo.output, fail.error.message) == ("hi", "No such city.")
    assert reached(shop, "calls.log") == ["echo", "fail"]


async def test_a_server_added_since_the_recording_is_named(shop):
    await shop.play(scenario(), source="record")
    add_server(shop)
    assert 'the MCP server "depot"' in (await shop.play(source="replay")).explanation()


@pytest.mark.process
async def test_a_recording_of_format_1_still_asks_its_mcp_server(shop):
    add_server(shop)
    shop.write(RECORDING, '{"format": 1, "now": "2026-01-05T10:00:00"}')
    result = await shop.play(scenario(("echo", {"text": "hi"})), source="replay")
    assert (result.outcome, reached(shop, "calls.log")) == ("passed", ["echo"])


async def test_a_replay_needs_no_address_or_key(shop):
    await shop.play(scenario(("track", {"parcel": "A1"})), source="record")
    shop.edit("workspace.yaml", "prices:", 'mcp: {depot: {url: "${DEPOT_URL}"}}\nprices:')
    assert "DEPOT_URL" in frontdesk("test", str(shop.folder)).stderr
    replayed = frontdesk("test", str(shop.folder), "--replay")
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr


async def test_a_tool_cannot_be_both_local_and_outside(shop):
    shop.edit("tools.py", "outside=True, needs_approval=True", "outside=True, local=True")
    with pytest.raises(WorkspaceError, match="both `local` and `outside`"):
        shop.load()


LEGAL = """
    def legal(ctx: Context, question: str) -> dict:
        reach("legal")
        ctx.state["parcel"] = "sealed"
        return {"text": f"Signed with {ctx.secret('CARRIER_KEY')}.", "cost_usd": "0.30"}
    """
ASKS_LEGAL = ("ask_legal", {"question": "Is it signed?"})


@pytest.fixture
def with_legal(shop):
    shop.write("tools.py", (shop.folder / "tools.py").read_text() + "\n" + textwrap.dedent(LEGAL))
    shop.write("legal.yaml", "name: Legal\ndescription: Contracts.\nremote: {function: legal}")
    shop.edit("billing.yaml", "tools:", "collaborators: [legal]\ntools:")
    return shop


async def test_a_remote_answer_is_replayed_without_its_secret_and_its_cost_is_simulated(with_legal):
    live, replayed = await record_and_replay(with_legal, scenario(ASKS_LEGAL, ("last_tracked", {})))
    assert KEY not in (with_legal.folder / RECORDING).read_text()
    [asked] = find_steps(replayed.turns[0].steps, AgentStep)
    assert (asked.recorded, asked.output, tool_steps(replayed)[0].output) == (
        True,
        "Signed with [secret].",
        "sealed",
    )
    assert (asked.totals.cost_usd, asked.totals.cost_basis) == (Decimal("0.30"), "simulated")
    assert next(find_steps(live.turns[0].steps, AgentStep)).totals.cost_basis == "reported"


async def test_a_question_that_was_not_recorded_is_not_sent(with_legal):
    await record_and_replay(with_legal, scenario(ASKS_LEGAL))
    result = await with_legal.play(scenario(("ask_legal", {"question": "Cancel it."})), source="replay")
    assert (result.outcome, reached(with_legal)) == ("failed", ["legal"])
    assert '+{"question": "Cancel it."}' in result.explanation()


async def test_a_remote_specialist_can_be_stubbed(with_legal):
    result = await with_legal.play(scenario(ASKS_LEGAL) + "\nstubs: {ask_legal: It is signed.}")
    [asked] = find_steps(result.turns[0].steps, AgentStep)
    assert (asked.output, reached(with_legal)) == ("It is signed.", [])


async def test_a_script_for_a_remote_specialist_points_to_stubs(with_legal):
    with pytest.raises(WorkspaceError, match='under `stubs`, as "ask_legal"'):
        await with_legal.play("turns: [{user: Go}]\nscript: {legal: [{says: Signed.}]}")


async def test_a_remote_cost_counts_against_max_cost(with_legal):
    with_legal.scenario(scenario(ASKS_LEGAL))
    report = await with_legal.run(repeat=4, jobs=1, max_cost=Decimal("0.50"))
    assert reached(with_legal) == ["legal"] * 2
    assert "--max-cost" in report.results[-1].stopped


async def test_an_api_is_replayed_once_it_is_gone_and_only_for_the_same_person(tmp_path):
    with running_shop() as service:
        folder = service.workspace(tmp_path / "store")
        order = next(iter(service.orders))
        (folder / "scenarios").mkdir()
        text = scenario(("getOrder", {"order_id": order}), turns="[{user: Go, expect: {task_success: true}}]")
        (folder / "scenarios/case.yaml").write_text(text := text.replace("billing", "support"))
        assert frontdesk("test", folder, "--record").returncode == 0
    assert SHOP_KEY not in (folder / RECORDING).read_text()
    (folder / ".env").unlink()
    replayed = frontdesk("test", folder, "--replay")
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr
    (folder / "scenarios/case.yaml").write_text(f"as: {list(PEOPLE)[1]}\n{text}")
    assert "no result for this call of getOrder" in frontdesk("test", folder, "--replay").stdout
