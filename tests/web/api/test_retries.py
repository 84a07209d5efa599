import asyncio
import threading

import httpx

from chat_app.web.app import create_app
from tests.support.model_server import MODEL, ModelServer
from tests.support.serving import serving_app
from tests.support.workspaces import write_workspace

BODY = {"model": "bank", "messages": [{"role": "user", "content": "Pay the rent."}]}


async def test_the_retry_of_a_request_that_hung_up_gets_its_turn(desk, tmp_path, monkeypatch):
    asked, hung_up = threading.Event(), threading.Event()

    def reply(_):
        asked.set()
        hung_up.wait(60)
        return "Paid."

    with ModelServer(reply) as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        await desk.add_workspace(write_workspace(tmp_path / "bank", {"front": {}}, model=MODEL))
        app = create_app(desk)
        async with serving_app(app) as address, httpx.AsyncClient(trust_env=False, timeout=60) as http:

            async def send(retry):
                headers = {"x-stainless-retry-count": str(retry)}
                return (await http.post(f"{address}/v1/chat/completions", json=BODY, headers=headers)).json()

            first = asyncio.create_task(send(0))
            assert await asyncio.to_thread(asked.wait, 60)
            first.cancel()
            await asyncio.wait([first])
            await http.get(f"{address}/healthz")  # The server has seen the hang-up by then.
            hung_up.set()

            assert (await send(1))["frontdesk"]["answer"] == "Paid."
            assert len(model.requests) == 1
            await send(1)  # That turn has been delivered, so this is the retry of another request.
            assert len(model.requests) == 2
            assert not app.state.retries.undelivered
