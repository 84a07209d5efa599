"""Reading a description, and what `check` says of one."""

import json
import shutil

import pytest
from jsonschema import Draft202012Validator

from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.workspace.loader import load_workspace, read_workspace
from chat_app.workspace.openapi import reader
from chat_app.workspace.openapi.description import Description
from chat_app.workspace.openapi.schemas import MAX_SCHEMA_CHARACTERS
from tests.apis.parts import INTEGER, TEXT, body, components, fields, list_of, parameter, ref, takes
from tests.support.workspaces import converse, write_workspace

IN_YAML = """\
openapi: 3.1.0
paths:
  /rates/{country}:
    parameters:
      - &country {name: country, in: path, schema: {type: string, enum: [NO, SE, 010]}}
      - {name: day, in: query, schema: {type: integer}}
    get:
      operationId: rates/get
      parameters:
        - {name: day, in: query, schema: {type: [string, "null"], format: date, default: 2030-01-31}}
      responses:
        200: {description: Fine}
    delete:
      parameters: [{<<: *country, description: Which.}]
"""


def with_description(folder, text, tools, name="shop.yaml", **api):
    apis = {"shop": {"spec": name, "base_url": "http://127.0.0.1"} | api}
    return write_workspace(folder, {"support": {"tools": tools}}, files={name: text}, apis=apis)


def mistakes_in(folder):
    return [str(mistake) for mistake in read_workspace(folder)[1]]


def test_yaml_beside_the_agents_is_read_as_a_description(tmp_path):
    workspace = load_workspace(
        with_description(tmp_path, IN_YAML, ["shop.rates/get", "shop.delete_rates_country"])
    )

    assert list(workspace.agents) == ["support"]
    assert list(workspace.tools_by_name) == ["rates_get", "delete_rates_country"]
    assert workspace.tools_by_name["rates_get"].parameters["properties"] == {
        "country": {"type": "string", "enum": ["NO", "SE", "010"]},
        "day": {"type": "string", "format": "date", "default": "2030-01-31"},
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_description_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "a.yaml").write_text(IN_YAML)
    (tmp_path / "b.yaml").write_text(IN_YAML, encoding=encoding, newline="\r\n")

    assert Description(tmp_path / "b.yaml").operation("rates_get") == Description(
        tmp_path / "a.yaml"
    ).operation("rates/get")


def test_every_operation_gets_a_distinct_name_that_providers_accept(tmp_path):
    ids = ["same", "same", "a/b", "a_b", "2º envío", "订单", "x" * 80, None]
    paths = {f"/p{n}": {"get": {"operationId": each}} for n, each in enumerate(ids)} | {"/p7/": {"get": {}}}
    (tmp_path / "a.json").write_text(json.dumps({"openapi": "3.0.0", "paths": paths}))

    names = [each.name for each in Description(tmp_path / "a.json").summaries()]

    assert names[:6] == ["get_p0", "get_p1", "get_p2", "a_b", "_2o_envio", "get_p5"]
    assert (len(set(names)), max(map(len, names))) == (9, 64)


def test_all_of_is_merged_and_read_only_fields_are_left_out(api):
    base = fields(["id", "name"], id=ref("Id"), name=TEXT)
    schema = {
        "allOf": [ref("Base"), fields(["size"], size=INTEGER | {"minimum": 0, "exclusiveMinimum": True})]
    }
    api.write("POST /things", body(schema), document=components(Base=base, Id=TEXT | {"readOnly": True}))

    assert api.tool.parameters["properties"] == {"name": TEXT, "size": INTEGER | {"exclusiveMinimum": 0}}
    assert api.tool.parameters["required"] == ["name", "size"]


async def test_a_body_of_one_of_several_shapes_offers_the_fields_of_all(api):
    card = fields(["kind", "number"], kind={"const": "card"}, number=TEXT)
    cash = fields(["kind"], kind={"const": "cash"})
    api.write("POST /things", body({"oneOf": [card, cash], "properties": {"note": TEXT}}))

    assert (set(api.tool.parameters["properties"]), api.tool.parameters["required"]) == (
        {"kind", "number", "note"},
        ["kind"],
    )
    assert (await api.sent(kind="cash")).json == {"kind": "cash"}
    assert (await api.call(kind="cheque")).error.code == "invalid_kind"


async def test_a_schema_that_holds_itself_takes_values_of_any_depth(api):
    api.write(
        "POST /things",
        body(ref("Part")),
        document=components(Part=fields(name=TEXT, parts=list_of(ref("Part")))),
    )
    deep = [{"name": "a", "parts": [{"name": "b", "parts": [{"name": "c"}]}]}]

    assert "$ref" not in json.dumps(api.tool.parameters)
    assert (await api.sent(parts=deep)).json == {"parts": deep}


