"""An API's operations are known wherever the tools of tools.py are."""

import json
import re
from pathlib import Path

import pytest

from chat_app.desk.config import Config
from chat_app.engine.forms import open_forms
from chat_app.scenarios.coverage import unreached
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.scenarios.loader import load_scenarios
from chat_app.scenarios.options import Options
from chat_app.scenarios.suite import run_suite
from chat_app.workspace.apis import Api, OperationOptions
from chat_app.workspace.loader import load_workspace, read_workspace
from chat_app.workspace.mistakes import WorkspaceError
from tests.support.shop import KEY
from tests.support.workspaces import converse, steps_of


async def test_an_operation_is_a_tool_named_by_its_id(desk, shop, tmp_path):
    with FakeModel(support=[calls("getOrder", order_id="A-1001"), says("It is packed.")]) as model:
        chat = await converse(desk, shop.workspace(tmp_path / "shop"), model)
        turn = await chat.ask("Where is A-1001?")

    [step] = steps_of(turn, "tool")
    assert (step.name, step.title, step.output["item"]) == ("getOrder", "Look up an order", "Blue kettle")
    offered = {tool.name: list(tool.parameters["properties"]) for tool in model.requests[0].tools}
    assert offered["getOrder"] == ["order_id"]
    assert offered["cancelOrder"] == ["order_id", "reason"]
    assert KEY not in model.seen_by("support")


async def test_a_write_waits_for_approval_and_then_runs_once(desk, shop, tmp_path):
    with FakeModel(
        support=[calls("cancelOrder", order_id="A-1001", reason="Too big"), says("Done.")]
    ) as model:
        chat = await converse(desk, shop.workspace(tmp_path / "shop"), model)
        waiting = await chat.ask("Cancel A-1001.")
        assert (waiting.status, shop.writes) == ("waiting", [])
        turn = await chat.decide(waiting)

    [request] = shop.writes
    assert request.headers["idempotency-key"] == steps_of(turn, "tool")[0].id
    assert shop.orders["A-1001"].status == "cancelled"


async def test_the_stand_in_calls_an_operation(desk, shop, tmp_path):
    options = {"getOrder": {"says": "Order {id} is {status}."}}
    chat = await converse(desk, shop.workspace(tmp_path / "shop", operations=options))

    turn = await chat.ask("Look up order A-1002")

    assert "Order A-1002 is shipped." in turn.answer


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("search my orders for kettle", "kettle"),
        ("Please search for blue kettle in my orders.", "blue kettle"),
        ("Search my orders for kettle 2", "kettle 2"),
    ],
)
async def test_the_stand_in_searches_for_the_subject_alone(desk, shop, tmp_path, message, text):
    folder = shop.workspace(
        tmp_path / "shop", ["shop.searchOrders"], operations={"searchOrders": {"writes": False}}
    )

    turn = await (await converse(desk, folder)).ask(message)

    assert steps_of(turn, "tool")[0].input == {"text": text}


async def test_the_stand_in_lists_a_page_of_records_and_shows_that_it_left_some_out(api, desk, service):
    service.replies = [(200, {"data": [{"sku": f"p{n}"} for n in range(11)], "faults": []})]
    api.write(operation={"summary": "List products"})

    answer = (await (await converse(desk, api.folder)).ask("List products")).answer

    assert "- data:\n    - sku: p0\n    - sku: p1\n" in answer
    assert answer.endswith("- sku: p9\n    - …\n- faults: none")


async def test_the_stand_in_shows_a_form_without_the_bound_parameter(desk, shop, tmp_path):
    chat = await converse(desk, shop.workspace(tmp_path / "shop"))

    [shown] = open_forms(await chat.ask("Cancel an order"), chat.workspace)

    assert shown.form.title == "Cancel an order"
    assert [field.name for field in shown.form.fields] == ["order_id", "reason"]


async def test_after_orders_two_operations(desk, shop, tmp_path):
    folder = shop.workspace(tmp_path / "shop", operations={"cancelOrder": {"after": "getOrder"}})
    with FakeModel(support=[calls("cancelOrder", order_id="A-1001", reason="Late"), says("No.")]) as model:
        turn = await (await converse(desk, folder, model)).ask("Cancel it.")

    assert steps_of(turn, "tool")[0].error.code == "out_of_order"


def test_after_needs_the_agent_to_list_the_other_operation(shop, tmp_path):
    options = {"cancelOrder": {"after": "shop.getOrder"}}
    [mistake] = read_workspace(shop.workspace(tmp_path, ["shop.cancelOrder"], operations=options))[1]

    assert mistake.fix == 'Add "shop.getOrder" to its tools.'


def test_a_draft_may_list_an_operation_that_no_file_does(shop, tmp_path):
    workspace = load_workspace(shop.workspace(tmp_path))
    draft = workspace.agents["support"].model_copy(update={"tools": ["shop.listOrders"]})

    assert list(workspace.with_agents({"support": draft}).tools_of(draft)) == ["listOrders"]


async def test_a_changed_description_is_reloaded(desk, shop, tmp_path):
    folder = shop.workspace(tmp_path / "shop")
    await desk.add_workspace(folder)
    (folder / "shop.json").write_text(
        json.dumps(shop.description).replace("Look up an order", "Find an order")
    )

    state = await desk.definitions.refresh("shop")

    assert state.production.tools["shop.getOrder"].title == "Find an order"


SCENARIO = """\
stubs: {cancelOrder: {status: cancelled}}
script:
  support:
    - calls: [{tool: getOrder, with: {order_id: A-1001}}]
    - calls: [{tool: cancelOrder, with: {order_id: A-1001, reason: 404}}]
    - says: Cancelled.
turns:
  - user: Cancel A-1001.
    expect:
      calls: [{tool: getOrder, with: {order_id: A-1001}, returns: {status: packed}}]
      asks_approval: cancelOrder
  - decide: approve
    expect:
      calls: [{tool: cancelOrder, returns: {status: cancelled}}]
"""


def with_scenario(folder, text):
    (folder / "scenarios").mkdir()
    (folder / "scenarios" / "cancel.yaml").write_text(text)
    return load_workspace(folder)


async def test_a_scenario_expects_and_stubs_operations_by_their_ids(shop, tmp_path):
    workspace = with_scenario(shop.workspace(tmp_path / "shop"), SCENARIO)

    report = await run_suite(workspace, load_scenarios(workspace), Options(), Config())

    assert [result.outcome for result in report.results] == ["passed"]
    assert (unreached(report).tools, shop.writes) == ([], [])


def test_a_scenario_that_names_the_api_is_told_the_tools_name(shop, tmp_path):
    workspace = with_scenario(
        shop.workspace(tmp_path), SCENARIO.replace("approval: cancel", "approval: shop.cancel")
    )

    with pytest.raises(WorkspaceError, match='Here, write "cancelOrder"'):
        load_scenarios(workspace)


def test_the_example_in_the_docs_loads_and_every_setting_is_documented(shop, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "apis.md").read_text(encoding="utf-8")
    folder = shop.workspace(tmp_path)
    (folder / "support.yaml").unlink()
    for name, text in re.findall(r"```yaml\n# (\w+\.yaml)\n(.*?)```", page, re.DOTALL)[:2]:
        (folder / name).write_text(text, encoding="utf-8")

    workspace = load_workspace(folder)

    assert (list(workspace.tools_by_name), workspace.warnings) == (
        ["getOrder", "searchOrders", "cancelOrder"],
        [],
    )
    assert [
        key for key in (*Api.model_fields, *OperationOptions.model_fields) if f"`{key}`" not in page
    ] == []
