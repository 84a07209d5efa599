"""`GET /widget.js`: the loader that a company's site includes, filled in for one workspace."""

import json
from functools import cache
from hashlib import sha256
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

from chat_app.text.catalogue import LANGUAGES, catalogue, nearest_language
from chat_app.views.brand import DEFAULT_COLOUR, branding_of, readable_on
from chat_app.workspace.folders import bundled
from chat_app.workspace.workspace import Workspace

_HEADERS = {"cache-control": "public, max-age=300", "access-control-allow-origin": "*"}
_LONGEST_NAME = 80
_MAX_BYTES = 19_999

router = APIRouter()


@router.get("/widget.js")
async def widget_script(request: Request, workspace: str = "") -> Response:
    """Always 200: a browser does not run a refusal, so it could not say what is wrong."""
    desk = request.app.state.desk
    public = {id: each for id, each in desk.workspaces.items() if each.settings.website.origins}
    if not workspace and len(public) == 1:
        (workspace,) = public
    # To a stranger, a workspace that is on no website looks like one that does not exist.
    found = (desk.workspaces if desk.mode.local else public).get(workspace)
    script = loader_for(found) if found else _filled({"workspace": workspace[:_LONGEST_NAME]})
    headers = _HEADERS | {"etag": f'W/"{sha256(script.encode()).hexdigest()[:16]}"'}
    if headers["etag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(script, media_type="text/javascript", headers=headers)


def loader_for(workspace: Workspace) -> str:
    """What a workspace or a new language could make large is put in only while the script has room."""
    settings, language = workspace.settings, nearest_language(workspace.settings.language)
    colour = settings.brand.colour or DEFAULT_COLOUR
    words = dict.fromkeys(LANGUAGES) | {language: catalogue(language)["launcher"]}
    site: dict[str, Any] = {
        "workspace": workspace.id,
        "name": branding_of(workspace).name[:_LONGEST_NAME],
        "language": language,
        "words": words,
        "styles": _minified("launcher.css") + f"aside{{--brand:{colour};--on-brand:{readable_on(colour)}}}",
    }
    # The origins only explain a refusal: the frame's own policy keeps other sites out.
    # A language that is left out is missing only from the launcher's labels, not from the panel.
    for other in LANGUAGES:
        site = _if_it_fits(site, words=site["words"] | {other: catalogue(other)["launcher"]})
    return _filled(_if_it_fits(site, origins=settings.website.origins))


def _if_it_fits(site: dict[str, Any], **more: Any) -> dict[str, Any]:
    return site | more if len(_filled(site | more).encode()) <= _MAX_BYTES else site


def _filled(site: dict[str, Any]) -> str:
    values = json.dumps(site, separators=(",", ":"), ensure_ascii=False)
    return _minified("loader.js").replace("(SITE)", f"({values})")


@cache
def _minified(name: str) -> str:
    from rcssmin import cssmin
    from rjsmin import jsmin

    minify = jsmin if name.endswith(".js") else cssmin
    return str(minify((bundled("public") / "widget" / name).read_text(encoding="utf-8")))
