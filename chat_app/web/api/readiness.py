"""`/readyz`, for a load balancer: it fails while the store is away or the server is leaving."""

from fastapi import APIRouter, Request
from sqlalchemy import select

from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused

router = APIRouter()


@router.get("/readyz")
async def readyz(request: Request) -> dict[str, str]:
    desk: Desk = request.app.state.desk
    if desk.running.draining:
        raise Refused("busy", "desk.busy")
    await desk.db.read(lambda connection: connection.scalar(select(1)))
    return {"status": "ready"}
