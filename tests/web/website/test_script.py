"""What /widget.js serves, and who is served a pretend website."""

import re

import pytest

from chat_app.text.catalogue import LANGUAGES, catalogue
from chat_app.views.brand import readable_on
from chat_app.web.app import create_app
from chat_app.web.pages import widget_script
from chat_app.workspace.folders import bundled
from tests.support.accounts import add_account, client_of
from tests.support.visitors import bearer
from tests.support.workspaces import write_workspace


async def add(desk, folder, files=None, **settings):
    await desk.add_workspace(write_workspace(folder, {"front": {}}, files=files, **settings))


@pytest.mark.parametrize("query", ["", "?workspace=shop"])
async def test_anyone_gets_the_loader_in_under_20_kb_whatever_the_brand(desk, tmp_path, query):
    origins = [f"https://www.shop-{number}.example" for number in range(20)]
    brand = {"name": "店" * 500, "logo": "logo.svg"}
    files = {"logo.svg": f"<svg>{' ' * 50_000}</svg>"}
    await add(desk, tmp_path / "shop", files, website={"origins": origins}, brand=brand)
    desk.mode.local = False
    client = client_of(create_app(desk))

    script = await client.get(f"/widget.js{query}")

    assert script.headers["content-type"] == "text/javascript; charset=utf-8"
    assert origins[-1] in script.text
    assert len(script.content) < 20_000
    assert "max-age=300" in script.headers["cache-control"]
    again = await client.get(f"/widget.js{query}", headers={"if-none-match": script.headers["etag"]})
    assert again.status_code == 304


@pytest.mark.parametrize("languages", [0, 100])
@pytest.mark.parametrize("origins", [24, 70, 300])
async def test_no_number_of_origins_or_languages_makes_it_larger(
    desk, tmp_path, monkeypatch, origins, languages
):
    added = [f"a{n}" for n in range(languages)]
    monkeypatch.setattr(widget_script, "LANGUAGES", (*added, *LANGUAGES))
    monkeypatch.setattr(widget_script, "catalogue", lambda name: catalogue("zh" if name in added else name))
    website = {"origins": [f"https://{n}.shop.example" for n in range(origins)]}
    await add(desk, tmp_path / ("s" * 200), website=website, language="es", brand={"name": "𠮷" * 500})

    script = await client_of(create_app(desk)).get("/widget.js")

    assert "Cerrar el chat" in script.text
    assert len(script.content) < 20_000


async def test_a_workspace_on_no_website_looks_like_one_that_does_not_exist(desk, tmp_path):
    await add(desk, tmp_path / "payroll", brand={"name": "Merger plans"})
    desk.mode.local = False
    client = client_of(create_app(desk))

    real, unreal = [(await client.get(f"/widget.js?workspace={id}")).text for id in ("payroll", "nothing")]

    assert real.replace("payroll", "nothing") == unreal


@pytest.mark.parametrize(
    ("colour", "ink"),
    [("#0f766e", "#fff"), ("#ffe600", "#000"), ("#767676", "#fff"), ("#777777", "#000"), ("#ff0000", "#000")],
)
def test_the_launchers_icon_is_readable_on_any_brand_colour(colour, ink):
    assert readable_on(colour) == ink


async def test_with_accounts_the_pretend_site_is_gone_and_its_tokens_are_worthless(desk):
    await desk.add_workspace(bundled("agents") / "hotel")
    app = create_app(desk)
    client = client_of(app)
    page = await client.post("/website/hotel/", data={"visitor": "priya"}, follow_redirects=True)
    token = bearer(re.search(r'data-token="(.+?)"', page.text)[1])
    assert (await client.get("/v1/threads?workspace=hotel", headers=token)).status_code == 200

    admin = client_of(app, await add_account(desk, "tomas", hotel="admin"))

    assert (await client.get("/v1/threads?workspace=hotel", headers=token)).status_code == 401
    assert (await client.post("/v1/guests", json={"workspace": "hotel"})).status_code == 403
    assert (await admin.get("/website/hotel/")).status_code == 404
    assert (await admin.post("/website/hotel/", data={"visitor": "priya"})).status_code == 404
    assert "data-token" not in (await admin.get("/studio/website/preview")).text


async def test_a_pretend_site_signs_only_those_it_lists_and_serves_only_its_own_files(desk):
    await desk.add_workspace(bundled("agents") / "hotel")
    client = client_of(create_app(desk))

    page = await client.post("/website/hotel/", data={"visitor": "noor"}, follow_redirects=True)

    assert "This is a pretend website" in page.text
    assert "data-token" not in page.text
    for name in ("visitors.yaml", "_layout.html", "..%2Fworkspace.yaml", "missing.html"):
        assert (await client.get(f"/website/hotel/{name}")).status_code == 404


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"website/index.html": "{% if %}"}, "Expected an expression"),
        ({"website/index.html": "Hello", "website/visitors.yaml": "- {name: Ana}"}, "visitors.yaml"),
    ],
)
async def test_a_mistake_in_a_pretend_site_is_named(desk, tmp_path, files, named):
    await add(desk, tmp_path / "shop", files)

    page = await client_of(create_app(desk)).get("/website/shop/")

    assert page.status_code == 400
    assert named in page.text
