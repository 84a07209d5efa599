"""The tag that puts the chat on a website, what the workspace still lacks for it, and a preview."""

from urllib.parse import quote

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response

from chat_app.web.identity import public_address
from chat_app.web.pages.studio.base import CurrentStudio
from chat_app.web.pages.widget_script import loader_for

router = APIRouter()


@router.get("/studio/website")
async def website(studio: CurrentStudio) -> HTMLResponse:
    server = public_address(studio.page.request)
    return studio.render(
        "website",
        server=server,
        script=f"{server}/widget.js?workspace={quote(studio.id, safe='')}",
        settings=studio.page.workspace.settings,
    )


@router.get("/studio/website/preview")
async def preview(studio: CurrentStudio) -> HTMLResponse:
    """As an anonymous visitor. Where those are refused, local mode can sign in a pretend customer."""
    page, visitors = studio.page, studio.desk.visitors
    claims = {"sub": "studio-preview", "name": studio.t("website.pretend_customer")}
    pretends = page.visitor.local and not page.workspace.settings.guests
    return studio.render("website_preview", token=pretends and visitors.sign(studio.id, claims))


@router.get("/studio/website/widget.js")
async def preview_script(studio: CurrentStudio) -> Response:
    """Unlike /widget.js it is never cached, and it works before the workspace lists an origin."""
    return Response(loader_for(studio.page.workspace), media_type="text/javascript")