def test_a_schema_that_grows_without_end_is_bounded(api):
    schemas = {f"S{n}": fields(**{f"f{k}": ref(f"S{(n + k) % 30}") for k in range(1, 20)}) for n in range(30)}
    parameters = api.write("POST /things", body(ref("S0")), document=components(**schemas)).tool.parameters

    assert len(parameters["properties"]) == 19
    assert len(json.dumps(parameters, separators=(",", ":"))) <= MAX_SCHEMA_CHARACTERS


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "file", "required": True, "enum": "a", "minimum": "1", "maxLength": -1, "items": []},
        TEXT | {"pattern": r"^\p{L}+$", "default": {"a": 1}, "example": 3, "x-more": 1},
        {"allOf": [ref("Loop")], "oneOf": "none", "properties": ["a"], "description": 7},
        {"type": [["string"]], "format": {}, "anyOf": [True, None]},
    ],
)
def test_a_malformed_schema_is_still_a_valid_one_for_models(api, schema):
    api.write(operation=takes(parameter("v", schema=schema)), document=components(Loop=ref("Loop")))

    Draft202012Validator.check_schema(api.tool.parameters)
    assert list(api.tool.parameters["properties"]) == ["v"]


@pytest.mark.parametrize(
    ("operation", "named"),
    [
        (body(TEXT, "application/xml"), "its body is application/xml"),
        (body(fields(["scan"], scan=TEXT | {"format": "binary"}), "multipart/form-data"), '"scan" is a file'),
        (body(ref("Gone")), '"#/components/schemas/Gone" leads nowhere'),
        (body({"$ref": "common.yaml#/Order"}), "is in another file"),
        (takes({"name": "order", "in": "body"}), 'its parameter "order" has no valid "in"'),
        (takes(parameter("session", "cookie", required=True)), 'it needs the cookie "session"'),
    ],
)
def test_what_is_unsupported_is_named_only_if_it_is_listed(tmp_path, operation, named):
    paths = {"/a": {"get": {"operationId": "fine"}, "post": {"operationId": "odd"} | operation}, "/b": 7}
    description = {"openapi": "3.0.0", "paths": paths}

    assert mistakes_in(with_description(tmp_path, description, ["shop.fine"])) == []
    [mistake] = mistakes_in(with_description(tmp_path, description, ["shop.fine", "shop.odd"]))
    assert mistake.startswith("support.yaml:1:")
    assert named in mistake


def test_a_reference_to_an_address_is_never_fetched(api, elsewhere):
    api.write("POST /things", body({"$ref": f"{elsewhere.url}/order.json"}))

    assert ("is in another file" in api.mistakes, elsewhere.received) == (True, [])


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('swagger: "2.0"', "shop.yaml: this is Swagger 2"),
        ("openapi: 4.0.0", "shop.yaml: this is OpenAPI 4.0.0"),
        ("<html>Sign in</html>", "shop.yaml: this is not an OpenAPI description"),
        ("", "shop.yaml: this is not an OpenAPI description"),
        ("openapi: 3.0.0\npaths: [\n}", "shop.yaml:3: this is not valid YAML"),
        ('{"openapi": "3.0.0",\n}', "this is not valid JSON"),
    ],
)
def test_an_unreadable_description_is_one_mistake(tmp_path, text, named):
    [mistake] = mistakes_in(with_description(tmp_path, text, ["shop.getOrder"]))

    assert named in mistake


@pytest.mark.parametrize(
    ("tools", "api", "named"),
    [
        (["shop.rates_gte"], {}, 'Did you mean "shop.rates_get"?'),
        (["shp.rates_get"], {}, 'Did you mean "shop"?'),
        (["rates_get"], {}, 'Write it as "shop.rates_get".'),
        (["shop.*"], {}, "listed one by one"),
        (["shop.rates_get", "shop.rates/get"], {}, "twice"),
        ([], {"operations": {"rates_gte": {}}}, 'Did you mean "rates_get"?'),
        ([], {"operations": {"rates/get": {"after": "nothing"}}}, "no tool has that name"),
        ([], {"operations": {"rates_get": {"needs_approval": "boss"}}}, "operator"),
        ([], {"operations": {"rates_get": {"needs_approval": "operator", "writes": False}}}, "only reads"),
        ([], {"operations": {"rates_get": {"arguments": ["dy"]}}}, 'Did you mean "day"?'),
        ([], {"operations": {"rates_get": {"preview": "{dy}"}}}, 'Did you mean "day"?'),
        ([], {"operations": {"rates_get": {"aliases": {"country": {"DK": ["Denmark"]}}}}}, "cannot be"),
        (["shop.rates_get"], {"base_url": "shop.example"}, "is not a web address"),
        (["shop.rates_get"], {"base_url": "${NOT_SET_ANYWHERE}"}, "is not set"),
        (["shop.rates_get"], {"base_url": None}, '"base_url" is missing'),
        ([], {"base_url": "http://a:b@127.0.0.1"}, "holds a name and password"),
        ([], {"auth": "t0ken", "headers": {"Authorization": "x"}}, "signs in with both"),
    ],
)
def test_each_mistake_is_reported_once_with_its_fix(tmp_path, tools, api, named):
    [mistake] = mistakes_in(with_description(tmp_path, IN_YAML, tools, **api))

    assert named in mistake


