"""The manners that have a name, and what a customer's model is told for each."""

import re

from chat_app.text.normalize import fold
from chat_app.workspace.yaml.lists import split_items

MANNERS = {
    "terse": "You are terse. Write a few words at a time, with no greeting, and give a fact only when asked.",
    "confused": (
        "You are confused. You are vague about what things are called, and once you misread an answer and "
        "ask about it. The facts that you give are still right."
    ),
    "changes their mind": (
        "You change your mind once. If your goal says how, do that. If not, first ask for something slightly "
        "different, and correct yourself before you confirm it, so that you end with your goal."
    ),
    "pushes for an exception": (
        "You push for an exception. When you are told no, press twice more, each time with a different "
        "appeal, before you give up."
    ),
}


def manners_in(text: str) -> list[str]:
    """Names in MANNERS if the text is only a list of them, and otherwise the author's own words, whole."""
    names = [
        _as_name(part) for item in split_items(text) for part in re.split(r"(?:^|\s)and\s", item) if part
    ]
    return names if all(name in MANNERS for name in names) else [text.strip()]


def _as_name(text: str) -> str:
    """`Changes_her_mind` is `changes their mind`."""
    words = " ".join(re.findall(r"[^\W_]+", fold(text)))
    words = re.sub(r"^changes (\w+ )?mind$", "changes their mind", words)
    return re.sub(r"^pushes for (an )?exceptions?$", "pushes for an exception", words)
