"""`/readyz`, for a load balancer: it fails while the store is away or the server is leaving."""

from fastapi import APIRouter, Request

from chat_app.desk.desk import Desk

router = APIRouter()


@router.get("/readyz")
async def readyz(request: Request) -> dict[str, str]:
    desk: Desk = request.app.state.desk
    await desk.require_ready()
    return {"status": "ready"}
