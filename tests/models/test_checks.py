import pytest

from chat_app.models.checks import model_problems
from chat_app.workspace.loader import load_workspace


@pytest.fixture
def problems(tmp_path):
    def check(agent="", settings="", override=None):
        (tmp_path / ".env").write_text("ANTHROPIC_API_KEY=key\nOPENAI_API_KEY=key\n")
        (tmp_path / "workspace.yaml").write_text(f"entry: front\n{settings}")
        (tmp_path / "front.yaml").write_text(f"name: Front\ndescription: Greets.\n{agent}")
        (tmp_path / "back.yaml").write_text("name: Back\ndescription: Knows.\n")
        return model_problems(load_workspace(tmp_path), override)

    return check


def test_known_models_and_offline_raise_nothing(problems):
    assert problems("model: anthropic:claude-haiku-4-5\nfallback_models: [offline]") == ([], [])


@pytest.mark.parametrize(
    ("name", "fix"),
    [
        ("antropic:claude-haiku-4-5", 'Did you mean "anthropic:claude-haiku-4-5"?'),
        ("gpt-4o", 'Did you mean "openai:gpt-4o"?'),
        ("ofline", 'Did you mean "offline"?'),
        ("ollama:", "Write ollama:NAME"),
    ],
)
def test_an_unknown_provider_is_a_mistake_with_its_fix(problems, name, fix):
    [mistake], _ = problems(override=name)
    assert mistake.file == "--model"
    assert fix in mistake.fix


def test_a_mistake_points_at_the_line_that_names_the_model(problems):
    mistakes, _ = problems("fallback_models:\n  - offline\n  - a:b", "model: c:d")
    assert [(m.file, m.line) for m in mistakes] == [("workspace.yaml", 2), ("front.yaml", 5)]


def test_an_unknown_name_is_a_warning_with_a_suggestion(problems):
    mistakes, [warning] = problems("model: anthropic:claude-sonet-5")
    assert mistakes == []
    assert 'Did you mean "anthropic:claude-sonnet-5"?' in warning.fix


@pytest.mark.parametrize(
    "name", ["openai:gpt-5-search-api", "ollama:gemma2:9b", "openrouter:perplexity/sonar"]
)
def test_a_model_that_calls_no_tools_cannot_consult(problems, name):
    [mistake], _ = problems(f"model: {name}\ncollaborators: [back]")
    assert (mistake.code, mistake.line) == ("no_tool_calls", 3)
    assert problems(f"model: {name}")[0] == []
    assert problems(f"model: {name}\ncollaborators: [back]", override="ollama:llama3.1")[0] == []


def test_an_unpriced_model_is_a_warning_until_a_cap_depends_on_its_price(problems):
    local, cap = "model: ollama:qwen3\n", "caps: {person: {daily_usd: 1}}\n"
    mistakes, [warning] = problems(local, local)
    assert (mistakes, warning.code) == ([], "unpriced_model")
    [mistake], _ = problems(local, cap)
    assert "spending cap" in mistake.problem
    assert problems(local, cap + 'prices: {"ollama:qwen3": {input: 0, output: 0}}') == ([], [])


def test_a_missing_key_is_a_warning_that_names_its_variable(problems):
    gateway = "providers: {own: {base_url: 'http://127.0.0.1', api_key_env: OWN_KEY}}"
    mistakes, warnings = problems("model: own:house", gateway)
    assert mistakes == []
    assert "OWN_KEY is not set" in warnings[0].problem


def test_a_reply_that_could_cost_more_than_a_turn_may_is_a_warning(problems):
    agent, prices = "model: ollama:qwen3\n", 'prices: {"ollama:qwen3": {input: 1, output: 200}}\n'
    mistakes, [warning] = problems(agent, prices)
    assert (mistakes, warning.file, warning.code) == ([], "front.yaml", "reply_over_limit")
    assert "$0.8192" in warning.problem and "limits.cost_usd" in warning.fix
    assert problems(agent + "limits: {output_tokens: 2000}", prices) == ([], [])
    assert problems(agent, prices + "limits: {cost_usd: 1}") == ([], [])
