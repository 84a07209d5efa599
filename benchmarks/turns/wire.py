"""A model's reply as each provider streams it.

A reply is a list of parts, and becomes a list of chunks to write. Every format has a chunk for each piece of
text and three more to end with, so that a reply takes as long in one as in another.
"""

import json
from dataclasses import dataclass

_INPUT_TOKENS, _OUTPUT_TOKENS = 200, 50


@dataclass(frozen=True)
class Part:
    pieces: tuple[str, ...]
    tool: str | None = None
    """If set, the pieces are a call's arguments, and the first is empty."""


def call(tool, **arguments):
    text = json.dumps(arguments)
    return Part(("", text[:5], text[5:10], text[10:]), tool)


def chat_completions(parts):
    deltas = []
    for index, part in enumerate(parts):
        for piece in part.pieces:
            if not part.tool:
                deltas.append({"content": piece})
                continue
            opening = {} if piece else {"id": f"call_{part.tool}", "type": "function"}
            function = {"arguments": piece} if piece else {"name": part.tool, "arguments": ""}
            deltas.append({"tool_calls": [{"index": index, **opening, "function": function}]})
    finish = "tool_calls" if parts[0].tool else "stop"
    usage = {"prompt_tokens": _INPUT_TOKENS, "completion_tokens": _OUTPUT_TOKENS}
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "house"}
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    chunks.append({"choices": [], "usage": usage | {"total_tokens": sum(usage.values())}})
    return [f"data: {json.dumps(head | chunk)}\n\n".encode() for chunk in chunks] + [b"data: [DONE]\n\n"]


class _NamedEvents:
    def __init__(self, *, numbered):
        self.chunks = []
        self._unsent, self._count, self._numbered = "", 0, numbered

    def add(self, kind, **fields):
        """It goes with the next chunk."""
        fields |= {"sequence_number": self._count} if self._numbered else {}
        self._unsent += f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"
        self._count += 1

    def send(self, kind, **fields):
        self.add(kind, **fields)
        self.chunks.append(self._unsent.encode())
        self._unsent = ""


def anthropic_messages(parts):
    events = _NamedEvents(numbered=False)
    usage = {"input_tokens": _INPUT_TOKENS, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "house", "content": []}
    unfinished = {"stop_reason": None, "stop_sequence": None, "usage": usage | {"output_tokens": 1}}
    events.add("message_start", message=message | unfinished)
    for index, part in enumerate(parts):
        use = {"type": "tool_use", "id": f"toolu_{part.tool}", "name": part.tool, "input": {}}
        block = use if part.tool else {"type": "text", "text": ""}
        events.add("content_block_start", index=index, content_block=block)
        if not index:
            events.add("ping")
        kind, field = ("input_json_delta", "partial_json") if part.tool else ("text_delta", "text")
        for piece in part.pieces:
            events.send("content_block_delta", index=index, delta={"type": kind, field: piece})
        (events.send if part is parts[-1] else events.add)("content_block_stop", index=index)
    delta = {"stop_reason": "tool_use" if parts[0].tool else "end_turn", "stop_sequence": None}
    events.send("message_delta", delta=delta, usage=usage | {"output_tokens": _OUTPUT_TOKENS})
    events.send("message_stop")
    return events.chunks


def openai_responses(parts):
    events = _NamedEvents(numbered=True)
    response = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "status": "in_progress",
        "error": None,
        "incomplete_details": None,
        "model": "house",
        "output": [],
        "parallel_tool_calls": True,
        "reasoning": {"effort": "medium", "summary": None},
        "service_tier": "auto",
        "store": False,
        "text": {"format": {"type": "text"}, "verbosity": "medium"},
        "tool_choice": "auto",
        "tools": [],
        "usage": None,
    }
    events.add("response.created", response=response)
    events.add("response.in_progress", response=response)
    output = []
    for index, part in enumerate(parts):
        end = events.send if part is parts[-1] else events.add
        item = (_function_call if part.tool else _message)(events, part, index, end)
        output.append(item | {"status": "completed"})
        end("response.output_item.done", output_index=index, item=output[-1])
    usage = {
        "input_tokens": _INPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": _OUTPUT_TOKENS,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": _INPUT_TOKENS + _OUTPUT_TOKENS,
    }
    finished = {"status": "completed", "output": output, "usage": usage}
    events.send("response.completed", response=response | finished)
    return events.chunks


def _function_call(events, part, index, end):
    item = {"id": f"fc_{index}", "type": "function_call", "call_id": f"call_{part.tool}", "name": part.tool}
    where, whole = {"item_id": item["id"], "output_index": index}, "".join(part.pieces)
    opening = item | {"status": "in_progress", "arguments": ""}
    events.send("response.output_item.added", output_index=index, item=opening)
    for piece in part.pieces[1:]:
        events.send("response.function_call_arguments.delta", **where, delta=piece, obfuscation="Qx7")
    end("response.function_call_arguments.done", **where, arguments=whole)
    return item | {"arguments": whole}


def _message(events, part, index, end):
    item = {"id": f"msg_{index}", "type": "message", "role": "assistant"}
    where, whole = {"item_id": item["id"], "output_index": index, "content_index": 0}, "".join(part.pieces)
    content = {"type": "output_text", "annotations": [], "logprobs": [], "text": whole}
    opening = item | {"status": "in_progress", "content": []}
    events.add("response.output_item.added", output_index=index, item=opening)
    events.add("response.content_part.added", **where, part=content | {"text": ""})
    for piece in part.pieces:
        events.send("response.output_text.delta", **where, delta=piece, logprobs=[], obfuscation="Qx7")
    events.add("response.output_text.done", **where, text=whole, logprobs=[])
    end("response.content_part.done", **where, part=content)
    return item | {"content": [content]}


FORMATS = {
    "/v1/chat/completions": chat_completions,
    "/v1/messages": anthropic_messages,
    "/v1/responses": openai_responses,
}


def tools_and_results(body):
    """The names of a request's tools, and the text of its tool results, in any of the formats."""
    tools = [tool.get("function", tool)["name"] for tool in body["tools"]]
    results = []
    for entry in body.get("messages") or body["input"]:
        if entry.get("role") == "tool" or entry.get("type") == "function_call_output":
            results.append(entry.get("content") or entry["output"])
        elif isinstance(entry.get("content"), list):
            results += [block["content"] for block in entry["content"] if block["type"] == "tool_result"]
    return tools, " ".join(map(str, results))
