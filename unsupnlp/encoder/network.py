"""The first layers of a BERT (Devlin et al. 2019), as a graph that ONNX Runtime runs.

Nearly all the time goes on products with weights, which take half as long in 8-bit integers. A few
of BERT's units are far larger than the rest, and would leave the others no precision. So both
factors are first turned by a Hadamard matrix, which spreads those units out and leaves the product
as it was (Ashkboos et al. 2024). Each piece has a scale of its own and nothing is padded, so no
text's result depends on another's.
"""

import math
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

from unsupnlp.encoder.config import Config
from unsupnlp.encoder.weights import Weights

# Unless this is set before its import, ONNX Runtime reports to its makers over the network.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

_ROTATED_UNITS = 32
_LARGEST_INPUT, _INPUT_ZERO = 127, 128
_LARGEST_WEIGHT = 63  # or a sum of two products could overflow the 16 bits that AVX2 gives it
_LEAST_SCALE = 1e-20
_RUNTIME = "com.microsoft"
_OPERATOR_SETS = {"": 20, _RUNTIME: 1}
_IR_VERSION = 9
_ERRORS_ONLY = 3


class Network:
    def __init__(self, weights: Weights, config: Config, layers: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers bring their own threads
        options.enable_mem_pattern = False  # it would keep a plan for each shape
        options.log_severity_level = _ERRORS_ONLY
        graph = _Graph(weights, config).serialized(layers)
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __call__(self, embeddings: NDArray[np.float32]) -> NDArray[np.float32]:
        """The last layer's states. Both they and the `embeddings` are by text, piece and unit."""
        (states,) = self._session.run(None, {"embeddings": embeddings})
        return np.asarray(states)


class _Graph:
    """Each method adds nodes, and returns the name of their result, with a row for each piece."""

    def __init__(self, weights: Weights, config: Config) -> None:
        self._weights, self._config = weights, config
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def serialized(self, layers: int) -> bytes:
        shape, width = self._node("Shape", "embeddings"), self._config.width
        states = self._normalized(self._rows("embeddings", width), "embeddings")
        for layer in range(layers):
            states = self._layer(states, shape, f"encoder.layer.{layer}")
        ends = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["texts", "pieces", width])]
            for name in ("embeddings", self._node("Reshape", states, shape))
        )
        inputs, outputs = ends
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        sets = [helper.make_opsetid(*each) for each in _OPERATOR_SETS.items()]
        model = helper.make_model(graph, opset_imports=sets, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _layer(self, states: str, shape: str, name: str) -> str:
        width, inner_width = self._config.width, self._config.inner_width
        attended = self._attended(states, shape, f"{name}.attention.self")
        states = self._added(states, attended, width, f"{name}.attention.output")
        (inner,) = self._dense(states, width, inner_width, f"{name}.intermediate.dense")
        return self._added(states, self._node("Gelu", inner), inner_width, f"{name}.output")

    def _attended(self, states: str, shape: str, name: str) -> str:
        width, heads = self._config.width, self._config.heads
        names = (f"{name}.{part}" for part in ("query", "key", "value"))
        parts = (
            self._node("Reshape", each, shape) for each in self._dense(states, width, width, *names)
        )
        attended = self._node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
        return self._rows(attended, width)

    def _added(self, states: str, change: str, units: int, name: str) -> str:
        (projected,) = self._dense(change, units, self._config.width, f"{name}.dense")
        return self._normalized(self._node("Add", projected, states), name)

    def _normalized(self, states: str, name: str) -> str:
        gain, bias = (
            self._weights.array(f"{name}.LayerNorm.{part}", self._config.width)
            for part in ("weight", "bias")
        )
        return self._node("LayerNormalization", states, gain, bias, epsilon=self._config.epsilon)

    def _dense(self, states: str, inputs: int, outputs: int, *names: str) -> list[str]:
        """The result of each of these linear layers, which share their input."""
        block = math.gcd(inputs, _ROTATED_UNITS)
        rotation = (hadamard(block) / math.sqrt(block)).astype(np.float32)
        rotated = self._rows(self._node("MatMul", self._rows(states, block), rotation), inputs)
        integers, scales = self._quantized(rotated)
        results = []
        for name in names:
            matrix = self._weights.array(f"{name}.weight", outputs, inputs)
            matrix = (matrix.reshape(-1, block) @ rotation).reshape(outputs, inputs)
            steps = np.maximum(np.abs(matrix).max(axis=1) / _LARGEST_WEIGHT, _LEAST_SCALE)
            rounded = np.rint(matrix / steps[:, None]).astype(np.int8).T
            factors = integers, rounded, np.float32(1), steps, np.uint8(_INPUT_ZERO)
            product = self._node("MatMulIntegerToFloat", *factors, domain=_RUNTIME)
            bias = self._weights.array(f"{name}.bias", outputs)
            results.append(self._node("Add", self._node("Mul", product, scales), bias))
        return results

    def _quantized(self, states: str) -> tuple[str, str]:
        """Bytes, and for each row, what one step of them stands for."""
        largest = self._node("ReduceMax", self._node("Abs", states), np.array([1]))
        scales = self._node("Div", largest, np.float32(_LARGEST_INPUT))
        scales = self._node("Max", scales, np.float32(_LEAST_SCALE))
        scaled = self._node("Mul", states, self._node("Reciprocal", scales))
        return self._node("QuantizeLinear", scaled, np.float32(1), np.uint8(_INPUT_ZERO)), scales

    def _rows(self, states: str, width: int) -> str:
        return self._node("Reshape", states, np.array([-1, width]))

    def _node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Each of the `inputs` is an earlier result's name, or an array."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"result {len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def _constant(self, values: Any) -> str:
        name = f"constant {len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name
