"""A model cannot choose whose data it reads."""

import pytest

from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.workspace.definitions import Person
from tests.apis.parts import FORM, INTEGER, TEXT, body, fields, list_of, parameter, takes
from tests.support.workspaces import converse, steps_of

BIND = {"customer": "user.external_id"}


async def test_it_is_filled_wherever_the_name_occurs(api):
    operation = takes(parameter("customer"), parameter("Customer", "header")) | body(fields(customer=INTEGER))
    api.write("POST /customers/{customer}", operation, bind=BIND)

    request = await api.sent()

    assert api.tool.parameters["properties"] == {}
    assert (request.target, request.headers["customer"]) == ("/customers/42?customer=42", "42")
    assert request.json == {"customer": 42}


async def test_each_person_gets_only_their_own_order(desk, shop, tmp_path):
    with FakeModel(support=[calls("getOrder", order_id="A-1001"), says("No.")]) as model:
        chat = await converse(desk, shop.workspace(tmp_path / "shop"), model, "ivo")
        turn = await chat.ask("Where is A-1001?")

    assert (
        steps_of(turn, "tool")[0].error.message
        == "The service did not find it (404). You have no order A-1001."
    )


async def test_a_model_cannot_give_it(api, service):
    step = await api.write(operation=takes(parameter("customer")), bind=BIND).call(customer="7")

    assert (step.error.code, service.received) == ("invalid_fields", [])


async def test_an_edit_of_the_card_cannot_give_it(desk, shop, tmp_path):
    with FakeModel(support=[calls("cancelOrder", order_id="A-1001", reason="Late"), says("Done.")]) as model:
        chat = await converse(desk, shop.workspace(tmp_path / "shop"), model)
        card = (await chat.ask("Cancel it.")).approvals[0]
        with pytest.raises(Refused):
            await desk.card_edits.edit(chat.person, card.id, {"order_id": "B-2001", "customer": "ivo"})
        await chat.decide(await desk.card_edits.edit(chat.person, card.id, {"reason": "Too big"}))

    assert [(each.url.path, each.url.query) for each in shop.writes] == [
        ("/orders/A-1001/cancel", "customer=noor")
    ]


async def test_it_is_the_customers_and_not_the_approvers(desk, shop, tmp_path):
    folder = shop.workspace(tmp_path / "shop", operations={"cancelOrder": {"needs_approval": "operator"}})
    with FakeModel(support=[calls("cancelOrder", order_id="A-1001", reason="Late"), says("Done.")]) as model:
        card = (await (await converse(desk, folder, model)).ask("Cancel it.")).approvals[0]
        await desk.decide(desk.person("shop", "olga"), card.id, True)

    assert (card.approver, shop.writes[0].url.query) == ("operator", "customer=noor")


async def test_a_visitors_id_still_fills_it_when_staff_approve_after_a_restart(shop, tmp_path):
    options = {"cancelOrder": {"needs_approval": "operator"}}
    folder = shop.workspace(tmp_path / "shop", bind=BIND, operations=options)
    visitor = Person(id="visitor:1", name="Ivo", external_id="ivo", visitor=True)
    async with Desk.open(mode=Mode(local=True)) as desk:
        await desk.add_workspace(folder)
        thread = await desk.start_thread(visitor, "shop")
        [card] = (await desk.ask(visitor, thread.id, "Cancel order B-2001, reason: too heavy")).approvals
    async with Desk.open(mode=Mode(local=True)) as desk:
        await desk.add_workspace(folder)
        await desk.decide(desk.person("shop", "olga"), card.id, True)

    assert ([each.url.query for each in shop.writes], shop.orders["B-2001"].status) == (
        ["customer=ivo"],
        "cancelled",
    )


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("source", ["user.external_id", "user.email", "user.attributes.team"])
async def test_with_no_value_it_fails_before_any_card_or_request(api, service, method, source):
    api.write(f"{method} /things", takes(parameter("customer")), bind={"customer": source})

    step = await api.call("ivo")

    assert (step.error.code, api.asked_first, service.received) == ("not_identified", False, [])


