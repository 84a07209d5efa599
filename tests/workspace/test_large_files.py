import pytest

from chat_app.workspace.mistakes import WorkspaceError
from chat_app.workspace.yaml.document import MAX_DEPTH, MAX_VALUES, TreeBuilder, parse_yaml

PADDING = "# " + "x" * 30_000 + "\n"


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ("- a\n" * 200_000, MAX_VALUES, "over 100,000 values"),
        (f"a: &a [{'x,' * 20_000}x]\nb: [*a, *a, *a, *a, *a]", 2, "over 100,000 values"),
        (f"a: &a {'x' * 30_000}\nb: [{'*a,' * 400}]", 2, "10,000,000 characters"),
        (PADDING + "[" * 500 + "]" * 500, 2, "nested more than 40 deep"),
    ],
    ids=["values", "repeated values", "repeated text", "nesting"],
)
def test_a_file_past_a_limit_is_refused_before_a_value_is_built(monkeypatch, text, line, problem):
    monkeypatch.delattr(TreeBuilder, "_node")

    with pytest.raises(WorkspaceError, match=f"a.yaml:{line}: .*{problem}"):
        parse_yaml(text, "a.yaml")


def test_a_large_file_at_the_limit_or_in_newer_yaml_is_read():
    assert parse_yaml(PADDING + "[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1), "a.yaml").root.items
    assert parse_yaml(PADDING + '["\\ud83d\\ude00"]', "a.yaml").root.value == ["😀"]


def test_a_mistake_far_along_a_line_shows_its_own_part(mistakes_in):
    [mistake] = mistakes_in({"support.yaml": f"{{description: {'x' * 5000}, name: A, memory: maybe}}"})

    assert mistake.excerpt.split("\n") == [
        f"  1 | …{'x' * 31}, name: A, memory: maybe}}",
        f"    | {' ' * 51}^^^^^",
    ]
