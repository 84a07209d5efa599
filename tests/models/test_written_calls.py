"""Tool calls that arrive as text, in the form of each family of models."""

import pytest

from chat_app.models.protocol import ToolSchema
from chat_app.models.written_calls import WrittenCalls

TOOLS = [
    ToolSchema("find_invoice", "", {"properties": {"number": {}}}),
    ToolSchema("search", "", {"properties": {"query": {}}}),
]
ARGUMENTS = '{"number": 88}'
CALL = f'{{"name": "find_invoice", "arguments": {ARGUMENTS}}}'
WRITTEN = {
    "hermes": f"<tool_call>\n{CALL}\n</tool_call>",
    "invented tool": '<tool_call>{"name": "refund_all", "arguments": {}}</tool_call>',
    "the prompt's own list": '<tools>\n{"function": {"name": "search", "description": "Finds."}}\n</tools>',
    "cut off": '<tool_call>\n{"name": "find_inv',
    "only opened": "<tool_call>",
    "qwen coder": "<tool_call>\n<function=find_invoice>\n<parameter=number>\n88\n</parameter>\n</function>",
    "functionary": f"<function=find_invoice>{ARGUMENTS}</function>",
    "functionary 3.2": f">>>find_invoice\n{ARGUMENTS}",
    "mistral": f"[TOOL_CALLS] [{CALL}]",
    "newer mistral": f"[TOOL_CALLS]find_invoice[ARGS]{ARGUMENTS}",
    "mistral without its tokens": f"find_invoice{ARGUMENTS}",
    "llama": f'<|python_tag|>{{"name": "find_invoice", "parameters": {ARGUMENTS}}}',
    "llama built-in": '<|python_tag|>brave_search.call(query="invoice 88")',
    "deepseek": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>find_invoice\n{}",
    "deepseek dsml": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="find_invoice">',
    "harmony": f"<|channel|>commentary to=functions.find_invoice <|constrain|>json<|message|>{ARGUMENTS}",
    "harmony without its tokens": f"assistantcommentary to=functions.find_invoice json{ARGUMENTS}",
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.find_invoice:0",
    "glm": "<tool_call>find_invoice\n<arg_key>number</arg_key><arg_value>88</arg_value></tool_call>",
    "minimax": '<minimax:tool_call>\n<invoke name="find_invoice">',
    "invoke": '<invoke name="find_invoice"><parameter name="number">88</parameter></invoke>',
    "gemma": "<|tool_call>call:find_invoice{number:88}<tool_call|>",
    "gemini": "```tool_code\nprint(default_api.find_invoice(number=88))\n```",
    "cohere": f'<|START_ACTION|>[{{"tool_name": "find_invoice", "parameters": {ARGUMENTS}}}]',
    "phi": f"functools[{CALL}]",
    "lm studio": f"[TOOL_REQUEST]{CALL}[END_TOOL_REQUEST]",
    "pythonic": '[find_invoice(number=88), search(query="refunds")]',
    "python": "find_invoice(number=88)",
    "react": f"Action: find_invoice\nAction Input: {ARGUMENTS}",
    "xml": "<find_invoice>\n<number>88</number>\n</find_invoice>",
    "json": CALL,
    "json list": f"[\n  {CALL}\n]",
    "fenced": f"```json\n{CALL}\n```",
    "name last": f'{{"arguments": {ARGUMENTS}, "name": "find_invoice"}}',
    "openai's own": f'{{"tool_calls": [{{"type": "function", "function": {CALL}}}]}}',
    "flat": '{"tool": "find_invoice", "number": 88}',
    "keyed by name": f'{{"find_invoice": {ARGUMENTS}}}',
    "other keys": f'{{"toolName": "find_invoice", "tool_args": {ARGUMENTS}}}',
    "with its description": f'{{"name": "find_invoice", "description": "Finds.", "arguments": {ARGUMENTS}}}',
    "bare keys": '{name: "find_invoice", arguments: {number: 88}}',
    "prose in the tags": "<tool_call>\nlook invoice 88 up\n</tool_call>",
    "single quotes": CALL.replace('"', "'"),
    "broken json": '{"name": "find_invoice", "arguments": {"number": }',
}
HONEST = [
    'Your record is {"name": "Noor", "arguments": 3}.',
    '```json\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n```',
    '{"name": "search", "price": 12}',
    '{"name": "find_invoice", "description": "Finds one.", "parameters": {"type": "object"}}',
    "Some models wrap calls in <tool_call> tags, and Mistral writes [TOOL_CALLS] first.",
    "Calls go between <tool_call> and </tool_call>, as in <tool_call></tool_call>.",
    "<tool_call> is the tag that Qwen uses.",
    f"It looks like `<tool_call>{CALL}</tool_call>` in the log.",
    'For example:\n```\n<tool_call>{"name": "get_weather", "arguments": {}}</tool_call>\n```',
    'Qwen writes <tool_call>{"name": "get_weather", "arguments": {}}</tool_call> for that [1]',
    'The menu item is {"name": "search"}',
    "I used find_invoice to look it up [1].",
    "I called find_invoice(number=88), and it is paid.",
    "search(es) are free.\nYou can search (by name) too.",
    "```python\ndef search(query=None):\n    return re.search(pattern='a')\n```",
    "Use the <search> element if 1 < 2.",
]


def streamed(text, size):
    """What a reader sees before the reply is whole."""
    calls, shown, held = WrittenCalls(TOOLS), "", ""
    for start in range(0, len(text), size):
        held += text[start : start + size]
        clear, may_be_a_call = calls.clear_length(held)
        shown, held = shown + held[:clear], held[clear:]
        if may_be_a_call:
            break
    return shown


@pytest.mark.parametrize("form", WRITTEN)
@pytest.mark.parametrize("opening", ["", "One moment.\n", "One moment. "])
def test_a_written_call_is_found_and_none_of_it_streams(form, opening):
    text = opening + WRITTEN[form]
    start = WrittenCalls(TOOLS).find(text)
    assert start is not None and text[:start].strip() == opening.strip()
    for size in (1, 3, 7, 1000):
        assert opening.startswith(streamed(text, size))


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "search"}',
        'One moment <tool_call>{"name": "refund_all", "arguments": {}}</tool_call>',
        'Checking [TOOL_CALLS] [{"name": "refund_all", "arguments": {}}]',
        f"Let`s see: {CALL}",
    ],
)
def test_a_call_that_only_its_place_gives_away_is_found(text):
    assert WrittenCalls(TOOLS).find(text) is not None


@pytest.mark.parametrize("text", HONEST)
def test_an_answer_that_holds_json_or_speaks_of_calls_stays(text):
    assert WrittenCalls(TOOLS).find(text) is None


@pytest.mark.parametrize(
    "unit", ['{"', '{"search":', "{'search'", "<", "[", "`" * 50 + '.{"search": 1}', "x <tool_call> is "]
)
def test_a_model_that_repeats_itself_gets_a_verdict(unit):
    assert WrittenCalls(TOOLS).find(unit * 5000) is None


def test_prose_streams_as_it_arrives():
    text = "Invoice 88 is paid [1]. See [the terms](https://example.com), if 1 < 2 and `x` holds."
    assert streamed(text, 1) == text
