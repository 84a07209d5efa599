"""The audit log: who did what, and when."""

from fastapi import APIRouter, Response

from chat_app.text.catalogue import messages
from chat_app.views.people import name_of
from chat_app.views.tables import as_table
from chat_app.web.links import Link
from chat_app.web.pages.layout import CurrentPage

router = APIRouter()
links = [Link("audit.title", "/audit", roles=("admin",))]

_PAGE = 50


@router.get("/audit")
async def show(page: CurrentPage, actor: str = "", action: str = "", before: str = "") -> Response:
    desk, asking, reader = page.visitor.desk, (page.person, page.workspace.id), page.reader
    found = await desk.audit_log.entries(*asking, actor=actor, action=action, before=before, limit=_PAGE + 1)
    names = await desk.audit_log.names(*asking, (id for each in found for id in (each.actor, each.subject)))
    known = [key.removeprefix("action_") for key in messages("audit") if key.startswith("action_")]
    people = sorted({*names, *(entry.actor for entry in found), actor} - {""})
    return page.render(
        "audit.html",
        entries=found[:_PAGE],
        more=len(found) > _PAGE,
        actor=actor,
        action=action,
        people={person: name_of(person, names, reader) for person in people},
        name_of=lambda person: name_of(person, names, reader),
        actions={name: reader.t(f"audit.action_{name}") for name in known},
        as_table=as_table,
    )
