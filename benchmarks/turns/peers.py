"""The workload on bare HTTP clients and on other frameworks, each at its lightest: no storage or tracing.

Each contender takes the server's URL and an AsyncExitStack, and returns a function that runs one turn.
"""

import asyncio
import json
from functools import partial

from benchmarks.turns.workload import BILLING, CONCIERGE, QUESTION, find_invoice, find_payment


def _by_hand(lines_of):
    """The least that does the work: no validation, limits, costs or errors."""

    async def run(instructions, tools, question):
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": question}]
        schemas = [{"type": "function", "function": {"name": name}} for name in tools]
        while True:
            text, calls = "", []
            async for line in lines_of(
                {"model": "house", "stream": True, "messages": messages, "tools": schemas}
            ):
                for choice in json.loads(line[6:])["choices"] if line.startswith("data: {") else ():
                    text += choice["delta"].get("content", "")
                    for call in choice["delta"].get("tool_calls", ()):
                        if "id" in call:
                            calls.append(call)
                        else:
                            calls[-1]["function"]["arguments"] += call["function"]["arguments"]
            if not calls:
                return text
            messages.append({"role": "assistant", "tool_calls": calls})
            uses = (tools[c["function"]["name"]](**json.loads(c["function"]["arguments"])) for c in calls)
            for call, result in zip(calls, await asyncio.gather(*uses), strict=True):
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})

    billing = partial(run, BILLING, {"find_invoice": find_invoice, "find_payment": find_payment})
    return partial(run, CONCIERGE, {"ask_billing": billing}, QUESTION)


async def bare_httpx(url, cleanup):
    import httpx

    return await _on_httpx(httpx.AsyncClient, url, cleanup)


async def bare_httpx_aiohttp(url, cleanup):
    from httpx_aiohttp import HttpxAiohttpClient

    return await _on_httpx(HttpxAiohttpClient, url, cleanup)


async def _on_httpx(client_class, url, cleanup):
    import httpx

    client = client_class(
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=20), timeout=None
    )
    await cleanup.enter_async_context(client)

    async def lines_of(body):
        async with client.stream("POST", f"{url}/chat/completions", json=body) as response:
            async for line in response.aiter_lines():
                yield line

    return _by_hand(lines_of)


async def bare_aiohttp(url, cleanup):
    import aiohttp

    session = await cleanup.enter_async_context(
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
    )

    async def lines_of(body):
        async with session.post(f"{url}/chat/completions", json=body) as response:
            async for line in response.content:
                yield line.decode()

    return _by_hand(lines_of)


async def agno(url, cleanup):
    from agno.models.openai import OpenAIChat

    return _on_agno(OpenAIChat(id="house", base_url=url, api_key="none"))


async def agno_openai(url, cleanup):
    from agno.models.openai import OpenAIResponses

    return _on_agno(OpenAIResponses(id="house", base_url=url, api_key="none", store=False))


async def agno_anthropic(url, cleanup):
    from agno.models.anthropic import Claude

    return _on_agno(Claude(id="house", api_key="none", client_params={"base_url": url.removesuffix("/v1")}))


def _on_agno(model):
    from agno.agent import Agent

    async def run(agent, question):
        events = agent.arun(question, stream=True)
        return "".join([event.content or "" async for event in events if event.event == "RunContent"])

    async def ask_billing(question: str) -> str:
        """Invoices and payments."""
        return await run(billing, question)

    billing = Agent(model=model, instructions=BILLING, tools=[find_invoice, find_payment], telemetry=False)
    concierge = Agent(model=model, instructions=CONCIERGE, tools=[ask_billing], telemetry=False)
    return partial(run, concierge, QUESTION)


async def openai_agents(url, cleanup):
    from openai import AsyncOpenAI

    import agents

    agents.set_tracing_disabled(True)
    client = await cleanup.enter_async_context(AsyncOpenAI(base_url=url, api_key="none"))
    model = agents.OpenAIChatCompletionsModel("house", client)

    async def run(agent, question):
        result = agents.Runner.run_streamed(agent, question)
        async for _ in result.stream_events():
            pass
        return result.final_output

    async def ask_billing(question: str) -> str:
        """Invoices and payments."""
        return await run(billing, question)

    def agent(name, instructions, *tools):
        return agents.Agent(
            name, instructions=instructions, model=model, tools=[*map(agents.function_tool, tools)]
        )

    billing = agent("Billing", BILLING, find_invoice, find_payment)
    return partial(run, agent("Concierge", CONCIERGE, ask_billing), QUESTION)
