"""Where an administrator exports or erases the data of a website's visitor."""

from functools import partial
from urllib.parse import quote

from fastapi import APIRouter, Response

from chat_app.desk.access import Member
from chat_app.desk.errors import Refused
from chat_app.web.downloads import archive_reply
from chat_app.web.pages.layout import CurrentPage, Page
from chat_app.web.pages.privacy import render_privacy

router = APIRouter(prefix="/privacy/customers")


@router.post("")
async def find(page: CurrentPage) -> Response:
    """A POST, which keeps the website's id for them out of addresses and logs."""
    data = page.visitor.desk.customer_data
    look_up = data.by_label if page.typed("kind") == "label" else data.by_customer_id
    try:
        customer = await look_up(page.person, page.workspace.id, page.typed("who"))
    except Refused as refusal:
        if refusal.reason == "forbidden":
            raise
        return await render_privacy(page, not_found=refusal.sentence(page.reader.language))
    return page.redirect(_path(customer))


@router.get("/{customer}")
async def show(page: CurrentPage, customer: str) -> Response:
    return await _render(page, await _get(page, customer))


@router.get("/{customer}/export")
async def export(page: CurrentPage, customer: str) -> Response:
    write = partial(page.visitor.desk.customer_data.export, page.person, await _get(page, customer))
    return await archive_reply("customer-data.zip", write)


@router.post("/{customer}/erase")
async def erase(page: CurrentPage, customer: str) -> Response:
    found = await _get(page, customer)
    if not page.typed("sure"):
        return await _render(page, found, page.reader.t("privacy.not_sure"))
    await page.visitor.desk.customer_data.erase(page.person, found)
    return page.redirect("/privacy", page.reader.t("visitors.erased"))


async def _get(page: Page, id: str) -> Member:
    return await page.visitor.desk.customer_data.get(page.person, page.workspace.id, id)


async def _render(page: Page, customer: Member, error: str = "") -> Response:
    data = page.visitor.desk.customer_data
    return page.render(
        "privacy_customer.html",
        400 if error else 200,
        customer=customer,
        held=await data.held_on(page.person, customer),
        may_export=data.may_export(page.person, page.workspace.id),
        path=_path(customer),
        error=error,
    )


def _path(customer: Member) -> str:
    return f"{router.prefix}/{quote(customer.id, safe='')}"
