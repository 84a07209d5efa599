import asyncio
import threading

import httpx
import pytest
from sqlalchemy import delete

from chat_app.store.tokens import tokens
from tests.support.accounts import add_account
from tests.support.model_server import MODEL, ModelServer
from tests.support.serving import serving
from tests.support.workspaces import write_workspace


@pytest.mark.parametrize("stream", [False, True])
async def test_a_key_revoked_during_a_turn_does_not_get_the_answer(desk, tmp_path, monkeypatch, stream):
    asked, revoked = threading.Event(), threading.Event()

    def reply(_):
        asked.set()
        revoked.wait(60)
        return "The code is 4471."

    with ModelServer(reply) as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        await desk.add_workspace(write_workspace(tmp_path / "bank", {"front": {}}, model=MODEL))
        ada = await add_account(desk, "ada", bank="user")
        body = {"model": "bank", "messages": [{"role": "user", "content": "Hello"}], "stream": stream}
        async with serving(desk) as address, httpx.AsyncClient(trust_env=False, timeout=60) as http:
            request = http.post(f"{address}/v1/chat/completions", json=body, headers=ada.headers)
            sent = asyncio.create_task(request)
            assert await asyncio.to_thread(asked.wait, 60)
            await desk.db.write(lambda connection: connection.execute(delete(tokens)))
            revoked.set()
            response = await sent

    assert "4471" not in response.text
    assert "authentication_error" in response.text
