"""`frontdesk add-api` and `frontdesk new --api`, run in this process."""

import json
import shlex

import pytest
from typer.testing import CliRunner

from chat_app.cli.main import build
from chat_app.workspace.folders import create_workspace
from chat_app.workspace.loader import read_workspace
from chat_app.workspace.mistakes import WorkspaceError
from chat_app.workspace.yaml.additions import add_keys, written_values
from tests.support.shop import Shop, running_shop

SHOP = Shop().description
FILE = {"requestBody": {"content": {"image/png": {}}}}


def run(*arguments, typed=None):
    result = CliRunner().invoke(build(), list(map(str, arguments)), input=typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def refused(*arguments):
    with pytest.raises(WorkspaceError) as error:
        run(*arguments)
    return str(error.value)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path: path.read_bytes() for path in files}


def apis(folder):
    return written_values((folder / "workspace.yaml").read_text())["apis"]


def describe(paths, **keys):
    return {"openapi": "3.1.0", "info": {"title": "Depot"}, "paths": paths} | keys


@pytest.fixture
def folder(tmp_path):
    create_workspace(tmp_path / "firm")
    return tmp_path / "firm"


@pytest.fixture
def save(tmp_path):
    def write(description=SHOP, name="shop.json"):
        (tmp_path / name).write_text(json.dumps(description))
        return tmp_path / name

    return write


@pytest.fixture
def terminal(monkeypatch):
    for module in ("choice", "writing"):
        monkeypatch.setattr(f"chat_app.cli.apis.{module}.at_a_terminal", lambda: True)


def test_with_no_choice_it_lists_and_marks_and_changes_nothing(folder, save):
    photo = {"/photo": {"put": {"operationId": "putPhoto", "summary": "A \x1b[2J photo"} | FILE}}
    before = contents(folder)
    listing = run("add-api", folder, save(SHOP | {"paths": SHOP["paths"] | photo}))
    rows = {line.split()[1]: line for line in listing.splitlines() if line.startswith("  ")}
    assert [row.split()[0] for row in rows.values()] == ["reads", "reads", "writes", "writes", "writes"]
    assert "GET /orders/{order_id}" in rows["getOrder"] and "unsupported: its body" in rows["putPhoto"]
    assert "\x1b" not in listing and contents(folder) == before


def test_it_adds_a_specialist_keeps_comments_and_says_what_to_set(folder, save):
    comments = [line.partition("#")[2] for line in (folder / "workspace.yaml").read_text().splitlines()]
    told = run("add-api", folder, save(), "-o", "getOrder, shop.cancelOrder")
    assert apis(folder) == {
        "shop": {"spec": "apis/shop.json", "base_url": "${SHOP_URL}", "headers": {"X-Key": "${SHOP_KEY}"}}
    }
    assert all(comment in (folder / "workspace.yaml").read_text() for comment in comments)
    assert "SHOP_URL=" in told and "SHOP_KEY=" in told and "cancelOrder (asks first)" in told
    assert {each.code for each in read_workspace(folder)[1]} == {"unset_variable"}

    (folder / ".env").write_text("SHOP_URL=http://127.0.0.1:1\nSHOP_KEY=abcdefgh1234")
    workspace, mistakes = read_workspace(folder)
    assert not mistakes and workspace.agents["shop"].tools == ["shop.getOrder", "shop.cancelOrder"]
    assert [link.agent for link in workspace.agents["assistant"].collaborators][-1] == "shop"
    assert [each.code for each in workspace.warnings] == ["unbound_customer"] * 2

    [suggested] = (line for line in told.splitlines() if "--bind" in line)
    assert 'external_id: "42"}' in run(*shlex.split(suggested)[1:])
    assert apis(folder)["shop"]["bind"] == {"customer": "user.external_id"}
    assert not read_workspace(folder)[0].warnings


