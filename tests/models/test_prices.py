import subprocess
import sys
from datetime import date
from decimal import Decimal

import genai_prices
import pytest

from chat_app.models.endpoints import SERVICES
from chat_app.models.money import Rates, Usage, charge_for
from chat_app.models.prices import COMPARED_MODELS, SIMULATED_AS, prices_date, rates_for, window_for

LOCAL = {"OPENAI_BASE_URL": "http://127.0.0.1:8080/v1"}


@pytest.mark.parametrize("name", [SIMULATED_AS, *COMPARED_MODELS])
@pytest.mark.parametrize("tokens", [5000, 272_000, 272_001])
def test_a_bill_agrees_with_the_price_lists_own_sums_in_every_tier(workspace_with, name, tokens):
    provider, _, model = name.partition(":")
    theirs = genai_prices.Usage(
        input_tokens=tokens, cache_read_tokens=1000, cache_write_tokens=300, output_tokens=77
    )
    ours = charge_for(Usage(tokens, 77, 1000, 300), rates_for(name, workspace_with(), tokens))
    assert ours.usd == genai_prices.calc_price(theirs, model, provider_id=provider).total_price


def test_every_model_that_we_suggest_is_priced(workspace_with):
    suggested = [f"{provider}:{s.suggested}" for provider, s in SERVICES.items() if s.suggested]
    assert [name for name in suggested if not rates_for(name, workspace_with(), 0)] == []


def test_the_workspaces_price_comes_first(workspace_with):
    workspace = workspace_with(prices={SIMULATED_AS: {"input": "0.1", "output": 0}})
    assert rates_for(SIMULATED_AS, workspace, 0) == Rates(Decimal("0.1"), Decimal(0))


@pytest.mark.parametrize(
    "name", ["ollama:gpt-oss-20b", "vllm:gpt-4o", "openai-chat:gpt-oss-20b", "own:gpt-4o"]
)
def test_a_model_of_ones_own_never_takes_a_hosted_price(workspace_with, name):
    workspace = workspace_with(LOCAL, providers={"own": {"base_url": LOCAL["OPENAI_BASE_URL"]}})
    assert rates_for(name, workspace, 0) is None


def test_ollama_is_taken_to_have_its_small_default_window(workspace_with):
    assert window_for("ollama:qwen3", workspace_with()) == 4096
    assert window_for("ollama:qwen3", workspace_with({"OLLAMA_CONTEXT_LENGTH": "32768"})) == 32768


def test_a_hosted_model_is_priced_by_whoever_serves_it(workspace_with):
    def rates(name, env=None):
        return rates_for(name, workspace_with(env), 0)

    assert rates("openai-chat:gpt-4o-mini", LOCAL) == rates("openai:gpt-4o-mini") is not None
    at_groq = {"OPENAI_BASE_URL": SERVICES["groq"].url}
    assert rates("openai-chat:openai/gpt-oss-120b", at_groq) == rates("groq:openai/gpt-oss-120b") is not None


def test_the_list_gives_windows_and_a_date(workspace_with):
    assert window_for("openai:gpt-4o-mini", workspace_with()) == 128_000
    assert prices_date() > date(2026, 1, 1)


def test_working_offline_or_with_ones_own_model_imports_nothing_heavy():
    script = f"""
import sys
from chat_app.models import checks, prices, providers
from chat_app.workspace.definitions import Agent, WorkspaceSettings
from chat_app.workspace.workspace import Workspace
agents = {{"a": Agent(id="a", name="A", description="A.", fallback_models=["openai-chat:house"])}}
workspace = Workspace("w", None, WorkspaceSettings(entry="a"), agents, env={LOCAL})
checks.model_problems(workspace, None), providers.Providers(1)
assert prices.rates_for(prices.SIMULATED_AS, workspace, 0)
print(*{{"genai_prices", "aiohttp", "pydantic_ai", "openai"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


HAIKU = "anthropic.claude-haiku-4-5-20251001-v1:0"
GATEWAYS = {
    "gateway": {"base_url": "http://127.0.0.1:9/v1"},
    "azure": {"base_url": "https://models.example/v1"},
    "east": {"base_url": "https://shop.openai.azure.com/openai/v1"},
    "west": {"base_url": "https://bedrock-runtime.us-west-2.amazonaws.com/openai/v1"},
}


@pytest.mark.parametrize(
    ("name", "provider", "model"),
    [
        ("gateway:azure/gpt-4o-mini", "azure", "gpt-4o-mini"),
        ("openai-chat:azure/o3-mini", "azure", "o3-mini"),
        ("gateway:azure_ai/Phi-4", "azure", "phi-4"),
        ("azure:gpt-35-turbo", "azure", "gpt-3.5-turbo"),
        ("east:gpt-5.6-luna", "azure", "gpt-5.6-luna"),
        (f"gateway:us.{HAIKU}", "aws", f"us.{HAIKU}"),
        (f"gateway:global.{HAIKU}", "aws", f"global.{HAIKU}"),
        (f"openai-chat:bedrock/converse/eu.{HAIKU}", "aws", f"eu.{HAIKU}"),
        (
            f"gateway:bedrock/arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.{HAIKU}",
            "aws",
            HAIKU,
        ),
        (f"gateway:arn:aws:bedrock:us-east-1::foundation-model/{HAIKU}", "aws", HAIKU),
        ("gateway:amazon.nova-pro-v1:0", "aws", "amazon.nova-pro-v1:0"),
        ("west:openai.gpt-oss-120b-1:0", "aws", "openai.gpt-oss-120b-1:0"),
    ],
)
def test_azure_and_bedrock_names_take_those_clouds_prices(workspace_with, name, provider, model):
    rates = rates_for(name, workspace_with(LOCAL, providers=GATEWAYS), 1000)
    theirs = genai_prices.Usage(input_tokens=1000, output_tokens=100)
    expected = genai_prices.calc_price(theirs, model, provider_id=provider).total_price
    assert charge_for(Usage(1000, 100), rates).usd == expected


@pytest.mark.parametrize(
    "name",
    [
        "gateway:azure/support-bot",
        "gateway:arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2c3",
        "vllm:amazon.nova-pro-v1:0",
        "gateway:mistral.gguf",
    ],
)
def test_a_name_that_does_not_say_its_hosted_model_stays_unpriced(workspace_with, name):
    assert rates_for(name, workspace_with(providers=GATEWAYS), 0) is None
