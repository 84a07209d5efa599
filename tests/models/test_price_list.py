import json
from datetime import date
from decimal import Decimal

import pytest

from chat_app.desk.api import open_team
from chat_app.models import price_list
from chat_app.models.money import Rates
from chat_app.models.prices import prices_date, rates_for
from tests.support.command import frontdesk
from tests.support.provider_server import ProviderServer
from tests.support.workspaces import write_workspace

NEW = "anthropic:claude-quill-9"


def listing(input_mtok=2, **provider):
    prices = {"input_mtok": input_mtok, "output_mtok": 8}
    model = {"id": "claude-quill-9", "match": {"equals": "claude-quill-9"}, "prices": prices}
    anthropic = {"id": "anthropic", "name": "Anthropic", "api_pattern": r"https://api\.anthropic\.com"}
    return [anthropic | {"models": [model]} | provider]


@pytest.fixture
def mirror():
    with ProviderServer() as server:
        server.pages["/prices"] = (200, listing())
        server.prices = f"{server.origin}/prices"
        yield server


def test_the_command_that_check_names_prices_a_new_model_for_later_processes(mirror, tmp_path):
    folder = write_workspace(tmp_path / "shop", {"front": {}}, model=NEW)
    env = {"ANTHROPIC_API_KEY": "key", "FRONTDESK_PRICES_URL": mirror.prices}
    assert "frontdesk prices --refresh" in frontdesk("check", folder, env=env).stdout
    assert mirror.fetches == []

    assert frontdesk("prices", "--refresh", env=env).returncode == 0
    assert frontdesk("check", folder, env=env).stdout == "shop: no mistakes.\n"

    mirror.pages["/prices"] = (503, "Away.")
    failed = frontdesk("prices", "--refresh", env=env)
    assert (failed.returncode, "HTTP 503" in failed.stderr) == (1, True)


async def test_a_running_process_sees_a_refresh_and_keeps_what_it_lacks(mirror, home, workspace_with):
    from genai_prices.data_units import unit_data

    older = rates_for("anthropic:claude-opus-5", workspace_with(), 0)
    assert rates_for(NEW, workspace_with(), 0) is None
    mirror.pages["/prices"] = (200, {"units": unit_data, "providers": listing()})
    refreshed = await price_list.refresh(home, mirror.prices)
    assert rates_for(NEW, workspace_with(), 0) == Rates(Decimal(2), Decimal(8))
    assert rates_for("anthropic:claude-opus-5", workspace_with(), 0) == older is not None
    assert rates_for("openai:gpt-5.6-luna", workspace_with(), 0)
    assert prices_date() == refreshed.day


@pytest.mark.parametrize(
    "download",
    ["<html>Sign in</html>", '[{"id": "anthr', [], {}, [{"id": 1}], listing(-1), listing(api_pattern="(")],
    ids=["page", "cut", "empty", "object", "shape", "negative", "pattern"],
)
async def test_a_malformed_download_keeps_the_old_prices(mirror, home, workspace_with, download):
    await price_list.refresh(home, mirror.prices)
    mirror.pages["/prices"] = (200, download)
    with pytest.raises(price_list.BadPrices):
        await price_list.refresh(home, mirror.prices)
    assert rates_for(NEW, workspace_with(), 0).input == 2


@pytest.mark.parametrize("stored", ["{", json.dumps({"downloaded": "2020-01-01", "list": listing()})])
def test_a_damaged_or_older_download_gives_way_to_the_installed_list(home, workspace_with, stored):
    (home / "prices.json").write_text(stored)
    assert rates_for(NEW, workspace_with(), 0) is None
    assert prices_date() > date(2026, 1, 1)


async def test_a_program_with_a_home_of_its_own_reads_the_prices_there(mirror, tmp_path):
    await price_list.refresh(tmp_path / "home", mirror.prices)
    async with open_team(write_workspace(tmp_path / "shop", {"front": {}}), home=tmp_path / "home") as team:
        assert rates_for(NEW, team.workspace, 0)
    assert rates_for(NEW, team.workspace, 0) is None
