import random

import pytest

from chat_app.abilities.knowledge.passages import split
from chat_app.abilities.knowledge.readers import read_document
from chat_app.desk.review.fixes.fix import Fix, Place
from chat_app.desk.review.fixes.written_answer import WrittenAnswer

PIECES = [
    *(
        "kayak",
        "皮划艇",
        "año",
        " ",
        " ",
        "\n",
        "\n\n",
        "1.",
        "2)",
        "3.5",
        "#",
        "## ",
        "- ",
        "+ ",
        "* ",
        "> ",
    ),
    *("---", "===", "```", "~~~", "**", "_", "\\", "|", "<b>", "<!--", "&amp;", "[a](b)", "[^1]", "{{ x }}"),
    *(":::", ": ", "!!! ", "$5", "draft: true", "import X from 'y'", "    ", "\0", "\u2028", "a@b.example"),
]


def test_whatever_is_typed_is_searched_as_typed_and_can_be_corrected():
    chance = random.Random(1)

    def typed():
        return "".join(chance.choices(PIECES, k=chance.randint(0, 5))) + " word " + chance.choice(PIECES)

    for _ in range(300):
        answer = Fix.of_answer(typed(), typed(), [typed()], Place("rules")).answer
        document = read_document("a.md", answer.document())
        passages = list(split(document.blocks, document.title))

        assert WrittenAnswer.read(answer.document()).document() == answer.document()
        assert WrittenAnswer.read(answer.document()).text == answer.text
        assert [each.section for each in passages] == [*dict.fromkeys([answer.heading, *answer.questions])]
        assert {each.text for each in passages} == {"\n".join(filter(None, answer.text.split("\n")))}


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff\xfe", b"# Pets\n\n**Dogs** stay free.\n", b"# Pets\n\nDogs.\n\n## Cats\n\nCats too.\n"],
)
def test_a_document_that_the_form_would_damage_is_not_a_written_answer(content):
    assert WrittenAnswer.read(content) is None
