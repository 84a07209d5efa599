"""A workspace's pretend website: the pages in its `website/` folder, with the widget on them.

It signs in whoever asks, so it exists only in local mode, whose tokens no other server accepts.
"""

from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import APIRouter, Depends
from fastapi.responses import FileResponse, RedirectResponse, Response
from jinja2 import FileSystemLoader, PackageLoader, TemplateError
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from chat_app.desk.errors import Refused
from chat_app.views.html import new_environment
from chat_app.web.links import Link, chat_path
from chat_app.web.pages.layout import CurrentPage, Page
from chat_app.workspace.definitions import Person
from chat_app.workspace.mistakes import WorkspaceError
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.document import read_yaml

_COOKIE = "frontdesk_pretend_visitor"
_VISITORS = "visitors.yaml"


class _PretendSiteLink(Link):
    def is_for(self, person: Person, workspace: Workspace) -> bool:
        return super().is_for(person, workspace) and _folder(workspace).is_dir()


class _Claims(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    sub: str
    name: str


router = APIRouter()
links = [_PretendSiteLink("website.title", "/website/{workspace}/", local_only=True, for_customers=False)]


async def _local_page(page: CurrentPage) -> Page:
    if not (page.visitor.local and _folder(page.workspace).is_dir()):
        raise Refused("not_found", "website.no_page")
    return page


LocalPage = Annotated[Page, Depends(_local_page)]


@router.get("/website/{workspace}/")
@router.get("/website/{workspace}/{name}")
async def show(page: LocalPage) -> Response:
    folder, path = _folder(page.workspace), page.request.path_params.get("name", "index.html")
    file = _public_files(folder).get(path)
    if file is None:
        raise Refused("not_found", "website.no_page")
    if file.suffix != ".html":
        return FileResponse(file)
    try:
        templates = new_environment(PackageLoader("chat_app.web.pages"), FileSystemLoader(folder))
        # By its text, as a name such as `privacy.html` would find our own template first.
        template = templates.from_string(file.read_text(encoding="utf-8"))
        return page.render(template, path=path, **_values(page, folder))
    except (TemplateError, UnicodeError, ValidationError, WorkspaceError) as error:
        raise Refused("invalid", "website.broken", why=error) from None


@router.post("/website/{workspace}/")
async def sign_in_or_out(page: LocalPage) -> Response:
    home = f"/website/{quote(page.workspace.id, safe='')}/"
    response = RedirectResponse(home + quote(page.typed("path"), safe=""), 303)
    response.set_cookie(_COOKIE, quote(page.typed("visitor"), safe=""), path=home, httponly=True)
    return response


def _folder(workspace: Workspace) -> Path:
    return workspace.folder / "website"


def _public_files(folder: Path) -> dict[str, Path]:
    files = (file for file in folder.iterdir() if file.is_file() and file.name != _VISITORS)
    return {file.name: file for file in files if not file.name.startswith((".", "_"))}


def _values(page: Page, folder: Path) -> dict[str, Any]:
    listed = read_yaml(folder / _VISITORS).root.value if (folder / _VISITORS).exists() else None
    visitors = TypeAdapter(list[_Claims], config={"title": _VISITORS}).validate_python(listed or [])
    chosen = unquote(page.request.cookies.get(_COOKIE, ""))
    visitor = next((each for each in visitors if each.sub == chosen), None)
    people = page.workspace.settings.people.values()
    return {
        "visitors": visitors,
        "visitor": visitor,
        "token": visitor
        and page.visitor.desk.visitors.sign(page.workspace.id, visitor.model_dump(mode="json")),
        "chat": chat_path(page.workspace.id, page.workspace.default_person),
        "operator": next((each for each in people if each.role in ("operator", "admin")), None),
    }
