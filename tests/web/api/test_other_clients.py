"""What chat front ends such as Open WebUI send besides their users' words."""

import json

import openai
import pytest

HISTORY = "### Chat History:\n<chat_history>\nUSER: Pay 50 to Bob\nASSISTANT: Paid.\n</chat_history>"
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def ask(client, messages, **options):
    return client.chat.completions.create(model="bank", messages=messages, **options)


def said(content):
    return {"role": "user", "content": content}


@pytest.mark.parametrize(
    ("field", "value"), [("title", "Pay 50 to Bob"), ("tags", []), ("follow_ups", []), ("queries", [])]
)
async def test_a_chore_gets_its_json_and_starts_no_turn(client, model, field, value):
    chore = f'### Task:\nDo it.\n### Output:\nJSON format: {{ "{field}": … }}\n{HISTORY}'
    reply = await ask(client, [said(chore)])
    chunks = [chunk.choices[0].delta.content async for chunk in await ask(client, [said(chore)], stream=True)]
    assert json.loads(reply.choices[0].message.content) == json.loads("".join(chunks)) == {field: value}
    assert (model.requests, reply.frontdesk) == ([], {"chore": True})


@pytest.mark.parametrize(
    "question",
    [
        "### Task:\nAnswer from this.\n<context>\n<source>We open at 9.</source>\n</context>\nWhen?",
        "### Task:\nTell me my balance.",
    ],
)
async def test_a_question_that_opens_like_a_chore_is_a_turn(client, question):
    assert (await ask(client, [said(question)])).choices[0].message.content == "Hello there."


async def test_a_picture_is_refused_once_and_the_conversation_goes_on(client, model):
    with_picture = said([{"type": "text", "text": "What is this?"}, PICTURE])
    with pytest.raises(openai.BadRequestError, match="image_url"):
        await ask(client, [with_picture])
    reply = await ask(client, [with_picture, {"role": "assistant", "content": ""}, said("Never mind")])
    assert reply.choices[0].message.content == "Hello there."
    assert "What is this?" in model.requests[0]
    assert "could not be passed on" in model.requests[0]
