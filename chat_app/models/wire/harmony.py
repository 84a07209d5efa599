"""Harmony, the gpt-oss models' format, as a server with no parser for it passes it on.

A reply is a series of messages, each in a channel: `analysis` is thinking, and `final` the answer. A server
that drops the special tokens leaves `analysisHmm.assistantfinalHello`. OpenAI's parser needs those tokens.
"""

import re

_OPENINGS = ("<|channel|>", "<|start|>assistant", "assistantanalysis", "assistantfinal", "analysis")
_START = re.compile(r"<\|channel\|>|<\|start\|>assistant|(?:assistant)?analysis[A-Z]|assistantfinal")
_HEADER = re.compile(
    r"(?:<\|end\|>)?(?:<\|start\|>)?(?:assistant)?<\|channel\|>(analysis|commentary|final)(?:<\|message\|>)?"
    r"|(?:assistant|\A)(analysis|commentary|final)"
)


def is_harmony(start: str) -> bool | None:
    """None while too little of the reply has arrived to tell."""
    if _START.match(start):
        return True
    return None if any(opening.startswith(start) for opening in _OPENINGS) else False


def thinking_and_text(reply: str) -> tuple[str, str]:
    """A message to a tool stays in the text, where it is found as a written call."""
    thinking, text = "", ""
    headers = list(_HEADER.finditer(reply))
    ends = [header.start() for header in headers[1:]]
    if not headers or "to=" in reply[: headers[0].start()]:
        return "", reply
    for header, end in zip(headers, [*ends, len(reply)], strict=True):
        body = reply[header.end() : end].removesuffix("<|return|>").removesuffix("<|end|>")
        if call := re.search(r"(?:\A\s*|assistant )(to=functions\..*)", body, re.DOTALL):
            text += f"\n{call[1]}"
        elif "analysis" in header.groups():
            thinking += body
        else:
            text += f"\n{body}"
    return thinking, text
