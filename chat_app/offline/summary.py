"""An extractive summary of a conversation: its own lines, shortened, as many as fit."""

import re

from chat_app.offline.quoting import gist
from chat_app.text.tokens import estimate_tokens

_SPEAKER = re.compile(r"^(user|assistant|tool): ?", re.MULTILINE)


def summarise(conversation: str, tokens: int) -> str:
    pieces = _SPEAKER.split(conversation)
    turns = list(zip(pieces[1::2], pieces[2::2], strict=True)) or [("", conversation)]
    said = [
        (speaker, text)
        for speaker, text in turns
        if speaker != "tool" and text.strip() and not re.match(r"\s*\w+\(\{", text)
    ]
    # The opening request and the latest lines matter most.
    kept: dict[int, str] = {}
    for index in [0, *range(len(said) - 1, 0, -1)][: len(said)]:
        speaker, text = said[index]
        line = f"{speaker}: {' '.join(gist(text, 2))[:240]}".strip(": ")
        if (tokens := tokens - estimate_tokens(line) - 1) < 0 and kept:
            break
        kept[index] = line
    return "\n".join(kept[index] for index in sorted(kept))