async def test_a_field_inside_an_object_is_bound_by_its_path(api):
    filters = parameter("filter", schema=fields(team=TEXT, state=TEXT), style="deepObject")
    api.write(operation=takes(filters), bind={"filter.team": "user.attributes.team"})

    assert list(api.tool.parameters["properties"]["filter"]["properties"]) == ["state"]
    assert (await api.sent()).query == [("filter[team]", "north")]
    posing = {"state": "open", "team": "south", "Team": "south", "team][": "south"}
    assert (await api.sent(filter=posing)).query == [("filter[state]", "open"), ("filter[team]", "north")]


async def test_every_item_of_a_list_is_bound(api):
    api.write("POST /things", body(list_of(fields(customer=TEXT, item=TEXT))), bind=BIND)

    request = await api.sent(body=[{"item": "pan", "customer": "7"}, {"item": "lid"}])

    assert request.json == [{"item": "pan", "customer": "42"}, {"item": "lid", "customer": "42"}]


@pytest.mark.parametrize("key", ["customer", "Customer", "customer[]", "[customer]", " customer"])
@pytest.mark.parametrize("in_body", [False, True])
async def test_an_open_object_cannot_pose_as_it(api, service, key, in_body):
    other = parameter("body", schema={"type": "object"})
    operation = takes(parameter("customer"), *[other] * (not in_body))
    api.write("POST /things", operation | (body({"type": "object"}, FORM) if in_body else {}), bind=BIND)

    assert ((await api.call(body={key: "7"})).error.code, service.received) == ("invalid_body", [])


async def test_one_operation_may_bind_a_name_of_its_own(api):
    api.write("GET /customers/{id}", options={"bind": {"id": "user.id"}})

    assert ((await api.sent()).target, api.warnings) == ("/customers/noor", "")


def test_a_name_that_matches_nothing_is_a_mistake(api):
    api.write(operation=takes(parameter("customer")), bind={"custmer": "user.id"})

    assert '"custmer" is bound, but no operation' in api.mistakes
    assert 'Did you mean "customer"?' in api.mistakes


def test_a_source_that_is_not_the_person_is_the_only_mistake(api):
    api.write(operation=takes(parameter("customer")), bind={"customer": "user.phone"})

    assert api.mistakes.count("workspace.yaml:") == 1
    assert "user.attributes.NAME" in api.mistakes


@pytest.mark.parametrize(
    ("route", "operation", "name"),
    [
        *(
            ("GET /things", takes(parameter(name)), name)
            for name in (
                "customer",
                "customerId",
                "CustomerID",
                "user_id",
                "userid",
                "account-number",
                "email",
            )
        ),
        ("GET /things", takes(parameter("X-User-Id", "header")), "X-User-Id"),
        ("GET /customers/{id}/orders", {}, "id"),
        ("POST /things", body(fields(order=fields(buyer=fields(id=TEXT)))), "order.buyer.id"),
    ],
)
def test_check_warns_of_what_looks_like_a_customers_id(api, route, operation, name):
    assert f'lets a model choose "{name}"' in api.write(route, operation).warnings
    assert api.write(route, operation, options={"unbound": [name]}).warnings == ""
    assert api.write(route, operation, bind={name: "user.id"}).warnings == ""


def test_what_follows_a_customers_id_in_a_path_is_not_one(api):
    assert api.write("GET /{customer}/{order}", bind=BIND).warnings == ""


def test_check_does_not_warn_of_other_parameters(api):
    names = ("order_id", "customer_note", "user_agent", "sku", "custom", "accounting_code")
    flags = parameter("owner", schema={"type": "boolean"}), parameter("account", schema={"enum": ["a", "b"]})

    assert api.write("GET /orders/{id}", takes(*map(parameter, names), *flags)).warnings == ""


