import httpx
import pytest

from chat_app.web.app import create_app
from tests.support.workspaces import write_workspace


@pytest.fixture
async def shop(desk, tmp_path):
    """A browser without a screen, on a small workspace. `shop.app` and `shop.desk` are behind it."""
    folder = write_workspace(
        tmp_path / "shop",
        {"clerk": {}},
        title="Corner <Shop>",
        brand={"colour": "#7c3aed"},
        sees={"operator": "agents"},
        people={"ana": {"name": "Ana"}, "omar": {"name": "Omar", "role": "operator"}},
    )
    await desk.add_workspace(folder)
    app = create_app(desk)
    transport, headers = httpx.ASGITransport(app), {"accept": "text/html"}
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost", headers=headers) as client:
        client.app, client.desk = app, desk
        yield client
