"""`GET /widget.js`: the loader that a company's site includes, filled in for one workspace."""

import json
import re
from functools import cache
from hashlib import sha256
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

from chat_app.text.catalogue import LANGUAGES, catalogue
from chat_app.views.brand import DEFAULT_COLOUR, branding_of, readable_on
from chat_app.workspace.folders import bundled
from chat_app.workspace.workspace import Workspace

_HEADERS = {"cache-control": "public, max-age=300", "access-control-allow-origin": "*"}
_LONGEST_NAME = 80
_LONGEST_ORIGINS = 700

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
    script = loader_for(found) if found else _filled({"workspace": workspace[:_LONGEST_NAME], "origins": []})
    headers = _HEADERS | {"etag": f'W/"{sha256(script.encode()).hexdigest()[:16]}"'}
    if headers["etag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(script, media_type="text/javascript", headers=headers)


def loader_for(workspace: Workspace) -> str:
    settings, origins = workspace.settings, workspace.settings.website.origins
    colour = settings.brand.colour or DEFAULT_COLOUR
    brand = f"aside {{ --brand: {colour}; --on-brand: {readable_on(colour)}; }}"
    return _filled(
        {
            "workspace": workspace.id,
            # A long list would outgrow the script. The frame's own policy keeps other sites out either way.
            "origins": origins if len(json.dumps(origins)) <= _LONGEST_ORIGINS else None,
            "name": branding_of(workspace).name[:_LONGEST_NAME],
            "language": settings.language,
            "words": {language: catalogue(language)["launcher"] for language in LANGUAGES},
            "styles": re.sub(r"\s*([{};,:])\s+", r"\1", _compact("launcher.css") + brand),
        }
    )


def _filled(site: dict[str, Any]) -> str:
    values = json.dumps(site, separators=(",", ":"), ensure_ascii=False)
    return _compact("loader.js").replace("(SITE)", f"({values})")


@cache
def _compact(name: str) -> str:
    """The file without indentation, blank lines, or lines that are only a comment."""
    text = (bundled("public") / "widget" / name).read_text(encoding="utf-8")
    return re.sub(r"(?m)^ *(//.*\n|/\*.*\*/\n|\n)?", "", text)
