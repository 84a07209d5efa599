"""Subjects of conversations, in words."""

from chat_app.desk.review.summaries.subjects import DOCUMENT, TOOL
from chat_app.engine.steps import name_of_file
from chat_app.views.reader import Reader


def subject_label(subject: str, reader: Reader) -> str:
    if subject.startswith(DOCUMENT):
        return name_of_file(subject.removeprefix(DOCUMENT))
    name = subject.removeprefix(TOOL)
    tool = reader.workspace and reader.workspace.tools_by_name.get(name)
    return (tool and tool.title) or name.replace("_", " ").capitalize()
