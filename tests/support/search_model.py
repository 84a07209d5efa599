import pytest
from huggingface_hub import try_to_load_from_cache

from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL
from chat_app.abilities.knowledge.model_files import PINS


def skip_unless_fetched():
    name = DEFAULT_MODEL.removeprefix("local:")
    if not try_to_load_from_cache(name, "onnx/model_quantized.onnx", revision=PINS[name].revision):
        pytest.skip("needs: frontdesk fetch-model")
