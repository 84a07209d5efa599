from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from chat_app.engine.steps import Source
from chat_app.views.reader import Reader
from chat_app.views.receipt import receipt
from chat_app.workspace.definitions import Brand
from tests.support.turns import agent, consulting_turn, model_call, step, turn, workspace


def written(turns, harbour=None, language="en", depth="simple"):
    harbour = harbour or workspace()
    return BeautifulSoup(receipt(turns, harbour, Reader.of(harbour, language, depth)), "html.parser")


def test_it_holds_the_question_answer_specialists_tools_sources_checks_and_cost():
    asked = consulting_turn()
    asked.steps.append(step("guardrail", "personal_data", output="A card number was masked."))
    text = written([asked]).body.get_text()
    for words in (asked.message, "small dogs are welcome [2]", "Billing and Rules", "Invoice 88 is paid."):
        assert words in text
    for words in (
        "Rules › Pets · page 3",
        "A card number was masked.",
        "$0.0149",
        "10,000 conversations",
    ):
        assert words in text
    assert not any(jargon in text for jargon in ("{", "token", "JSON", "find_invoice"))


@pytest.mark.parametrize("depth", ["simple", "detailed"])
def test_whatever_was_typed_or_answered_it_loads_nothing_and_runs_nothing(depth):
    odd = '<script>x()</script><img src="/a.png"> ![b](/b.png) ![c][d] [e](javascript:x())\n\n[d]: /d.png'
    tool = step("tool", odd, input={odd: odd}, output=[{odd: odd}], details={"says": odd})
    asked = step("agent", "billing", input={"question": odd}, output=odd, details={"title": odd})
    said = turn(
        tool, asked, message=odd, answer=odd, sources=[Source(odd, odd, odd)], shown=[{"choices": [odd]}]
    )
    page = written([said], workspace(agent("concierge", name=odd), title=odd), depth=depth)
    assert not page.select("script, link, iframe, [href^='javascript']")
    assert [image["src"][:5] for image in page.select("[src]")] == ["data:"]
    assert "url(" not in page.style.string and "@import" not in page.style.string
    assert page.select_one(".fd-asked .fd-typed").string == odd


def test_it_holds_only_what_the_role_may_see():
    text = str(written([consulting_turn(sight="agents")], depth="detailed").body)
    assert "Billing" in text
    assert not any(hidden in text for hidden in ("$", "invoice_number", "Are dogs allowed?", "house"))


def test_a_conversation_adds_its_total_and_a_chart_in_the_readers_language():
    page = written([turn(model_call()), turn(model_call(usage=(1900, 80, 0)), number=2)], language="zh-TW")
    assert page.html["lang"] == "zh"
    assert [bar["title"] for bar in page.select(".fd-columns li")] == [
        "第 1 条消息：US$0.0039",
        "第 2 条消息：US$0.0069",
    ]
    assert "US$0.0108" in page.header.get_text()


def test_it_carries_the_workspaces_brand_inside_itself(tmp_path):
    (tmp_path / "logo.PNG").write_bytes(b"picture")
    branded = workspace(brand=Brand(name="Acme", logo="logo.PNG", colour="#123456"))
    page = written([], replace(branded, folder=tmp_path))
    assert page.img["src"] == "data:image/png;base64,cGljdHVyZQ=="
    assert (page.title.string, page.html["style"]) == ("Receipt · Acme", "--fd-brand: #123456")


def test_an_agents_instructions_stay_out_of_it():
    assert "Never discount" not in str(
        written([turn(model_call(prompt="Never discount."))], depth="detailed")
    )
