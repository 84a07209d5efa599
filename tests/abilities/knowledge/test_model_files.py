"""Downloading and running a local model, from a hub on loopback."""

import hashlib
import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import save

from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL
from chat_app.abilities.knowledge.local_model import LocalModel
from chat_app.abilities.knowledge.model_files import PINS
from tests.support.command import frontdesk
from tests.support.workspaces import write_workspace

WORDS = ["[UNK]", "dogs", "are", "welcome"]
WIDTH, HEADS = 32, 2
RULES = {"knowledge/rules/a.md": "Dogs are welcome in the garden, and in all of the rooms."}


def random_weights():
    chance = np.random.default_rng(1)
    weights = {
        f"embeddings.{name}_embeddings.weight": chance.normal(size=(rows, WIDTH))
        for name, rows in {"word": len(WORDS), "position": 256, "token_type": 2}.items()
    }
    dense = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    for name in [*dense, "intermediate.dense", "output.dense"]:
        weights[f"encoder.layer.0.{name}.weight"] = chance.normal(0, 0.25, (WIDTH, WIDTH))
        weights[f"encoder.layer.0.{name}.bias"] = chance.normal(0, 0.25, WIDTH)
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        weights[f"{name}.LayerNorm.weight"] = chance.normal(1, 0.2, WIDTH)
        weights[f"{name}.LayerNorm.bias"] = chance.normal(0, 0.2, WIDTH)
    return {name: array.astype(np.float32) for name, array in weights.items()}


def tiny_bert():
    config = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12, "num_hidden_layers": 1}
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    return {
        "config.json": json.dumps(config | {"hidden_size": WIDTH, "num_attention_heads": HEADS}).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "model.safetensors": save(random_weights()),
    }


def by_the_formula(tokens):
    weights = {name.removeprefix("encoder.layer.0."): array for name, array in random_weights().items()}

    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalize(name, x):
        unit = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return unit * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    word, place, kind = (
        weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type")
    )
    x = normalize("embeddings", word[tokens] + place[: len(tokens)] + kind[0])
    parts = (np.split(dense(f"attention.self.{name}", x), HEADS, 1) for name in ("query", "key", "value"))
    heads = []
    for query, key, value in zip(*parts, strict=True):
        attention = np.exp(query @ key.T / math.sqrt(WIDTH / HEADS))
        heads.append(attention / attention.sum(1, keepdims=True) @ value)
    x = normalize("attention.output", x + dense("attention.output.dense", np.hstack(heads)))
    wide = dense("intermediate.dense", x)
    gelu = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
    return normalize("output", x + dense("output.dense", gelu)).mean(0)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        revision, _, name = self.path.partition("/resolve/")[2].partition("/")
        content = self.server.files.get(name, b"")
        self.send_response(200 if content else 404)
        self.send_header("X-Repo-Commit", "a" * 40 if revision == "main" else revision)
        self.send_header("X-Error-Code", "" if content else "EntryNotFound")
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.asked = tiny_bert(), []
        server.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_CACHE": str(tmp_path / "models"),
            "HF_HUB_OFFLINE": "",
            "FRONTDESK_EMBEDDINGS": "",
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def inn(tmp_path):
    return write_workspace(tmp_path / "inn", {"clerk": {"knowledge": ["rules"]}}, files=RULES)


async def test_a_safetensors_bert_gives_the_vectors_of_its_formula(tmp_path):
    for name, content in tiny_bert().items():
        (tmp_path / name).write_bytes(content)
    [vector] = await LocalModel("tiny", tmp_path).vectors(["welcome dogs are dogs"])
    assert np.allclose(vector, by_the_formula([3, 1, 2, 1]), atol=0.05)


def test_a_model_that_was_fetched_ahead_is_not_asked_for_again(hub, inn):
    env = hub.env | {"FRONTDESK_EMBEDDINGS": "local:inn/tiny"}
    assert frontdesk("fetch-model", env=env).returncode == 0
    hub.asked.clear()
    done = frontdesk("search", inn, "rules", "dogs", "--json", env=env)
    assert json.loads(done.stdout)["hits"]
    assert not done.stderr and not hub.asked


def test_the_default_is_asked_for_by_revision_and_refused_with_another_hash(hub, inn):
    done = frontdesk("search", inn, "rules", "dogs", "--json", env=hub.env)
    assert "expected SHA-256" in done.stderr
    assert json.loads(done.stdout)["hits"]
    assert PINS[DEFAULT_MODEL.removeprefix("local:")].revision in hub.asked[-1]


@pytest.mark.parametrize("command", [["check"], ["search", "rules", "dogs"], ["ask", "Are dogs welcome?"]])
def test_with_no_network_words_answer_and_the_command_says_so_once(hub, inn, command):
    hub.shutdown()
    hub.server_close()
    done = frontdesk(command[0], inn, *command[1:], env=hub.env)
    assert done.returncode == 0
    assert (done.stdout + done.stderr).count("search uses words alone") == 1
    assert command == ["check"] or "in the garden" in done.stdout
