import zlib

import pytest

from tests.support.model_server import Answer, ModelServer, refuses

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


async def test_a_local_model_finds_a_paraphrase(shelf):
    model = "Xenova/all-MiniLM-L6-v2"
    hub = pytest.importorskip("huggingface_hub", reason="the embeddings extra is not installed")
    if not isinstance(hub.try_to_load_from_cache(model, "onnx/model_quantized.onnx"), str):
        pytest.skip(f"{model} has not been downloaded")
    shelf.put("rules.md", RULES)
    shelf.configure(embeddings=f"local:{model}")
    assert await shelf.sections("Can I bring a puppy?") == ["Animals"]
    assert await shelf.sections("Who painted Guernica?") == []
