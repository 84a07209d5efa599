"""Titles, codes, links and languages in search, with no embedding model."""

import pytest

from chat_app.abilities.knowledge.document_language import OTHER, language_of
from chat_app.abilities.knowledge.passages import Passage
from chat_app.scenarios.fake_model import FakeModel, says
from chat_app.workspace.loader import load_workspace
from chat_app.workspace.mistakes import WorkspaceError
from tests.support.workspaces import converse, write_workspace

ENGLISH = "The ferry leaves at nine in the morning, and it is back by the end of the day."
SPANISH = "El barco sale a las nueve de la mañana, y vuelve por la tarde con los pasajeros."
POLISH = "Prom odpływa o dziewiątej rano i wraca do portu późnym wieczorem, jeśli pogoda będzie dobra."
SPELLINGS = ["KX-2041-B", "kx2041b", "KX 2041 B", "kx_2041.b", "KX2041-B"]


@pytest.mark.parametrize("written", SPELLINGS)
async def test_a_code_is_found_however_either_side_writes_it(shelf, written):
    shelf.put("parts.md", f"## Near\nKX-2041-C and KX-2014-B are gone.\n## Pump\nThe {written} costs 40.")
    shelf.put("prices.md", "# Prices\nWhat is the price of delivery? The price is 5.")
    for typed in [*SPELLINGS, "kx 2041 b"]:
        assert (await shelf.sections(f"what is the price of {typed}?"))[0] == "Pump", typed


@pytest.mark.parametrize(
    ("text", "question", "is_found"),
    [
        ("Article 4006-3813-33 is a pen.", "4006381333", True),
        ("Article 4006381333 is a pen.", "4006 3813 33", True),
        ("The Falcon 900 is a kettle.", "falcon900", True),
        ("型号AB-12的水壶", "ab12", True),
        ("It costs 12.50 a day.", "1250", False),
        ("It costs 19⁹⁹ a day.", "1999", False),
        ("The KX-2041-S is a pump.", "kx2041x", False),
    ],
)
async def test_what_is_joined_and_what_is_not(shelf, text, question, is_found):
    shelf.put("a.txt", text)
    assert bool(await shelf.search(question)) == is_found


@pytest.mark.parametrize("question", ["refunds", "reimbursement", "chargeback"])
async def test_front_matter_is_searched(shelf, question):
    matter = "title: Refunds\ndescription: About reimbursement.\nkeywords: [chargeback]"
    shelf.put("a.md", f"---\n{matter}\n---\n## Cards\n### Visa\nAllow ten days.")
    [hit] = await shelf.search(question)
    assert (hit.title, hit.headings, hit.link) == ("Refunds", ("Cards", "Visa"), None)


async def test_one_page_does_not_take_every_hit_when_another_is_close(shelf):
    shelf.put("piers.md", "".join(f"## Pier {number}\nThe ferry stops.\n" for number in range(8)))
    shelf.put("tickets.md", "## Tickets\nThe ferry takes cards and coins.")
    assert "tickets.md" in [hit.document for hit in await shelf.search("ferry")]


async def test_a_link_is_the_documents_own_or_else_from_the_bases_pattern(shelf):
    shelf.put("plans/free tier?.md", "Ferries are free.")
    shelf.put("own.md", "---\nurl: https://inn.example/trams\n---\nTrams are slow.")
    shelf.configure(links={"base": "https://help.example/{path}/#{name}"})
    assert (await shelf.search("ferry"))[
        0
    ].link == "https://help.example/plans/free%20tier%3F/#free%20tier%3F"
    assert (await shelf.search("tram"))[0].link == "https://inn.example/trams"


@pytest.mark.parametrize(
    "pattern", ["javascript:{path}", "https://{name}.example/", "https://a.example/{id}"]
)
def test_a_pattern_that_is_no_address_is_a_mistake(tmp_path, pattern):
    folder = write_workspace(tmp_path / "inn", {"clerk": {}}, links={"help": pattern})
    with pytest.raises(WorkspaceError, match="not a pattern for web addresses"):
        load_workspace(folder)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (ENGLISH, "English"),
        (SPANISH, "Spanish"),
        ("渡轮早上九点出发，Wi-Fi 免费。", "Chinese"),
        ("フェリーは九時に出ます。", "Japanese"),
        ("Паром отходит в девять утра.", OTHER),
        (POLISH, OTHER),
        ("Loft: 90; Suite: 120", ""),
    ],
)
def test_a_documents_language(text, language):
    assert language_of([Passage(text)]) == language


@pytest.mark.parametrize(
    ("texts", "told"),
    [
        ([SPANISH], "write your query in Spanish,"),
        ([SPANISH, ENGLISH], "in English or Spanish,"),
        ([POLISH], "Search in the documents' language."),
    ],
)
async def test_the_model_is_told_which_language_to_search_in(desk, tmp_path, texts, told):
    files = {f"knowledge/port/{number}.md": text for number, text in enumerate(texts)}
    folder = write_workspace(tmp_path / "inn", {"clerk": {"knowledge": ["port"]}}, files=files)
    with FakeModel(clerk=[says("Hello.")]) as model:
        await (await converse(desk, folder, model)).ask("Hello")
    assert told in model.requests[0].instructions
