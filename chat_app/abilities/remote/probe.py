"""Checks that a remote specialist can be reached. It asks no question, since one could make it act."""

import asyncio
from contextlib import aclosing
from datetime import UTC, datetime

from chat_app.abilities.remote.call import RemoteCall, RemoteFailure
from chat_app.abilities.remote.http import client_for, status_failure
from chat_app.abilities.remote.openai import endpoint_urls
from chat_app.engine.secrets import Secrets
from chat_app.engine.specialist import Question
from chat_app.workspace.definitions import Agent
from chat_app.workspace.tools.context import Context
from chat_app.workspace.workspace import Workspace

_SECONDS = 10


async def probe(workspace: Workspace, agent: Agent) -> str:
    """What is wrong, in English. Empty if its server answers and does not refuse the key."""
    assert agent.remote
    ctx = Context(workspace.default_person, "", "", datetime.now(UTC), {}, {}, str)
    call = RemoteCall(workspace, agent, agent.remote, Question("", "", (), {}, (), ctx, lambda _: None))
    try:
        async with asyncio.timeout(_SECONDS), client_for(call) as client:
            url = endpoint_urls(call, "/models")[0] if agent.remote.openai else call.address
            async with aclosing(await client.send(client.build_request("GET", url), stream=True)) as response:
                # Many agents serve nothing at that address, so only a refusal or a fault counts.
                if response.status_code in (401, 403, 500, 502, 503, 504) or response.is_redirect:
                    raise status_failure(response.status_code, response.reason_phrase)
    except TimeoutError:
        return call.say("remote.timeout", agent=agent.name, seconds=_SECONDS)
    except RemoteFailure as failure:
        return Secrets(workspace, []).mask(failure.detail)
    return ""
