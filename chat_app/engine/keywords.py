"""Sending a thread's first message straight to the one specialist whose keyword it holds."""

import re

from chat_app.engine.dispatch import request_calls
from chat_app.engine.long_results import as_text
from chat_app.engine.run import Run
from chat_app.engine.threads import off_loop
from chat_app.models.protocol import Reply, ToolCall
from chat_app.text.folding import fold

# A letter of a script that puts spaces between its words: all that come before Thai.
_LETTER = "[0-9a-z\u00df-\u0dff]"


async def consult_by_keyword(run: Run, message: str) -> None:
    keywords = [(name, keyword) for name, link in run.links.items() for keyword in link.keywords]
    matches = await off_loop(message, _matches, message, keywords) if keywords else {}
    if len(matches) == 1:
        [(name, keyword)] = matches.items()
        call = ToolCall("keyword01", name, as_text({"question": message}))
        request_calls(run, Reply(calls=(call,)), None, keyword=keyword)


def _matches(message: str, keywords: list[tuple[str, str]]) -> dict[str, str]:
    folded = fold(message)
    return {name: keyword for name, keyword in keywords if _holds(folded, fold(keyword).strip())}


def _holds(text: str, keyword: str) -> bool:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, keyword) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, keyword[-1:]) else ""
    return bool(keyword and re.search(before + r"\s+".join(map(re.escape, keyword.split())) + after, text))
