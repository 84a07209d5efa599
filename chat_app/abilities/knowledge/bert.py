"""An ONNX graph for a BERT encoder that is published as safetensors alone.

The libraries that convert such a model need PyTorch. The table of token vectors, which is most of a
multilingual model, is left out of the graph: it stays on disk, and only the rows of a text's tokens are read.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

from chat_app.abilities.knowledge.embedding import Vectors

_LARGEST_WEIGHT = 63
"""Seven bits: with eight, the sums overflow on processors that lack VNNI."""


class Bert:
    """`graph()` takes `inputs(tokens)`, and gives a vector for each token."""

    def __init__(self, config_file: Path, weights_file: Path) -> None:
        self._config = config = json.loads(config_file.read_bytes())
        positions = config.get("position_embedding_type", "absolute")
        if (config.get("model_type"), config.get("hidden_act"), positions) != ("bert", "gelu", "absolute"):
            raise ValueError("Of safetensors models, only plain BERT can be run.")
        self._weights_file = weights_file
        self._tables = safe_open(weights_file, "numpy")

    def inputs(self, tokens: Sequence[int]) -> dict[str, Vectors]:
        words, positions, types = (
            self._tables.get_slice(f"embeddings.{name}_embeddings.weight")
            for name in ("word", "position", "token_type")
        )
        rows = np.concatenate([words[token : token + 1] for token in tokens], dtype=np.float32)
        return {"tokens": rows + positions[: len(tokens)] + types[:1]}

    def graph(self) -> bytes:
        with safe_open(self._weights_file, "numpy") as weights:
            return _Graph(self._config, weights).build()


class _Graph:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, config: dict[str, Any], weights: Any) -> None:
        self._config, self._weights = config, weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def build(self) -> bytes:
        states = self._normalize("embeddings", "tokens")
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            states = self._add_back(f"{layer}.attention.output", self._attend(layer, states), states)
            widened = self._node("Gelu", self._dense(f"{layer}.intermediate.dense", states))
            states = self._add_back(f"{layer}.output", widened, states)
        given, result = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, ["length", self._config["hidden_size"]])
            for name in ("tokens", states)
        )
        graph = helper.make_graph(self._nodes, "bert", [given], [result], self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=9)
        return bytes(model.SerializeToString())

    def _attend(self, layer: str, states: str) -> str:
        heads, width = self._config["num_attention_heads"], self._config["hidden_size"]

        def by_head(part: str, order: list[int]) -> str:
            whole = self._dense(f"{layer}.attention.self.{part}", states)
            return self._node("Transpose", self._reshape(whole, -1, heads, width // heads), perm=order)

        scores = self._node("MatMul", by_head("query", [1, 0, 2]), by_head("key", [1, 2, 0]))
        scaled = self._node("Div", scores, self._constant(np.array(math.sqrt(width // heads), np.float32)))
        mixed = self._node("MatMul", self._node("Softmax", scaled), by_head("value", [1, 0, 2]))
        return self._reshape(self._node("Transpose", mixed, perm=[1, 0, 2]), -1, width)

    def _add_back(self, name: str, update: str, states: str) -> str:
        return self._normalize(name, self._node("Add", self._dense(f"{name}.dense", update), states))

    def _dense(self, name: str, states: str) -> str:
        """Quantised, which makes it about five times as fast."""
        matrix = self._weight(f"{name}.weight").T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-9) / _LARGEST_WEIGHT
        integers = self._constant(np.round(matrix / scales).astype(np.int8))
        inputs = [states, integers, self._constant(scales), "", self._constant(self._weight(f"{name}.bias"))]
        return self._node("DynamicQuantizeMatMul", *inputs, domain="com.microsoft")

    def _normalize(self, name: str, states: str) -> str:
        scale, bias = (
            self._constant(self._weight(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias")
        )
        return self._node("LayerNormalization", states, scale, bias, epsilon=self._config["layer_norm_eps"])

    def _reshape(self, states: str, *shape: int) -> str:
        return self._node("Reshape", states, self._constant(np.array(shape, np.int64)))

    def _weight(self, name: str) -> Vectors:
        return np.asarray(self._weights.get_tensor(name), np.float32)

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, name := f"constant{len(self._constants)}"))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output