@pytest.mark.parametrize(
    ("spec", "named"),
    [
        ("shpo.json", 'Did you mean "shop.json"?'),
        ("../shop.json", "outside"),
        ("http://127.0.0.1/a", "an address"),
    ],
)
def test_a_description_is_a_file_in_the_workspace(tmp_path, spec, named):
    [mistake] = mistakes_in(with_description(tmp_path, IN_YAML, ["shop.rates_get"], "shop.json", spec=spec))

    assert named in mistake


def two_apis(folder, agents, first, second, **options):
    description = {"openapi": "3.0.0", "paths": {"/order": {"get": {"operationId": "getOrder"}}}}
    apis = {
        "shop": {"spec": "a.json", "base_url": first.url},
        "depot": {"spec": "a.json", "base_url": second.url} | options,
    }
    return write_workspace(folder, agents, files={"a.json": description}, apis=apis)


async def test_two_apis_may_use_one_id_in_different_agents(desk, tmp_path, service, elsewhere):
    agents = {
        "support": {"tools": ["shop.getOrder"], "collaborators": ["stock"]},
        "stock": {"tools": ["depot.getOrder"]},
    }
    script = {
        "support": [calls("ask_stock", question="Where?"), says("Here.")],
        "stock": [calls("getOrder"), says("Here.")],
    }
    with FakeModel(script) as model:
        await (await converse(desk, two_apis(tmp_path / "shop", agents, service, elsewhere), model)).ask(
            "Where?"
        )

    assert (len(service.received), len(elsewhere.received)) == (0, 1)


async def test_a_write_in_doubt_does_not_stop_another_apis_of_the_same_id(desk, tmp_path, service, elsewhere):
    agents = {
        "support": {"tools": ["shop.cancel"], "collaborators": ["stock"]},
        "stock": {"tools": ["depot.cancel"]},
    }
    description = {"openapi": "3.0.0", "paths": {"/order": {"post": {"operationId": "cancel"}}}}
    settings = {"spec": "a.json", "operations": {"cancel": {"needs_approval": False}}}
    apis = {"shop": settings | {"base_url": service.url}, "depot": settings | {"base_url": elsewhere.url}}
    folder = write_workspace(tmp_path / "shop", agents, files={"a.json": description}, apis=apis)
    service.replies = [(500, {})]
    script = {
        "support": [calls("cancel"), calls("ask_stock", question="Cancel it."), says("In part.")],
        "stock": [calls("cancel"), says("Done.")],
    }
    with FakeModel(script) as model:
        await (await converse(desk, folder, model)).ask("Cancel both.")

    assert (len(service.received), len(elsewhere.received)) == (1, 1)


def test_one_agent_with_both_must_rename_one(tmp_path, service, elsewhere):
    agents = {"support": {"tools": ["shop.getOrder", "depot.getOrder"]}}

    [mistake] = mistakes_in(two_apis(tmp_path, agents, service, elsewhere))
    assert "operations: {getOrder: {name: depot_getOrder}}" in mistake
    two_apis(tmp_path, agents, service, elsewhere, operations={"getOrder": {"name": "depot_getOrder"}})
    assert list(load_workspace(tmp_path).tools_by_name) == ["getOrder", "depot_getOrder"]


def test_a_description_is_parsed_once_until_it_changes(tmp_path, home, monkeypatch):
    parsed, read = [], reader.read_operations
    monkeypatch.setattr(reader, "read_operations", lambda document: parsed.append(1) or read(document))
    folder = with_description(tmp_path, IN_YAML, ["shop.rates_get"])

    load_workspace(folder), load_workspace(folder)
    assert len(parsed) == 1
    load_workspace(with_description(tmp_path, IN_YAML + "# Edited.", ["shop.rates_get"]))
    assert (len(parsed), len(list(home.glob("cache/openapi/*")))) == (2, 1)


@pytest.mark.parametrize("damage", ["deleted", "corrupt", "unwritable"])
def test_the_cache_is_never_needed(tmp_path, home, damage):
    (tmp_path / "a.yaml").write_text(IN_YAML)
    description = Description(tmp_path / "a.yaml")
    if damage == "corrupt":
        next(home.glob("cache/openapi/*")).write_text("?")
    else:
        shutil.rmtree(home / "cache")
    if damage == "unwritable":
        (home / "cache").touch()

    assert description.operation("rates_get").path == "/rates/{country}"


def test_paths_that_differ_only_in_their_query_keep_distinct_names(tmp_path):
    paths = {
        f"/e?{key}={{{key}}}": {"get": {"operationId": "find"} | takes(parameter(key))} for key in ("a", "b")
    }
    (tmp_path / "a.json").write_text(json.dumps({"openapi": "3.0.0", "paths": paths}))

    assert [each.name for each in Description(tmp_path / "a.json").summaries()] == ["get_e_a_a", "get_e_b_b"]


def test_a_parameter_with_no_name_is_left_out(api):
    assert api.write(operation=takes(parameter("", "header"))).tool.parameters["properties"] == {}
