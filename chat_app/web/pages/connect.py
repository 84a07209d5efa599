"""Connect a model: choose a provider, give its key, pick a model and see the checks."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi.responses import Response

from chat_app.desk.connect.connector import Attempt, NotListed
from chat_app.desk.errors import Refused
from chat_app.models.checks import OFFLINE
from chat_app.models.endpoints import COMPATIBLE, SERVICES, public_url, typed_url, usual_url
from chat_app.views.diagnosis import cost_sentence
from chat_app.web.links import Link, chat_path
from chat_app.web.pages.layout import CurrentPage, Page

router = APIRouter()
links = [Link("connect.title", "/connect", local_only=True, for_customers=False)]


def _local_page(page: CurrentPage) -> Page:
    page.visitor.desk.connector.require_local()
    return page


LocalPage = Annotated[Page, Depends(_local_page)]


@router.get("/connect")
async def show(page: LocalPage) -> Response:
    if attempt_id := page.typed("attempt"):
        return _model_page(page, page.visitor.desk.connector.attempt(attempt_id))
    return _provider_page(page)


@router.post("/connect/models")
async def list_models(page: LocalPage) -> Response:
    connector, form = page.visitor.desk.connector, page.form
    try:
        if "stored" in form:
            attempt = await connector.begin_again(page.workspace)
        else:
            # From the form alone, never the address, which logs and the browser's history keep.
            provider, address, key = (str(form.get(name, "")) for name in ("provider", "address", "key"))
            attempt = await connector.begin(page.workspace, provider, address, key)
    except NotListed as failure:
        finding = failure.finding
        error = f"{finding.sentence(page.reader.language)}\n{finding.detail}".strip()
        field = "stored" if "stored" in form else "key" if failure.check == "key" else "address"
        return _provider_page(page, {field: error})
    return page.redirect("/connect", thread=_thread(page), attempt=attempt.id)


@router.post("/connect/check")
async def check(page: LocalPage) -> Response:
    connector = page.visitor.desk.connector
    attempt = connector.attempt(page.typed("attempt"))
    if "anyway" in page.form:
        await connector.connect_without_tools(attempt.id)
    else:
        try:
            model = page.typed("typed").strip() or page.typed("model")
            await connector.check_and_connect(page.workspace, attempt.id, model)
        except Refused as refusal:
            if refusal.reason != "invalid":
                raise
            return _model_page(page, attempt, refusal.sentence(page.reader.language))
    return page.redirect("/connect", thread=_thread(page), attempt=attempt.id)


@router.post("/connect/disconnect")
async def disconnect(page: LocalPage) -> Response:
    await page.visitor.desk.connector.disconnect()
    return page.redirect("/connect", page.reader.t("connect.disconnected"), thread=_thread(page))


def _provider_page(page: Page, errors: dict[str, str] | None = None) -> Response:
    connected = page.visitor.desk.connector.current()
    provider, address = str(page.form.get("provider", "")), str(page.form.get("address", "")).strip()
    usual = {name: usual_url(service, page.workspace.env) for name, service in SERVICES.items()}
    if usual[COMPATIBLE] == SERVICES[COMPATIBLE].url:
        usual[COMPATIBLE] = ""
    hosted = {name: each.title for name, each in SERVICES.items() if each.price_list and name != COMPATIBLE}
    own = {name: each.title for name, each in SERVICES.items() if not each.price_list}
    return page.render(
        "connect.html",
        400 if errors else 200,
        **_common(page),
        errors=errors or {},
        connected=connected and (connected.name, public_url(connected.base_url), bool(connected.key)),
        groups={
            page.reader.t("connect.hosted"): hosted,
            page.reader.t("connect.local"): own | {COMPATIBLE: page.reader.t("connect.compatible")},
        },
        usual={name: public_url(url) for name, url in usual.items()},
        provider=provider,
        # What was refused may hold a key.
        address=address if provider in SERVICES and typed_url(SERVICES[provider], address) else "",
    )


def _model_page(page: Page, attempt: Attempt, error: str = "") -> Response:
    diagnosis, connected = attempt.diagnosis, page.visitor.desk.connector.current()
    checked = diagnosis.model.partition(":")[2] if diagnosis else ""
    return page.render(
        "connect_model.html",
        400 if error else 200,
        **_common(page),
        error=error,
        attempt=attempt.id,
        address=public_url(attempt.base_url),
        models=attempt.models,
        chosen=checked or SERVICES[attempt.provider].suggested,
        diagnosis=diagnosis,
        cost=diagnosis and cost_sentence(diagnosis, page.reader),
        is_connected=connected == attempt.connection(checked),
    )


def _common(page: Page) -> dict[str, Any]:
    thread = _thread(page)
    back = chat_path(page.workspace.id, page.person, thread)
    return {"thread": thread, "back": back, "outranked": _outranked(page)}


def _thread(page: Page) -> str | None:
    """The conversation to go back to. The chat checks whose it is."""
    return page.request.query_params.get("thread") or None


def _outranked(page: Page) -> str:
    """Says what keeps a connected model from answering here, if anything does."""
    if override := page.visitor.desk.config.model:
        return page.reader.t("connect.overridden", model=override)
    workspace = page.workspace
    default = "" if workspace.settings.model == OFFLINE else workspace.settings.model
    named = {agent.model or default for agent in workspace.agents.values() if not agent.archived}
    named -= {"", workspace.connected.name if workspace.connected else ""}
    return page.reader.t("connect.named", models=page.reader.listed(sorted(named))) if named else ""
