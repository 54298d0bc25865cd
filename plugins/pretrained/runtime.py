"""Runs the network in ONNX Runtime. The graph is built here, so a model file holds only numbers."""

from typing import Any

import numpy as np
from boostlocal_plugins.pretrained import mobilenet
from boostlocal_plugins.pretrained.extra import library
from boostlocal_plugins.pretrained.quantisation import MIDDLE, SIGNED_STEP, rounded_layers

from boostlocal.plugin import Array, Bytes, stretched

_OPSET, _IR_VERSION = 18, 8
_EXTRAS = "com.microsoft"  # ONNX Runtime's own operators.
_CROPS_AT_ONCE = 4  # The layers of a few crops stay in the CPU's cache.
_SIZE = mobilenet.SIDE, mobilenet.SIDE


class Network:
    """The network with its weights. A call runs on the caller's thread; threads may share it."""

    def __init__(self, weights: Array) -> None:
        runtime = library("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = runtime.InferenceSession(
            _model_of(weights), options, providers=["CPUExecutionProvider"]
        )

    def describe(self, crops: Bytes) -> Array:
        """Float32 (crops, CELLS, CELLS, DEPTH), from crops (crops, 3, height, width) in YCbCr."""
        crops = _at_the_networks_size(crops)
        parts = [
            self._session.run(None, {"crops": crops[start : start + _CROPS_AT_ONCE]})[0]
            for start in range(0, len(crops), _CROPS_AT_ONCE)
        ]
        return np.concatenate(parts)


class _Graph:
    """Collects ONNX nodes. Values go by their names, and an array becomes a constant."""

    def __init__(self) -> None:
        self._onnx = library("onnx")
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"value{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def serialised(self, output: str) -> bytes:
        helper, types = self._onnx.helper, self._onnx.TensorProto
        crops = helper.make_tensor_value_info("crops", types.UINT8, ["count", 3, *_SIZE])
        result = helper.make_tensor_value_info(output, types.FLOAT, None)
        graph = helper.make_graph(self._nodes, "mobilenet", [crops], [result], self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_EXTRAS, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return model.SerializeToString()

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name


def _model_of(weights: Array) -> bytes:
    graph, layers = _Graph(), rounded_layers(weights)
    values, zero, one = "crops", np.array(MIDDLE, np.uint8), np.ones((), np.float32)
    for block in mobilenet.BLOCKS:
        before = values, one, zero
        for layer in block.layers:
            own, inputs = layers[layer], (values, one, zero)
            kernel = own.kernel, own.scales, np.zeros(len(own.scales), np.int8)
            zero = np.array(own.zero, np.uint8)  # Where it is 0, the byte's range rectifies.
            shape = {"strides": [layer.stride] * 2, "pads": [layer.shape[-1] // 2] * 4}
            values = graph.add(
                "QLinearConv", *inputs, *kernel, one, zero, own.biases, group=layer.groups, **shape
            )
        if block.residual:
            values = graph.add("QLinearAdd", values, one, zero, *before, one, zero, domain=_EXTRAS)
    values = graph.add("Transpose", values, perm=[0, 2, 3, 1])
    return graph.serialised(graph.add("DequantizeLinear", values, SIGNED_STEP, zero))


def _at_the_networks_size(crops: Bytes) -> Bytes:
    if max(crops.shape[2:]) <= mobilenet.SIDE:
        return stretched(crops, _SIZE)
    from PIL import Image  # It is slower, but smooths what it shrinks.

    planes = crops.reshape(-1, *crops.shape[2:])
    shrunk = [Image.fromarray(plane).resize(_SIZE, Image.Resampling.BILINEAR) for plane in planes]
    return np.array(shrunk).reshape(len(crops), 3, *_SIZE)
