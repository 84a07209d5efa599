from decimal import Decimal

import pytest

from chat_app.workspace.definitions import Collaborator, McpUse
from chat_app.workspace.folders import demo_folders, find_workspace
from chat_app.workspace.loader import load_workspace
from chat_app.workspace.mistakes import WorkspaceError

SPANISH = """\
name: Atención al cliente
description: ¿Dónde está mi pedido? Envíos, devoluciones y garantías.
instructions: |
  Responde en español, con educación.
  Sé breve.
"""


def test_only_an_entry_a_name_and_a_description_are_required(load):
    workspace = load({})
    assert (workspace.id, workspace.settings.title, workspace.default_person.id) == ("shop", "shop", "guest")
    assert workspace.settings.limits.cost_usd == Decimal("0.50")
    assert workspace.agents["support"].limits.decisions == 10


@pytest.mark.parametrize("name", ["support.yaml", "support.yml", "support.YAML"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_loads_the_same_however_it_was_saved(load, name, encoding):
    saved = load({"support.yaml": None, name: SPANISH.replace("\n", "\r\n").encode(encoding)}, "saved")
    assert saved.agents == load({"support.yaml": SPANISH}).agents
    assert saved.agents["support"].instructions == "Responde en español, con educación.\nSé breve."


def test_no_break_spaces_from_a_web_page_are_spaces(load):
    pasted = load({"support.yaml": SPANISH.replace(" ", "\xa0")}, "pasted")
    assert pasted.agents == load({"support.yaml": SPANISH}).agents


def test_unquoted_numbers_dates_and_no_mean_their_text(load):
    agent = load(
        {"support.yaml": "name: 007\ndescription: no\nexamples: [2026-05-15, 1.50, true]\nmemory: Yes\n"}
    ).agents["support"]
    assert (agent.name, agent.description, agent.memory) == ("007", "no", True)
    assert agent.examples == ["2026-05-15", "1.50", "true"]


def test_shorthands_empty_keys_and_anchors_mean_what_they_seem_to(load):
    workspace = load(
        {
            "workspace.yaml": """
                entry: support
                people: {noor: Noor}
                prices: {"openai-chat:house": {input: 0.1, output: 15}}
                mcp: {weather: {command: python "my weather.py"}}
                brand: {colour: "#0AF"}
            """,
            "support.yaml": """
                name: Support
                description: Helps.
                tools:
                collaborators: billing
                mcp: [weather]
                guardrails:
                  - cite_sources
                  - personal_data
                  - &terms {kind: blocked_terms, terms: Heron}
                  - {<<: *terms, at: [input, output], action: warn}
            """,
            "billing.yaml": "name: Billing\ndescription: Bills.\ninstructions_file: policy.md\n",
            "policy.md": "Be exact.\r\nBe kind.\r\n".encode("utf-16"),
            "_set_aside.yaml": "[",
        }
    )
    agent, settings = workspace.agents["support"], workspace.settings
    assert (agent.collaborators, agent.mcp) == ([Collaborator(agent="billing")], [McpUse(server="weather")])
    assert [(each.at, each.action, getattr(each, "terms", [])) for each in agent.guardrails] == [
        (["output"], "retry", []),
        (["input"], "mask", []),
        (["output"], "block", ["Heron"]),
        (["input", "output"], "warn", ["Heron"]),
    ]
    assert workspace.agents["billing"].instructions == "Be exact.\nBe kind."
    assert settings.prices["openai-chat:house"].input == Decimal("0.1")
    assert settings.mcp["weather"].command == ["python", "my weather.py"]
    assert (workspace.default_person.name, settings.brand.colour) == ("Noor", "#00aaff")


def test_variables_come_from_the_environment_then_dot_env_and_stay_text(load, monkeypatch):
    monkeypatch.setenv("TITLE", "A: [b]")
    settings = load(
        {
            "workspace.yaml": """
                entry: support
                title: ${TITLE}
                description: ${UNSET_HERE:-plain}
                limits: {model_calls: "${CALLS}"}
            """,
            ".env": "CALLS=7\r\nTITLE=lost\r\n".encode("utf-8-sig"),
        }
    ).settings
    assert (settings.title, settings.description, settings.limits.model_calls) == ("A: [b]", "plain", 7)


def test_a_workspace_is_found_by_folder_or_by_id(write, tmp_path, monkeypatch):
    own = write({}, "agents/hotel")
    monkeypatch.chdir(tmp_path)
    assert find_workspace("hotel") == find_workspace("agents/hotel/") == own.resolve()
    assert find_workspace("litoral") in demo_folders()
    with pytest.raises(WorkspaceError, match='Did you mean "litoral"'):
        find_workspace("littoral")


@pytest.mark.parametrize("folder", demo_folders(), ids=lambda folder: folder.name)
def test_the_demos_load_without_warnings(folder):
    assert load_workspace(folder).warnings == []
