import httpx
import pytest

from chat_app.web.app import create_app
from tests.support.studio import Screen, write_shop


@pytest.fixture
async def folder(desk, tmp_path):
    folder = write_shop(tmp_path, sees={"user": "agents"})
    await desk.add_workspace(folder)
    return folder


@pytest.fixture
async def visit(desk, folder):
    transport, headers = (
        httpx.ASGITransport(create_app(desk)),
        {"accept": "text/html", "accept-language": "en"},
    )
    async with httpx.AsyncClient(
        transport=transport, base_url="http://localhost", headers=headers, follow_redirects=True
    ) as client:

        async def visit(path="", person="bea", **query):
            return Screen(client, await client.get(f"/studio{path}", params={"as": person, **query}))

        visit.client = client
        yield visit
