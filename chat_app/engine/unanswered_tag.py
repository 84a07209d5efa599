"""The tag with which a model says that it could not help. It goes on the step, and nobody is shown it.

To the steps, a refusal and a greeting are the same: one model call and no tool. Only the model that wrote
the reply can tell them apart, and a tag costs no further call, as a tool would.
"""

import re

TAG = "<unanswered/>"
INSTRUCTION = (
    "If you lack the information or the tool for something that is asked, say so and end your reply with "
    f"{TAG}. Leave that out of greetings, questions back and answers that are a no."
)
# Models also write it as a pair, with a space, or as code.
_TAG = re.compile(r"`?</?unanswered ?/?>`?", re.IGNORECASE)
_SPELLINGS = ("<unanswered/", "<unanswered /", "</unanswered")


def has_tag(text: str) -> bool:
    return "<" in text and bool(_TAG.search(text))


def without_tag(text: str) -> str:
    return _TAG.sub("", text).strip() if has_tag(text) else text


def without_tag_so_far(text: str) -> str:
    """For a reply that is still arriving: an end that may become the tag is held back too."""
    if "<" not in text:
        return text
    text = _TAG.sub("", text)
    start = text.rfind("<", -len(TAG))
    begun = start >= 0 and any(each.startswith(text[start:].lower()) for each in _SPELLINGS)
    return text[:start] if begun else text
