"""An extractive summary of a conversation: its own lines, shortened, as many as fit."""

import re

from chat_app.offline.quoting import gist
from chat_app.text.tokens import estimate_tokens

_SPEAKER = re.compile(r"^(user|assistant|tool): ?", re.MULTILINE)


def summarise(conversation: str, tokens: int) -> str:
    pieces = _SPEAKER.split(conversation)
    turns = list(zip(pieces[1::2], pieces[2::2], strict=True)) or [("", conversation)]
    lines = [
        f"{speaker}: {' '.join(gist(text, 2))[:240]}".strip(": ")
        for speaker, text in turns
        if speaker != "tool" and text.strip() and not re.match(r"\s*\w+\(\{", text)
    ]
    # The opening request and the latest lines matter most.
    kept: list[int] = []
    for index in [0, *range(len(lines) - 1, 0, -1)][: len(lines)]:
        if (tokens := tokens - estimate_tokens(lines[index]) - 1) < 0 and kept:
            break
        kept.append(index)
    return "\n".join(lines[index] for index in sorted(kept))