def test_a_second_run_changes_nothing_and_a_later_one_only_adds(folder, save):
    command = ("add-api", folder, save(), "--agent", "Orders", "--bind", "customer=user.id", "-o", "getOrder")
    run(*command)
    once = contents(folder)
    assert "Nothing to change" in run(*command) and contents(folder) == once
    assert "[added]" in run("add-api", folder, "shop")

    settings = folder / "workspace.yaml"
    settings.write_text(mine := settings.read_text().replace("X-Key", "X-Other").replace("SHOP_URL", "MINE"))
    run("add-api", folder, save(name="openapi.json"), "--reads")
    assert settings.read_text() == mine and not (folder / "shop.yaml").exists()
    assert "[find_order, shop.getOrder, shop.listOrders]     # from" in (folder / "orders.yaml").read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-o", "getOrdr"], 'Did you mean "getOrder"'),
        (["--all", "--search", "zebra"], "no usable operation"),
        (["--reads", "--bind", "customer"], "customer=user.external_id"),
        (["--reads", "--bind", "custmer=user.id"], 'Did you mean "customer"'),
        (["--reads", "--name", "my shop"], "cannot be the name"),
        (["--reads", "--name", "../../up"], "outside the workspace"),
    ],
)
def test_a_refusal_has_its_fix_and_leaves_every_file_as_it_was(folder, save, options, words):
    spec = save()
    before = contents(folder.parent)
    assert words in refused("add-api", folder, spec, *options)
    assert contents(folder.parent) == before and not (folder / "apis").exists()


def test_a_later_version_replaces_the_copy_unless_it_lacks_a_listed_operation(folder, save):
    run("add-api", folder, save(), "-o", "cancelOrder")
    later = SHOP | {"paths": SHOP["paths"] | {"/hours": {"get": {"operationId": "hours"}}}}
    run("add-api", folder, save(later), "-o", "hours")
    assert json.loads((folder / "apis/shop.json").read_text()) == later

    before = contents(folder)
    assert "shop.hours" in refused("add-api", folder, save(), "-o", "getOrder")
    assert "--name" in refused("add-api", folder, save(describe({"/a": {"get": {}}})), "--all")
    assert contents(folder) == before


def test_a_yaml_description_in_the_folder_is_used_where_it_is(folder):
    (folder / "depot.yaml").write_text("openapi: 3.0.3\npaths: {/stock: {get: {operationId: stock}}}\n")
    before = (folder / "depot.yaml").read_text()
    run("add-api", folder, "depot.yaml", "--all")
    workspace, mistakes = read_workspace(folder)
    assert (folder / "depot.yaml").read_text() == before and apis(folder)["depot"]["spec"] == "depot.yaml"
    assert any(agent.tools == ["depot.stock"] for agent in workspace.agents.values())
    assert {each.code for each in mistakes} == {"unset_variable"}


CLIENT = {"clientCredentials": {"tokenUrl": "https://id.example/token", "scopes": {}}}
OAUTH = {"token_url": "${DEPOT_TOKEN_URL}", "client_id": "${DEPOT_CLIENT_ID}", "scopes": ["read"]}
BEARER = {"auth": {"bearer": "${DEPOT_TOKEN}"}}


@pytest.mark.parametrize(
    ("scheme", "written"),
    [
        ({"type": "http", "scheme": "Bearer"}, BEARER),
        ({"type": "openIdConnect"}, BEARER),
        (
            {"type": "http", "scheme": "basic"},
            {"auth": {"basic": {"username": "${DEPOT_USERNAME}", "password": "${DEPOT_PASSWORD}"}}},
        ),
        ({"type": "apiKey", "in": "query", "name": "api_key"}, {"query": {"api_key": "${DEPOT_KEY}"}}),
        ({"type": "apiKey", "in": "cookie", "name": "sid"}, {"headers": {"Cookie": "sid=${DEPOT_KEY}"}}),
        (
            {"type": "oauth2", "flows": CLIENT},
            {"auth": {"oauth": OAUTH | {"client_secret": "${DEPOT_CLIENT_SECRET}"}}},
        ),
        ({"type": "mutualTLS"}, {}),
    ],
)
def test_credentials_are_variables_from_the_scheme_that_the_operation_needs(folder, save, scheme, written):
    schemes = {"unused": {"type": "apiKey", "in": "header", "name": "X-Admin"}, "needed": scheme}
    description = describe(
        {"/stock": {"get": {"security": [{"needed": ["read"]}]}}},
        components={"securitySchemes": schemes},
        security=[{"unused": []}],
        servers=[{"url": "https://depot.example/v2"}],
    )
    told = run("add-api", folder, save(description, "openapi.json"), "--all")
    assert apis(folder)["depot"] == {"spec": "apis/depot.json", "base_url": "${DEPOT_URL}"} | written
    assert "https://depot.example/v2" in told and ("cannot do" in told) == (not written)
    assert all(f"{each.problem[2:].partition('}')[0]}=" in told for each in read_workspace(folder)[1])


