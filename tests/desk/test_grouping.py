import asyncio
import random
from itertools import permutations

import pytest

from chat_app.abilities.knowledge import model_files
from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL
from chat_app.abilities.knowledge.library import Library
from chat_app.desk.review.queue.grouping import Groups
from chat_app.desk.review.queue.questions import Question, read_question, read_questions
from tests.support.search_model import skip_unless_fetched
from tests.support.turns import workspace

HOTEL = workspace(title="Harbour Hotel")
ALIKE = [
    ("Is there a sauna?", "IS THERE A SAUNA", "Hello, does the hotel have saunas? Many thanks, Ana Ruiz"),
    ("Can I rent a bike?", "bike rental", "Good morning! Sorry to bother you, do you rent bikes?"),
    ("Do you have a babysitter?", "is there a babysiter", "Hi, I'm Noor. Do you have a babysitetr?"),
    ("What time is check-out?", "when is checkout", "When can we check out?"),
    ("How much is parking?", "parking price", "what does parking cost"),
    ("Where is my order 48213?", "where's order 77120? ana@example.com"),
    ("Is there a charger for electric cars?", "Can I charge my electric car at the hotel?"),
    ("¿Tienen lavandería?", "hay lavanderia", "Buenos días, ¿el hotel tiene lavandería? Muchas gracias"),
    ("有健身房吗？", "你好，请问有没有健身房", "健身房在哪里？谢谢"),
    ("Do you have a helipad?", "Is there a helipad at the hotel?", "Can I land a helicopter on the helipad?"),
    ("Where is the harbour?", "hi, where's your harbour"),
    ("No", "no!"),
]
DIFFERENT = [
    ("is there a sauna", "is there a gym", "is there a bar"),
    ("Good morning, does the hotel have a sauna? Thanks", "Good morning, does the hotel have a lift? Thanks"),
    ("What time is check-in?", "What time is check-out?", "What time is breakfast?"),
    ("Can I borrow a towel?", "Can I borrow a torch?"),
    ("Can I rent a bike?", "Can I rent a car?", "Can I rent a kayak?"),
    ("How much is breakfast?", "When is breakfast?"),
    ("Is there a towel?", "Is there a tower?"),
    ("¿Hay servicio de lavandería?", "¿Hay servicio de niñera?", "¿Hay piscina?"),
    ("早餐几点开始？", "晚餐几点开始？", "有洗衣服务吗？", "有叫醒服务吗？"),
    ("Gibt es eine Sauna?", "Gibt es einen Parkplatz?", "Gibt es einen Aufzug?"),
    ("Czy jest basen?", "Czy jest winda?", "czy jest parking i garaz"),
    ("Есть ли в отеле сауна?", "Есть ли в отеле парковка?"),
    ("ada kolam renang", "ada tempat parkir", "apakah ada sarapan"),
    ("no", "yes", "???", "👍", "", "Hello", "Thanks", "12"),
]


@pytest.fixture
def by_words(tmp_path):
    return lambda texts: asyncio.run(read_questions(Library(tmp_path), HOTEL, texts))


@pytest.fixture
def by_meaning(tmp_path):
    skip_unless_fetched()
    return lambda texts: asyncio.run(read_questions(Library(tmp_path, None, DEFAULT_MODEL), HOTEL, texts))


@pytest.fixture(params=["by_words", "by_meaning"])
def read(request):
    return request.getfixturevalue(request.param)


def items_of(questions):
    groups, items = Groups(), []
    for place, question in enumerate(questions):
        found = groups.find(question)
        items.append(place if found is None else found)
        groups.add(items[-1], Question.from_bytes(question.to_bytes()))
    return items


@pytest.mark.parametrize("texts", ALIKE)
def test_one_question_in_other_forms_is_one_item_in_any_order(read, texts):
    assert {len(set(items_of(order))) for order in permutations(read(texts))} == {1}


@pytest.mark.parametrize("texts", DIFFERENT)
def test_questions_that_need_different_answers_stay_apart(read, texts):
    assert items_of(read(texts)) == list(range(len(texts)))


def test_words_tell_one_product_from_another(by_words):
    texts = ["Do you sell the X5?", "Do you sell the X7?", "x5 for sale? do you sell it"]
    assert items_of(by_words(texts)) == [0, 1, 0]


def test_meaning_joins_questions_that_share_no_word(by_meaning):
    texts = [
        "Do you have a charger for electric cars?",
        "Is there a gym?",
        "can I charge my EV at the hotel",
        "Do you have a fitness room?",
        "Hi! Is there somewhere to plug in my Tesla? Thanks",
    ]
    assert items_of(by_meaning(texts)) == [0, 1, 0, 1, 0]


def test_an_item_made_before_the_model_came_is_still_joined(by_words, by_meaning):
    before, after = by_words(["Is there a sauna?"]), by_meaning(["any saunas?", "Is there a gym?"])
    assert before[0].model == "" != after[0].model
    assert items_of([*before, *after]) == [0, 0, 2]


def test_a_repeat_finds_its_item_among_thousands_that_share_its_words():
    chance = random.Random(1)
    things = ["".join(chance.choices("bcdfgklmnprstvz", k=7)) for _ in range(3000)]
    groups = Groups()
    for thing in things:
        groups.add(thing, read_question(f"Can I rent a {thing}?"))
    asked = things[::100]
    assert [groups.find(read_question(f"hi, do you rent {thing}")) for thing in asked] == asked


@pytest.mark.parametrize("text", ["\ud800 sauna", "\x00", "a" * 100_000, "桑" * 5000, "ﷺ", "x\u0301 \u0301"])
def test_any_text_is_like_itself(read, text):
    assert items_of(read([text, text])) == [0, 0]


def test_no_vector_is_written_to_the_cache(by_meaning, tmp_path):
    assert by_meaning(["Is there a sauna?"])[0].vector is not None
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("embeddings", ["openai:text-embedding-3-small", "local:nobody/not-fetched"])
async def test_a_paid_or_absent_model_is_neither_called_nor_downloaded(tmp_path, monkeypatch, embeddings):
    downloads = []
    monkeypatch.setattr(model_files._Repository, "download", downloads.append)
    library = Library(tmp_path, None, embeddings)
    (question,) = await read_questions(library, HOTEL, ["Is there a sauna?"])
    assert (question.vector, question.model, downloads) == (None, "", [])
