import json
import os
from pathlib import Path

import pytest

from benchmarks.retrieval import questions, write_base
from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.workspaces import converse, write_workspace

ENGLISH = """# Guesthouse
## Animals
Dogs and cats are welcome in the garden rooms.
## Cancellation
Bookings can be cancelled at no charge up to the time of check-in.
## Internet
The Wi-Fi password is printed on your key card.
"""
SPANISH = """# Normas
## Anulaciones
Las reservas se pueden cancelar sin cargo hasta la víspera.
## Horario
Abrimos los sábados por la mañana, y cerramos los domingos.
## Mascotas
Los perros pequeños son bienvenidos en el jardín.
"""
CHINESE = """# 书店须知
## 退货
购书后七天内，凭小票可以退货。
## 配送
订单满九十九元包邮，偏远地区另收运费十元。
## 宠物
猫可以进店，狗必须牵绳。
"""
QUALITY = Path(os.environ.get("TEST_QUALITY_DATA", Path(__file__).parents[4] / "shared" / "quality"))


@pytest.mark.parametrize(
    ("text", "question", "section"),
    [
        (ENGLISH, "Can I bring my dog?", "Animals"),
        (ENGLISH, "What if I cancel my booking?", "Cancellation"),
        (ENGLISH, "WIFI", "Internet"),
        (ENGLISH, "where's the pasword", "Internet"),
        (ENGLISH, 'dogs AND (title:"* OR', "Animals"),
        (SPANISH, "cancelacion de una reserva", "Anulaciones"),
        (SPANISH, "¿A qué hora abren el sabado?", "Horario"),
        (SPANISH, "¿Puedo llevar a mi perro?", "Mascotas"),
        (CHINESE, "请问怎么退货？", "退货"),
        (CHINESE, "运费多少钱", "配送"),
        (CHINESE, "可以带狗吗？", "宠物"),
    ],
)
async def test_a_base_of_three_passages_answers_in_its_own_language(shelf, text, question, section):
    shelf.configure(language="zh" if text is ENGLISH else "en")
    shelf.put("rules.md", text)
    assert await shelf.sections(question) == [section]


@pytest.mark.parametrize(
    ("text", "question"),
    [
        (ENGLISH, "What time is it in Tokyo?"),
        (ENGLISH, "Which graphics card is the fastest for video editing?"),
        (ENGLISH, "what is the"),
        (ENGLISH, ""),
        (SPANISH, "¿Va a llover mañana en Lima?"),
        (SPANISH, "¿Cuál es la capital de Francia?"),
        (CHINESE, "今天天气怎么样？"),
        (CHINESE, "地球到月球有多远"),
    ],
)
async def test_an_off_topic_question_finds_nothing(shelf, text, question):
    shelf.put("rules.md", text)
    assert await shelf.search(question) == []


async def test_languages_mix_in_one_base_and_a_price_list_is_stemmed_too(shelf):
    for name, text in {"en.md": ENGLISH, "es.md": SPANISH, "zh.md": CHINESE}.items():
        shelf.put(name, text)
    shelf.put("extras/precios.csv", "Extra;Precio\nHabitaciones dobles;90\nCunas;5\n")
    asked = ["welcoming cats", "perro pequeño", "退货", "habitación doble"]
    found = [(await shelf.search(question))[0].document for question in asked]
    assert found == ["en.md", "es.md", "zh.md", "extras/precios.csv"]


async def test_a_section_named_for_the_subject_beats_a_passing_mention(shelf):
    shelf.put("changes.md", "# Changes\n## 2.4\nA timeout may be a pair. Fixed a timeout bug.")
    shelf.put(
        "guide.md", "# Guide\n## Timeouts\nGive the seconds to wait for a server as the timeout argument."
    )
    assert (await shelf.sections("How do I set a timeout?"))[0] == "Timeouts"


async def test_five_hits_at_most_come_best_first_and_a_copy_comes_once(shelf):
    text = "".join(f"## Pier {number}\nThe ferry stops here{' and waits' * number}.\n" for number in range(8))
    shelf.put("piers.md", text)
    shelf.put("piers copy.md", text)
    hits = await shelf.search("ferry")
    assert [hit.section for hit in hits] == [f"Pier {number}" for number in range(5)]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


async def test_an_agent_searches_and_cites_only_its_own_bases(desk, tmp_path):
    files = {"knowledge/guests/rules.md": ENGLISH, "knowledge/staff/pay.md": "Dog walkers earn 20 an hour."}
    folder = write_workspace(tmp_path / "inn", {"clerk": {"knowledge": ["guests"]}}, files=files)
    with FakeModel(clerk=[calls("search_docs", query="dogs"), says("They are welcome [1].")]) as model:
        turn = await (await converse(desk, folder, model)).ask("Dogs?")
    assert [(source.document, source.section) for source in turn.sources] == [("rules.md", "Animals")]
    assert "walkers" not in model.seen_by("clerk")
    assert "documents do not cover it" in model.requests[0].instructions


@pytest.mark.skipif(not QUALITY.is_dir(), reason="TEST_QUALITY_DATA names no folder of XQuAD samples")
@pytest.mark.parametrize("language", ["en", "es", "zh"])
async def test_the_first_passage_holds_the_answer_to_published_questions(shelf, language):
    articles = json.loads((QUALITY / f"retrieval.{language}.json").read_bytes())
    write_base(shelf.folder, articles)
    asked = questions(articles)[::2]
    found = [(await shelf.search(each["text"]))[:1] for each in asked]
    right = sum(each["answer"] in hit.text for each, hits in zip(asked, found, strict=True) for hit in hits)
    assert right / len(asked) >= 0.92
