"""Follows docs/tutorial.md as a reader would: saves its files, runs its commands and checks the output."""

import re
import shlex
from pathlib import Path

from tests.support.command import frontdesk

PAGE = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def save(folder, instruction, text):
    """The prose before a block says "this as `FILE`" to write the file, or "this to `FILE`" to append."""
    [(preposition, name)] = re.findall(r"this (as|to) `(.+?)`", instruction)
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w" if preposition == "as" else "a", encoding="utf-8") as file:
        file.write(text)


def run(folder, command, shown):
    """The output must be what is shown, where an ellipsis stands for any text."""
    done = frontdesk(*shlex.split(command), cwd=folder, env={"COLUMNS": "120"})
    output = done.stdout + done.stderr
    pattern = ".*".join(re.escape(part.strip()) for part in shown.split("…"))
    assert re.fullmatch(pattern, output.strip(), re.DOTALL), f"frontdesk {command} printed:\n{output}"
    return command.split()[0], done.returncode


def test_the_tutorial_ends_with_a_published_specialist(tmp_path):
    statuses = []
    for instruction, language, text in re.findall(r"(.*?)```(\w+)\n(.*?)```", PAGE, re.DOTALL):
        if language == "console":
            for transcript in text.split("$ frontdesk ")[1:]:
                statuses.append(run(tmp_path, *transcript.split("\n", 1)))
        else:
            save(tmp_path, instruction, text)

    assert statuses == [
        ("new", 0),
        ("ask", 0),
        ("ask", 0),
        ("check", 2),
        ("ask", 0),
        ("test", 0),
        ("publish", 0),
    ]
