import pytest

from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.readers import as_text, read_document


def texts(name, text):
    return as_text(read_document(name, text.encode())).split("\n\n")


def test_a_long_list_is_numbered_to_its_end_around_the_lists_inside_it():
    page = "<ol start=5>" + "<li>Outer<ol><li>Inner</li></ol></li><li hidden>Gone</li>" * 2500

    assert texts("a.html", page) == [line for n in range(2500) for line in (f"{n + 5}. Outer", "1. Inner")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "name," + "long " * 5000 + "\n" + "a,b\n" * 5000),
        ("a.html", f"<h1>{'long ' * 5000}</h1>" + "<h2>a</h2><p>b" * 2000),
        ("a.html", f"<table><tr><td rowspan=999>{'long ' * 5000}" + "<tr><td>1" * 999),
    ],
    ids=["column", "heading", "merged cell"],
)
def test_a_small_file_that_would_repeat_itself_into_a_huge_text_is_refused(name, text):
    with pytest.raises(Unreadable, match="far larger than the file"):
        texts(name, text)