@pytest.mark.parametrize("name", ["Customer_Id", "customerId", "filter[customer_id]", "customer.id"])
async def test_another_spelling_is_filled_too(api, name):
    operation = takes(parameter("customer_id"), parameter(name), parameter("X-Customer-Id", "header"))

    request = await api.write(operation=operation, bind={"customer_id": "user.external_id"}).sent()

    assert (api.tool.parameters["properties"], api.warnings) == ({}, "")
    assert (dict(request.query)[name], request.headers["x-customer-id"]) == ("42", "42")


async def test_it_is_filled_inside_the_objects_that_are_sent(api):
    schema = fields(order=fields(customer=TEXT, item=TEXT), gift=fields(customer=TEXT, note=TEXT))
    api.write("POST /things", takes(parameter("customer")) | body(schema), bind=BIND)

    request = await api.sent(order={"customer": "7", "item": "pan"})

    assert request.json == {"order": {"item": "pan", "customer": "42"}}
    assert list(api.tool.parameters["properties"]["order"]["properties"]) == ["item"]


async def test_an_object_that_alone_says_whose_data_is_always_sent(api):
    other = {"/orders": {"get": takes(parameter("customer"))}}
    search = {"/search": {"post": {"operationId": "act"} | body(fields(filter=fields(customer=TEXT)))}}

    request = await api.write(document={"paths": other | search}, bind=BIND).sent()

    assert request.json == {"filter": {"customer": "42"}}


async def test_someone_elses_field_is_left_to_the_model(api):
    schema = fields(customer=TEXT, email=TEXT, to=fields(customer=TEXT, email=TEXT))
    bind = BIND | {"email": "user.id"}
    api.write("POST /things", body(schema), bind=bind, options={"unbound": ["to.customer"]})

    request = await api.sent(to={"customer": "7", "email": "kim"})

    assert request.json == {"customer": "42", "email": "noor", "to": {"customer": "7", "email": "kim"}}


@pytest.mark.parametrize("given", [{"customer": "7"}, {"any": [{"Customer": {"in": ["7"]}}]}])
async def test_a_field_that_the_description_does_not_name_cannot_give_it(api, service, given):
    api.write("POST /things", body(fields(customer=TEXT, filter={"type": "object"})), bind=BIND)

    assert ((await api.call(filter=given)).error.code, service.received) == ("invalid_filter", [])


@pytest.mark.parametrize(
    ("route", "advice"),
    [
        ("GET /users/{id}/pets", "operations: {act: {bind: {id: user.external_id}}}"),
        ("GET /pets/{userId}", "bind: {userId: user.external_id}"),
        ("GET /pets/{email}", "bind: {email: user.email}"),
    ],
)
def test_check_advises_a_bind_that_reaches_no_other_kind_of_id(api, route, advice):
    assert f"who is asking: {advice}\n" in api.write(route).warnings


async def test_it_is_filled_in_the_optional_body_of_a_read(api):
    optional = {
        "requestBody": body(fields(["state"], customer=TEXT, state=TEXT))["requestBody"] | {"required": False}
    }

    assert (await api.write(operation=optional, bind=BIND).sent()).json == {"customer": "42"}


async def test_a_read_gets_no_body_only_to_repeat_it(api):
    optional = {"requestBody": body(fields(customer=TEXT, state=TEXT))["requestBody"] | {"required": False}}
    api.write(operation=takes(parameter("customer")) | optional, bind=BIND)

    assert (await api.sent()).body == b""
    assert (await api.sent(state="open")).json == {"customer": "42", "state": "open"}


async def test_it_is_filled_in_a_required_object_that_needs_nothing_else(api):
    search = parameter("search", schema=fields(["customer"], customer=TEXT, state=TEXT), required=True)
    api.write(
        operation=takes(search), options={"arguments": []}, bind={"search.customer": "user.external_id"}
    )

    assert (await api.sent()).target == "/things?customer=42"
    assert (await api.sent(search={"state": "open"})).target == "/things?state=open&customer=42"