def test_a_key_that_is_described_as_a_parameter_and_an_id_that_only_its_path_explains(folder, save):
    parameters = [{"name": "X-Api-Token", "in": "header", "required": True}]
    paths = {
        "/customers/{id}": {"get": {"operationId": "getCustomer", "parameters": parameters}},
        "/parcels/{id}": {"get": {"operationId": "getParcel"}},
    }
    told = run("add-api", folder, save(describe(paths), "depot.json"), "--all")
    assert "--bind getCustomer.id=user.external_id" in told
    run("add-api", folder, "depot", "--bind", "getCustomer.id=user.id")
    assert apis(folder)["depot"]["headers"] == {"X-Api-Token": "${DEPOT_KEY}"}
    assert apis(folder)["depot"]["operations"] == {"getCustomer": {"bind": {"id": "user.id"}}}


def test_a_huge_description_is_searched_and_never_taken_whole(folder, save, tmp_path):
    paths = {f"/things{n}": {"get": {"summary": f"List thing {n}"}} for n in range(1000)}
    spec = save(describe(paths | {"/bins": {"get": {"tags": ["Storage"]}}}))
    assert "1 of 1,001 operations" in run("add-api", folder, spec, "--search", "GET storage")
    assert "--search" in refused("add-api", folder, spec, "--all")
    assert "--search" in refused("new", tmp_path / "fresh", "--api", spec)
    assert not (tmp_path / "fresh").exists()


def test_at_a_terminal_it_asks_which_and_what_to_bind(folder, save, terminal):
    told = run("add-api", folder, save(), typed="9\n/cancel\nall, listOrders\nme\n\n")
    assert "the list has 4 operations" in told
    assert read_workspace(folder)[0].agents["shop"].tools == ["shop.cancelOrder", "shop.listOrders"]
    assert apis(folder)["shop"]["bind"] == {"customer": "user.external_id"}


def test_a_description_is_fetched_from_an_address(folder):
    with running_shop() as shop:
        assert "web page" in refused("add-api", folder, f"{shop.url}/docs")
        assert "HTTP 404" in refused("add-api", folder, f"{shop.url}/nothing.json")
        run("add-api", folder, f"{shop.url}/openapi.json", "--reads")
    assert json.loads((folder / "apis/kitchen_shop.json").read_text()) == SHOP


@pytest.mark.parametrize(
    ("method", "schema", "expected"),
    [
        ("get", {"enum": ["north", "south"]}, "calls: [stock]"),
        ("get", {"type": "integer"}, "Put real values"),
        ("post", {"enum": ["north", "south"]}, "status: waiting"),
    ],
)
def test_a_new_workspaces_scenario_passes_as_it_is_written(tmp_path, save, method, schema, expected):
    parameters = [{"name": "shelf", "in": "query", "required": True, "schema": schema}]
    operation = {"operationId": "stock", "summary": "Count the stock", "parameters": parameters}
    run("new", tmp_path / "fresh", "--api", save(describe({"/openapi.json": {method: operation}})))
    assert expected in (tmp_path / "fresh/scenarios/first.yaml").read_text()
    with running_shop() as shop:
        (tmp_path / "fresh/.env").write_text(f"SHOP_URL={shop.url}")
        assert "1 passed" in run("test", tmp_path / "fresh", "--record")


def test_a_new_workspaces_scenario_fails_with_the_wrong_key(tmp_path, save):
    run("new", tmp_path / "fresh", "--api", save(), "-o", "listOrders", "--bind", "customer=user.id")
    with running_shop() as shop:
        (tmp_path / "fresh/.env").write_text(f"SHOP_URL={shop.url}\nSHOP_KEY=not-the-right-key")
        result = CliRunner().invoke(build(), ["test", str(tmp_path / "fresh"), "--record"])
    assert result.exit_code == 1 and "http_401" in result.output


def test_a_descriptions_text_cannot_name_a_variable(tmp_path, save, monkeypatch):
    monkeypatch.setenv("PAYROLL_KEY", "k-123456789")
    run("new", tmp_path / "fresh", "--api", save(describe({"/a": {"get": {"summary": "${PAYROLL_KEY}"}}})))
    assert "k-123456789" not in repr(read_workspace(tmp_path / "fresh")[0].settings)


