from io import StringIO

from rich.console import Console

from chat_app.views.reader import Reader
from chat_app.views.terminal import turn_tree
from tests.support.turns import consulting_turn, step, turn, workspace


def printed(shown, **options):
    console = Console(file=StringIO(), width=120)
    console.print(turn_tree(shown, Reader.of(workspace(), depth="detailed"), **options))
    return console.file.getvalue()


def test_it_nests_the_steps_and_ends_with_the_answer_its_sources_and_its_cost():
    text = printed(consulting_turn())
    assert "│   ├── ✓ Tool · Find invoice" in text
    assert "[2] Rules › Pets · page 3" in text
    assert "Done · 2.6 s · $0.0149" in text


def test_one_step_can_be_marked():
    shown = consulting_turn()
    (line,) = [line for line in printed(shown, mark=shown.steps[2].id).splitlines() if "◀" in line]
    assert "Agent · Rules" in line


def test_text_is_never_read_as_markup_or_as_a_terminal_escape():
    typed = "[/bold] [red]x :smile: \x1b]0;title\x07\x9b2J\r"
    tool = step("tool", "echo", input={"text": typed}, details={"says": typed, "title": typed})
    text = printed(turn(tool, answer=typed, shown=[{"choices": [typed]}]))
    assert text.count("[/bold] [red]x :smile:") == 5
    assert not set(text) & set("\x1b\x07\x9b\r")
