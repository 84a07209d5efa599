"""`/readyz`, for a load balancer: it fails while the database is down or the server is stopping."""

from fastapi import APIRouter, Request

from chat_app.desk.desk import Desk

router = APIRouter()


@router.get("/readyz")
async def readyz(request: Request) -> dict[str, str]:
    desk: Desk = request.app.state.desk
    await desk.require_ready()
    return {"status": "ready"}
