"""A builder who reads Spanish or Chinese is not shown the English of `check`."""

import pytest

from chat_app.text.catalogue import t
from tests.support.studio import BILLING, edit


@pytest.fixture(params=["es", "zh"])
def language(request, visit):
    visit.client.headers["accept-language"] = request.param
    return request.param


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ({"model": "openai:gpt-4o"}, "no_key"),
        ({"model": "anthropic:claude-3-opus-20240229"}, "retired_model"),
        ({"reasoning_effort": "huge"}, "other"),
        ({"limits.decisions": "1,5"}, "whole_number"),
    ],
)
async def test_a_mistake_or_warning_is_in_their_language(visit, language, typed, code):
    screen = await (await visit("/agents/billing")).press(t("studio.save", language), typed)
    assert t(f"studio.mistake_{code}", language, name=typed.get("model")) in screen.text
    assert not {"the", "is", "not", "cannot", "high"} & set(
        screen.soup.select_one("#piece-model").get_text(" ").split()
    )


async def test_a_broken_file_is_named_and_its_english_is_folded_away(folder, visit, language):
    (folder / "billing.yaml").write_text(BILLING + "memori: true\n")
    screen = await visit()
    assert t("studio.file_line", language, file="billing.yaml", line=5) in screen.text
    assert not screen.soup.select_one("[lang=en].st-report").find_parent("details").has_attr("open")


async def test_what_is_gone_is_told_by_the_agents_name(desk, folder, visit, language):
    await edit(desk, "billing", collaborators=["rules"])
    (folder / "rules.yaml").unlink()
    assert "Billing: " + t("studio.mistake_unknown_agent", language, name="rules") in (await visit()).text
