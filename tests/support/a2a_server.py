"""An agent on the A2A SDK's own server, on loopback, whose work a test writes."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager

import uvicorn
from a2a import types
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.server.routes import create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route


def said(task, text):
    return task.new_agent_message([types.Part(text=text)])


class A2AAgent(AgentExecutor):
    def __init__(self, work, address, card, makes_tasks):
        self.work, self.address, self.makes_tasks = work, address, makes_tasks
        self.card = agent_card_to_dict(card)
        self.card_path = "/.well-known/agent-card.json"
        self.messages, self.requests = [], []
        self.began, self.cancelled = asyncio.Event(), asyncio.Event()
        self.intercept = lambda call: None
        """Given a JSON-RPC request, it may return the response to send in place of the SDK's."""

    async def execute(self, context, event_queue):
        self.messages.append(context.message)
        if self.makes_tasks and not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        self.began.set()
        await self.work(
            TaskUpdater(event_queue, context.task_id, context.context_id), context.get_user_input()
        )

    async def cancel(self, context, event_queue):
        self.cancelled.set()
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


@asynccontextmanager
async def a2a_agent(work, version="1.0", streaming=True, binding="JSONRPC", makes_tasks=True):
    """`await work(task, text)` answers each message, through the SDK's `TaskUpdater`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        card = types.AgentCard(
            name="Legal",
            description="Contracts.",
            version="1",
            supported_interfaces=[{"url": address, "protocol_binding": binding, "protocol_version": version}],
            capabilities={"streaming": streaming},
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
            skills=[{"id": "law", "name": "Law", "description": "Contracts.", "tags": ["law"]}],
        )
        agent = A2AAgent(work, address, card, makes_tasks)
        if version == "0.3":
            del agent.card["supportedInterfaces"]
        handler = DefaultRequestHandler(agent, InMemoryTaskStore(), card)
        [rpc] = create_jsonrpc_routes(handler, "/", enable_v0_3_compat=version == "0.3")

        async def call(request):
            return agent.intercept(json.loads(await request.body())) or await rpc.endpoint(request)

        async def get_card(request):
            return JSONResponse(agent.card, 200 if request.url.path == agent.card_path else 404)

        routes = [Route("/", call, methods=["POST"]), Route("/.well-known/{name}", get_card)]
        routed = Starlette(routes=routes + (create_rest_routes(handler) if binding == "HTTP+JSON" else []))

        async def app(scope, receive, send):
            agent.requests.append(Request(scope))
            await routed(scope, receive, send)

        settings = uvicorn.Config(app, log_config=None, lifespan="off", timeout_graceful_shutdown=1)
        server = uvicorn.Server(settings)
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield agent
        finally:
            server.should_exit = True
            await serving
            await handler.aclose()
