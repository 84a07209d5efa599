"""The web application: every page and API route, behind one guard. `web.chat` adds the chat to it."""

import pkgutil
from collections.abc import Collection, Iterator
from importlib import import_module
from os import PathLike
from types import ModuleType
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.store.database import StoreUnavailable
from chat_app.web import api, pages, widget
from chat_app.web.api.retries import Retries
from chat_app.web.guard import Guard, http_error_reply
from chat_app.web.identity import language_of
from chat_app.web.links import sign_in_path
from chat_app.web.origins import Cors
from chat_app.web.pages.layout import refusal_page
from chat_app.web.statuses import STATUS
from chat_app.web.submissions import RecordReplies
from chat_app.workspace.folders import bundled


class CachedFiles(StaticFiles):
    def __init__(self, directory: PathLike[str], caching: str = "no-cache") -> None:
        super().__init__(directory=directory)
        self.caching = caching

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["cache-control"] = self.caching
        return response


def create_app(desk: Desk, hosts: Collection[str] = ()) -> FastAPI:
    """`hosts` are the names that it answers to, besides loopback's."""
    app = FastAPI(
        openapi_url=None,
        exception_handlers={
            Refused: explain,
            HTTPException: explain_http_error,
            StoreUnavailable: explain_store_down,
            RequestValidationError: explain_invalid_request,
        },
    )
    app.state.desk = desk
    app.state.links = []
    app.state.retries = Retries()
    app.add_middleware(RecordReplies)
    app.add_middleware(Guard, hosts=hosts)
    app.add_middleware(Cors, desk=desk)  # Outermost, so that a page can read the guard's refusals too.
    app.add_api_route("/healthz", healthz)
    app.mount("/public", CachedFiles(bundled("public")))
    for module in _modules(pages, api, widget):
        if hasattr(module, "router"):
            app.include_router(module.router)
            app.state.links += getattr(module, "links", [])
    app.state.links = [link for link in app.state.links if link.is_offered(local=desk.mode.local)]
    return app


async def healthz() -> dict[str, str]:
    return {"status": "ok"}


async def explain(request: Request, refusal: Refused) -> Response:
    sentence, status = refusal.sentence(language_of(request)), STATUS[refusal.reason]
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": sentence}, status)
    if refusal.reason == "unknown":
        return RedirectResponse(sign_in_path(request), 303)
    return refusal_page(request, sentence, status)


async def explain_store_down(request: Request, _: StoreUnavailable) -> Response:
    return await explain(request, Refused("unavailable", "desk.unavailable"))


async def explain_http_error(request: Request, error: HTTPException) -> Response:
    return http_error_reply(request, error)


async def explain_invalid_request(_: Request, invalid: RequestValidationError) -> Response:
    """FastAPI's own handler echoes the input, which may be huge, or a NaN or bytes that JSON cannot hold."""
    faults = [{key: fault[key] for key in ("type", "loc", "msg")} for fault in invalid.errors()[:10]]
    return JSONResponse({"detail": faults}, 422)


def _modules(*packages: ModuleType) -> Iterator[ModuleType]:
    for package in packages:
        for found in pkgutil.iter_modules(package.__path__):
            yield import_module(f"{package.__name__}.{found.name}")