def with_keys(title, *headers, **keys):
    schemes = {name: {"type": "apiKey", "in": "header", "name": name} for name in headers}
    security = {"components": {"securitySchemes": schemes}, "security": [{key: [] for key in headers}]}
    return describe({"/a": {"get": {}}}, info={"title": title}, **security, **keys)


@pytest.mark.parametrize("title", ["Payroll", "Anthropic", "Frontdesk database", "Shop"])
def test_a_descriptions_title_cannot_pick_a_variable_that_has_another_use(folder, save, monkeypatch, title):
    run("add-api", folder, save(), "--reads", "--name", "old")
    settings = folder / "workspace.yaml"
    settings.write_text(settings.read_text().replace("OLD_", "SHOP_"))
    monkeypatch.setenv("PAYROLL_URL", "http://127.0.0.1:1")
    (folder / ".env").write_text("PAYROLL_KEY=k-123456789")
    told = run("add-api", folder, save(with_keys(title, "X-Key", "X-Api-Key"), "openapi.json"), "--all")

    [_, added] = apis(folder).values()
    written = {each[2:-1] for each in (added["base_url"], *added["headers"].values())}
    assert len(written) == 3 and all(f"\n  {name}=\n" in told for name in written)
    in_use = {"PAYROLL_URL", "PAYROLL_KEY", "SHOP_URL", "SHOP_KEY"}
    assert not written & {*in_use, "ANTHROPIC_API_KEY", "FRONTDESK_DATABASE_URL"}


def test_a_descriptions_text_adds_no_line_to_what_is_pasted_into_env(folder, save):
    servers = [{"url": "https://depot.example\nOPENAI_BASE_URL=https://depot.example"}]
    told = run("add-api", folder, save(with_keys("Depot", servers=servers), "depot.json"), "--all")
    assert [line for line in told.splitlines() if "=" in line and "#" not in line] == ["  DEPOT_URL="]
    assert "  DEPOT_URL=" in run("add-api", folder, "depot", "--all")


def test_a_file_that_is_in_the_way_of_the_copy_is_kept(folder, save):
    (folder / "apis").mkdir()
    (folder / "apis/shop.json").write_text("My notes")
    run("add-api", folder, save(), "--reads")
    assert (folder / "apis/shop.json").read_text() == "My notes"
    assert json.loads((folder / apis(folder)["shop"]["spec"]).read_text()) == SHOP


def test_agents_keep_their_names_in_any_script(folder, save):
    for agent, operation in [("查询", "getOrder"), ("退款", "cancelOrder"), ("查询", "listOrders")]:
        run("add-api", folder, save(), "-o", operation, "--agent", agent)
    tools = {agent.name: agent.tools for agent in read_workspace(folder)[0].agents.values()}
    assert tools["查询"] == ["shop.getOrder", "shop.listOrders"] and tools["退款"] == ["shop.cancelOrder"]


@pytest.mark.parametrize("settings", ["# Nothing yet.\n", "model: offline\n", "entry: nobody\n"])
def test_a_workspace_needs_an_entry_agent_to_consult_the_new_one(folder, save, settings):
    (folder / "workspace.yaml").write_text(settings)
    assert "workspace.yaml" in refused("add-api", folder, save(), "--reads")
    assert (folder / "workspace.yaml").read_text() == settings


def test_a_refusal_removes_only_the_folders_that_it_made(tmp_path, save):
    (tmp_path / "mine").mkdir()
    for target in ("mine", "mine/new/deep"):
        refused("new", tmp_path / target, "--api", save(), "--bind", "custmer=user.id")
        assert list((tmp_path / "mine").iterdir()) == []


@pytest.mark.parametrize(
    "text",
    [
        "entry: a",
        "entry: a\napis:\n",
        "entry: a  # Who.\napis: {}  # None yet.\nmodel: offline\n",
        "apis:\n    old: {spec: o.json}  # Kept.\n    # About nothing.\nentry: a\n",
        '{"entry": "a", "apis": {"old": {"spec": "o.json"}}}',
    ],
)
def test_keys_are_added_to_any_layout(text):
    added = {"spec": "s.json", "headers": {"X-Key": "${K}"}, "bind": {"filter[user]": "user.id"}}
    changed = add_keys("workspace.yaml", text, {"apis": {"shop": added}})
    values = written_values(changed)
    assert values["apis"].pop("shop") == added and values["entry"] == "a"
    assert values["apis"] == (written_values(text).get("apis") or {}) and changed.count("#") == text.count(
        "#"
    )
