from datetime import UTC, datetime, timedelta

import pytest

from chat_app.desk.workspaces.checks import check_workspace, examine
from chat_app.models import retirements
from chat_app.models.checks import model_problems
from chat_app.models.endpoints import SERVICES, find_endpoint
from chat_app.models.prices import COMPARED_MODELS, rates_for
from chat_app.models.retirements import retirement_of
from tests.support.workspaces import write_workspace


@pytest.fixture
def shop(tmp_path):
    def write(model, env="ANTHROPIC_API_KEY=key", **settings):
        return write_workspace(tmp_path / "shop", {"front": {}}, files={".env": env}, model=model, **settings)

    return write


@pytest.mark.parametrize(
    "name",
    [
        "anthropic:claude-3-5-sonnet-20241022",
        "anthropic:claude-3-5-haiku-latest",
        "anthropic:claude-sonnet-4-20250514",
        "anthropic:claude-sonnet-4-0",
        "openai:gpt-4-turbo-2024-04-09",
        "openai:gpt-4o-2024-05-13",
        "openai-chat:o1-mini",
        "google:gemini-1.5-flash",
        "google:gemini-2.0-flash-001",
        "groq:mixtral-8x7b-32768",
    ],
)
def test_a_retired_model_is_a_mistake_that_names_a_current_one(shop, name):
    [mistake] = examine(shop(name))[1]
    assert (mistake.code, mistake.file) == ("retired_model", "workspace.yaml")
    assert f'such as "{name.partition(":")[0]}:' in mistake.fix


def test_a_retired_model_stops_no_server_test_or_save(shop):
    workspace, [warning] = check_workspace(shop("anthropic:claude-opus-4-1"))
    assert model_problems(workspace, None)[0] == []
    assert "retired by its provider on 2026-08-05" in warning.problem


def test_a_retirement_to_come_is_a_warning(shop, monkeypatch):
    day = (datetime.now(UTC) + timedelta(days=30)).date()
    monkeypatch.setitem(retirements._RETIREMENTS, "anthropic", [("claude-opus-5", str(day), "claude-next")])
    workspace, mistakes = examine(shop("anthropic:claude-opus-5"))
    assert (mistakes, f"will be retired on {day}" in workspace.warnings[0].problem) == ([], True)


@pytest.mark.parametrize(
    ("name", "env"),
    [
        ("anthropic:claude-3-haiku-20240307", "ANTHROPIC_BASE_URL=http://127.0.0.1:9"),
        ("mistral:devstral-2512", "MISTRAL_API_KEY=key"),
    ],
)
def test_a_gateways_old_name_or_a_deprecated_model_is_a_warning(shop, name, env):
    workspace, mistakes = examine(shop(name, env))
    assert (mistakes, [warning.code for warning in workspace.warnings]) == ([], ["retiring_model"])


@pytest.mark.parametrize(
    "name",
    [
        *("anthropic:claude-sonnet-4-6", "anthropic:claude-opus-4-8", "openai:gpt-5.4-mini"),
        *("openai:text-embedding-ada-002", "google:gemini-2.5-flash-lite", "ollama:gpt-4", "own:azure/gpt-4"),
        *COMPARED_MODELS,
        *(f"{provider}:{each.suggested}" for provider, each in SERVICES.items() if each.suggested),
    ],
)
def test_a_current_model_or_another_hosts_copy_is_not_retired(workspace_with, name):
    workspace = workspace_with(providers={"own": {"base_url": "http://127.0.0.1:9"}})
    assert retirement_of(find_endpoint(name, workspace)) is None


def test_every_replacement_is_priced_and_not_itself_retiring(workspace_with):
    names = {f"{provider}:{row[2]}" for provider, rows in retirements._RETIREMENTS.items() for row in rows}
    assert [name for name in names if not rates_for(name, workspace_with(), 0)] == []
    assert [name for name in names if retirement_of(find_endpoint(name, workspace_with()))] == []
