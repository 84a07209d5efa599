"""What the buttons of the chat do. Each names its target by id alone, and the desk decides who may."""

from fastapi import APIRouter, UploadFile
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel, Field

from chat_app.desk import deciding, handoffs
from chat_app.desk.access import has_role
from chat_app.desk.errors import Refused
from chat_app.desk.files import takes_uploads
from chat_app.views import html
from chat_app.web.chat.rendering import render
from chat_app.web.chat.seat import CurrentSeat, Seat
from chat_app.web.chat.socket import tab_of

router = APIRouter()


class Decision(BaseModel):
    approve: bool
    reason: str | None = Field(None, max_length=500)


@router.post("/approvals/{approval_id}")
async def decide(seat: CurrentSeat, approval_id: str, decision: Decision) -> dict[str, str]:
    turn = await seat.desk.decide(seat.person, approval_id, approve=decision.approve, reason=decision.reason)
    return {"status": turn.status}


@router.post("/approvals/{approval_id}/withdraw")
async def withdraw(seat: CurrentSeat, approval_id: str) -> None:
    await deciding.withdraw(seat.desk, seat.person, approval_id)


@router.post("/project/file")
async def attach(seat: CurrentSeat, session_id: str, file: UploadFile) -> dict[str, str]:
    if not takes_uploads(seat.workspace, seat.person):
        raise Refused("invalid", "files.no_reader")
    return {"id": await tab_of(seat, session_id).tray.put(file.filename or "", file.file)}


@router.post("/thread/{thread_id}/take-back")
async def take_back(seat: CurrentSeat, thread_id: str) -> None:
    await handoffs.take_back(seat.desk, seat.person, thread_id)


@router.get("/thread/{thread_id}/summary")
async def summary(seat: CurrentSeat, thread_id: str) -> HTMLResponse:
    """The lower part of the panel beside the chat."""
    turns = [turn for turn in await seat.own_turns(thread_id) if not turn.is_notice]
    if not turns:
        return HTMLResponse("")
    text = render(
        "summary.html",
        seat.reader,
        seat=seat,
        turns=turns,
        timeline=html.timeline_html(turns[-1], seat.reader),
        chart=html.cost_chart_html(turns, seat.reader) if len(turns) > 1 else "",
        may_draft=_may_draft(seat),
    )
    return HTMLResponse(text)


@router.get("/thread/{thread_id}/scenario")
async def scenario(seat: CurrentSeat, thread_id: str) -> Response:
    from chat_app.scenarios.drafting import draft_scenario

    turns = await seat.own_turns(thread_id)
    if not _may_draft(seat):
        raise Refused("forbidden", "chat.builders_only")
    try:
        text = draft_scenario(turns, seat.workspace)
    except ValueError:
        raise Refused("conflict", "chat.nothing_to_save") from None
    saved_as = {"content-disposition": f'attachment; filename="scenario-{turns[-1].id[:8]}.yaml"'}
    return Response(text, media_type="application/yaml", headers=saved_as)


def _may_draft(seat: Seat) -> bool:
    return seat.visitor.local or has_role(seat.person, seat.workspace.id, "builder")
