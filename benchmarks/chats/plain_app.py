"""The workload as Chainlit's documentation would have it written: its steps, its streaming, its sign-in, its
SQLAlchemy data layer and the `openai` client. It has no guardrails, limits or prices, and no model steps."""

import asyncio
import json
import os
from functools import partial

import chainlit as cl
from chainlit.data.sql_alchemy import SQLAlchemyDataLayer
from openai import AsyncOpenAI

from benchmarks.turns import workload

client = AsyncOpenAI(base_url=os.environ["MODEL_URL"], api_key="none")
BILLING_TOOLS = {
    function.__name__: cl.step(type="tool")(function)
    for function in (workload.find_invoice, workload.find_payment)
}


@cl.data_layer
def data_layer():
    return SQLAlchemyDataLayer(os.environ["STORE_URL"])


@cl.header_auth_callback
async def sign_in(headers):
    return cl.User(identifier="guest")


async def run(instructions, tools, question, screen):
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": question}]
    schemas = [{"type": "function", "function": {"name": name}} for name in tools]
    complete = partial(client.chat.completions.create, model="house", tools=schemas, stream=True)
    while True:
        text, calls = "", {}
        async for chunk in await complete(messages=messages):
            for choice in chunk.choices:
                if token := choice.delta.content:
                    text += token
                    await screen.stream_token(token)
                for call in choice.delta.tool_calls or ():
                    if call.id:
                        calls[call.index] = call.model_dump(exclude={"index"})
                    else:
                        calls[call.index]["function"]["arguments"] += call.function.arguments
        if not calls:
            return text
        messages.append({"role": "assistant", "tool_calls": list(calls.values())})
        wanted = [call["function"] for call in calls.values()]
        results = await asyncio.gather(*(tools[f["name"]](**json.loads(f["arguments"])) for f in wanted))
        for call, result in zip(calls.values(), results, strict=True):
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})


async def ask_billing(question):
    async with cl.Step(name="Billing", type="tool") as step:
        step.input = question
        return await run(workload.BILLING, BILLING_TOOLS, question, step)


@cl.on_message
async def on_message(message):
    answer = cl.Message(content="")
    await run(workload.CONCIERGE, {"ask_billing": ask_billing}, message.content, answer)
    await answer.send()
