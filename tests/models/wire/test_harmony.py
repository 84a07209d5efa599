"""gpt-oss behind a server that does not parse its format."""

import pytest

from chat_app.models.protocol import ToolSchema
from chat_app.models.wire.output import VisibleText
from chat_app.models.written_calls import WrittenCalls

THOUGHT = "<|channel|>analysis<|message|>They ask for hours.<|end|><|start|>assistant"


def read(reply, size):
    streamed = []
    text = VisibleText(streamed.append)
    for start in range(0, len(reply), size):
        text.add(reply[start : start + size])
    text.finish()
    assert "".join(streamed) == text.text
    return text


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (f"{THOUGHT}<|channel|>final<|message|>At nine.<|return|>", "At nine."),
        ("analysisThey ask for hours.assistantfinalAt nine.", "At nine."),
        ("<|channel|>analysis<|message|>They ask for hours.", ""),
    ],
)
def test_the_analysis_channel_is_thinking(reply, answer, size):
    text = read(reply, size)
    assert (text.reasoning, text.text) == ("They ask for hours.", answer)


@pytest.mark.parametrize(
    "reply",
    [
        f"{THOUGHT}<|channel|>commentary to=functions.hours <|constrain|>json<|message|>{{}}<|call|>",
        f"{THOUGHT} to=functions.hours<|channel|>commentary json<|message|>{{}}<|call|>",
        "analysisThey ask for hours.assistantcommentary to=functions.hours json{}",
    ],
)
def test_a_call_is_left_to_be_found(reply):
    assert WrittenCalls([ToolSchema("hours", "", {})]).find(read(reply, 1).text) == 0


@pytest.mark.parametrize(
    "reply", ["a", "analysis", "analysis takes a day.", "<b>Hello</b>", "assistants help."]
)
def test_an_answer_that_starts_alike_stays(reply):
    assert read(reply, 1).text == reply
