import pytest
from bs4 import BeautifulSoup

from chat_app.web.links import Link
from chat_app.web.pages.layout import CSRF_COOKIE, CurrentPage


@pytest.fixture
def saved(shop):
    """Adds a form for operators, and gives what it has saved."""
    saved = []

    @shop.app.post("/save")
    async def save(page: CurrentPage):
        page.require("operator")
        saved.append(page.typed("note"))
        return page.redirect("/estimate", notice=f"Guardado: {saved[-1]}")

    return saved


def parsed(response):
    return BeautifulSoup(response.text, "html.parser")


async def test_a_page_wears_the_workspaces_brand_and_speaks_the_browsers_language(shop):
    page = parsed(await shop.get("/estimate", headers={"accept-language": "es-AR,en;q=0.5"}))
    assert page.title.string == "¿Un agente o un equipo? · Corner <Shop>"
    assert (page.html["lang"], page.html["style"]) == ("es", "--fd-brand: #7c3aed")
    assert page.select_one("[aria-current]")["href"] == "/estimate?workspace=shop&as=ana"


async def test_navigation_offers_each_role_its_own_pages(shop):
    shop.app.state.links.append(Link("receipt.title", "/only/{workspace}", roles=("operator",)))
    assert "/only/" not in (await shop.get("/estimate?as=ana")).text
    assert "/only/shop?as=omar" in (await shop.get("/estimate?as=omar")).text


@pytest.mark.parametrize("token", [None, "", "stale", "caducó"])
async def test_a_form_without_its_token_changes_nothing(shop, saved, token):
    await shop.get("/estimate")
    response = await shop.post(
        "/save?as=omar", data={"note": "x"} | ({} if token is None else {"csrf": token})
    )
    assert (response.status_code, saved) == (403, [])
    assert "This form has expired" in parsed(response).main.get_text()


async def test_a_form_with_its_token_is_saved_and_its_notice_shown_once(shop, saved):
    token = parsed(await shop.get("/tokens")).select_one("[name=csrf]")["value"]
    form = {"note": "<b>;\r\n好", "csrf": token}
    page = parsed(await shop.post("/save?as=omar", data=form, follow_redirects=True))
    assert saved == ["<b>;\n好"]
    assert page.select_one(".fd-notice").string == "Guardado: <b>;\n好"
    assert parsed(await shop.get("/estimate")).select_one(".fd-notice") is None


async def test_a_refusal_is_a_page_with_its_status(shop, saved):
    assert (await shop.get("/estimate?workspace=nowhere")).status_code == 404
    response = await shop.post("/save?as=ana", headers={"x-csrf-token": shop.cookies[CSRF_COOKIE]})
    assert (response.status_code, saved) == (403, [])
    assert "Your role does not open this page" in parsed(response).main.get_text()


async def test_an_error_stands_beside_its_field_and_what_was_typed_is_kept(shop):
    response = await shop.get("/estimate", params={"shared": '-5"><b>', "parts": "900, 800"})
    page = parsed(response)
    (wrong,) = page.select("[aria-invalid]")
    assert (response.status_code, wrong["value"]) == (400, '-5"><b>')
    assert "whole number" in page.find(id=wrong["aria-describedby"].split()[-1]).string
    assert page.find(id="parts")["value"] == "900, 800"


async def test_a_text_too_long_for_the_tokens_page_is_refused_and_kept(shop):
    await shop.get("/estimate")
    response = await shop.post("/tokens", data={"text": "a" * 100_001, "csrf": shop.cookies[CSRF_COOKIE]})
    page = parsed(response)
    assert (response.status_code, len(page.textarea.string.strip())) == (400, 100_001)
    assert "Shorten it to 100,000" in page.select_one("[role=alert]").string
