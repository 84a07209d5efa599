import asyncio
import threading
import zlib

import pytest

from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL
from tests.support.model_server import Answer, ModelServer, refuses
from tests.support.search_model import skip_unless_fetched

RULES = "## Animals\nDogs are welcome.\n## Parking\nThe garage is behind the inn.\n"
SUBJECTS = [{"dogs", "puppy"}, {"garage", "vehicle"}]


def by_subject(text, shared=0):
    """Texts on one subject point the same way, and others their own. `shared` lifts every cosine."""
    words = set(text.lower().replace("?", "").split())
    own = next(
        (n for n, subject in enumerate(SUBJECTS) if words & subject), 2 + zlib.crc32(text.encode()) % 500
    )
    return [shared] + [float(place == own) for place in range(502)]


def embedded(server):
    return [text for request in server.requests for text in request.body["input"]]


@pytest.mark.parametrize("shared", [0, 2])
async def test_embeddings_find_a_meaning_that_shares_no_word_and_still_refuse_the_rest(shelf, shared):
    shelf.put("rules.md", RULES)
    assert await shelf.search("Can my puppy come?") == []
    with ModelServer(embed=lambda text: by_subject(text, shared)) as server:
        shelf.configure(server.env, embeddings="openai:small")
        assert await shelf.sections("Can my puppy come?") == ["Animals"]
        assert await shelf.sections("Who painted Guernica?") == []
    assert server.requests[0].body["model"] == "small"
    assert server.env["OPENAI_API_KEY"] in str(server.requests[0].headers)


async def test_a_passage_is_embedded_once_and_a_question_is_never_kept(shelf):
    shelf.put("rules.md", RULES)
    with ModelServer(embed=by_subject) as server:
        shelf.configure(server.env, embeddings="openai:small")
        await shelf.search("my puppy")
        server.requests.clear()
        shelf.restart()
        shelf.put("rules.md", RULES + "## Pool\nIt opens in May.")
        await shelf.search("my puppy")
    assert embedded(server) == [
        "rules\nDogs are welcome. The garage is behind the inn. It opens in May.",
        "Pool\nIt opens in May.",
        "my puppy",
    ]


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (refuses(401, "Bad key sk-loopback-0123456789"), "HTTP 401"),
        (Answer(raw=b"<html>"), "did not answer with embeddings"),
        (Answer(raw=b'{"data": [{"embedding": [1]}]}'), "did not answer with embeddings"),
    ],
)
async def test_when_the_endpoint_fails_words_still_search_and_the_author_is_told(shelf, answer, told):
    shelf.put("rules.md", RULES)
    with ModelServer(embed=lambda text: answer) as server:
        shelf.configure(server.env, embeddings="openai:small")
        [warning] = await shelf.warnings()
        assert await shelf.sections("dogs") == ["Animals"]
    assert told in warning.problem
    assert "sk-loopback" not in str(warning)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("setting", "told"),
    [
        ("minilm", "names no source"),
        ("openai:small", "OPENAI_API_KEY"),
        ("local:knowledge", "tokenizer.json"),
    ],
)
async def test_a_setting_that_cannot_work_is_explained(shelf, setting, told):
    shelf.put("rules.md", RULES)
    shelf.configure(embeddings=setting)
    [warning] = await shelf.warnings()
    assert any(words in warning.problem for words in told.split("|"))


async def test_a_server_searches_by_words_until_the_index_is_whole_and_keeps_it_through_a_change(shelf):
    may_answer = threading.Event()

    def embed(text):
        assert text.endswith("?") or may_answer.wait(60)
        return by_subject(text)

    shelf.put("rules.md", RULES)
    shelf.library.waits = False
    with ModelServer(embed=embed) as server:
        shelf.configure(server.env, embeddings="openai:small")
        assert await shelf.sections("dogs?") == ["Animals"]
        assert await shelf.sections("my puppy?") == []
        assert shelf.library.state(shelf.workspace, "base").is_busy
        may_answer.set()
        await shelf.warnings()
        assert shelf.library.state(shelf.workspace, "base").meaning

        may_answer.clear()
        shelf.put("pool.md", "## Pool\nIt opens in May.")
        assert await shelf.sections("my puppy?") == ["Animals"]
        assert await shelf.sections("pool?") == ["Pool"]
        while not (state := shelf.library.state(shelf.workspace, "base")).total:
            await asyncio.sleep(0.01)
        assert "0 of 1 passages" in state.sentence()
        may_answer.set()
        await shelf.warnings()


async def test_the_english_default_leaves_other_languages_to_words(shelf):
    shelf.restart(DEFAULT_MODEL)
    shelf.configure(language="es-AR")
    shelf.put("normas.md", "Los perros son bienvenidos en el jardín y en las habitaciones de la planta baja.")
    assert await shelf.search("perro")
    assert "reads only English" in shelf.library.state(shelf.workspace, "base").sentence()
    assert shelf.library.embedder(shelf.workspace) is None


def test_a_workspace_can_turn_the_default_off(shelf):
    shelf.restart(DEFAULT_MODEL)
    assert shelf.library.embedder(shelf.workspace)
    shelf.configure(embeddings="off")
    assert shelf.library.embedder(shelf.workspace) is None


@pytest.fixture
def default_model(shelf):
    skip_unless_fetched()
    shelf.restart(DEFAULT_MODEL)


@pytest.mark.usefixtures("default_model")
async def test_the_default_model_finds_a_paraphrase_and_nothing_for_another_subject(shelf):
    shelf.put("rules.md", RULES)
    assert await shelf.sections("Can I bring a puppy?") == ["Animals"]
    assert await shelf.sections("Who painted Guernica?") == []


@pytest.mark.usefixtures("default_model")
async def test_a_page_on_the_subject_beats_shared_words_and_a_deep_answer_or_code_is_still_found(shelf):
    steps = "".join(f"## Step {number}\nTighten bolt {number} of the frame.\n" for number in range(40))
    deep = "## Notes\nIf the goods arrive broken, we replace them free.\n## Spares\nThe belt is KX-2041-B."
    shelf.put("desk.md", f"# Assembling the desk\n{steps}{deep}")
    shelf.put("a.md", "# Delete your account\nOpen Settings and choose Delete. This is permanent.")
    shelf.put("b.md", "# Office hours\nWe close at five. It is good to call first.")
    shelf.put("c.md", "# Prices\nWhat each product costs, and how much you pay for delivery.")
    shelf.put("d.md", "# Horario\nLos sábados abrimos por la mañana, y los domingos la tienda no abre.")
    asked = ["close my profile for good", "my order came damaged", "how much is kx2041b", "¿abren el sábado?"]
    found = [(await shelf.sections(question))[0] for question in asked]
    assert found == ["Delete your account", "Notes", "Spares", "Horario"]
