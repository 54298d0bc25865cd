"""Runs the network in ONNX Runtime. The graph is built here, so a model file holds only numbers."""

from typing import Any

import numpy as np
from boostlocal_plugins.pretrained import mobilenet
from boostlocal_plugins.pretrained.extra import library

from boostlocal.plugin import Array, Bytes

_OPSET, _IR_VERSION = 18, 8
_CROPS_AT_ONCE = 8  # The layers of a few crops stay in the CPU's cache.
_RGB_FROM_YCBCR = np.array([(1, 0, 1.402), (1, -0.344136, -0.714136), (1, 1.772, 0)])
_IMAGENET_MEANS = 255 * np.array([0.485, 0.456, 0.406])
_IMAGENET_SPREADS = 255 * np.array([0.229, 0.224, 0.225])
NEUTRAL_CHROMA = 128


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
        """Float32 (crops, OUTPUT_COUNT), from crops (crops, 3, height, width) in YCbCr."""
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
        crops = helper.make_tensor_value_info("crops", types.UINT8, ["count", 3, "height", "width"])
        result = helper.make_tensor_value_info(output, types.FLOAT, None)
        graph = helper.make_graph(self._nodes, "mobilenet", [crops], [result], self._constants)
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return model.SerializeToString()

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name


def _model_of(weights: Array) -> bytes:
    graph, arrays = _Graph(), mobilenet.kernels_and_biases(weights)
    values, outputs = _normalised(graph), []
    for number, stage in enumerate(mobilenet.STAGES):
        for block in stage:
            before = values
            for layer in block.layers:
                shape = {"strides": [layer.stride] * 2, "pads": [layer.shape[-1] // 2] * 4}
                values = graph.add("Conv", values, *next(arrays), group=layer.groups, **shape)
                if layer.rectified:
                    values = graph.add("Relu", values)
            if block.residual:
                values = graph.add("Add", values, before)
        if number in mobilenet.GRIDS:
            cell = [(mobilenet.SIDE >> (number + 2)) // mobilenet.GRIDS[number]] * 2
            pooled = graph.add("AveragePool", values, kernel_shape=cell, strides=cell)
            outputs.append(graph.add("Flatten", pooled))
    return graph.serialised(graph.add("Concat", *outputs, axis=1))


def _normalised(graph: _Graph) -> str:
    """The crops at the network's size, in RGB that is scaled as it was for ImageNet."""
    values = graph.add("Cast", "crops", to=library("onnx").TensorProto.FLOAT)
    size = np.full(2, mobilenet.SIDE, np.int64)
    values = graph.add("Resize", values, "", "", size, axes=[2, 3], mode="linear", antialias=1)
    matrix = _RGB_FROM_YCBCR / _IMAGENET_SPREADS[:, None]
    biases = -NEUTRAL_CHROMA * matrix[:, 1:].sum(axis=1) - _IMAGENET_MEANS / _IMAGENET_SPREADS
    return graph.add("Conv", values, matrix[..., None, None].astype("f4"), biases.astype("f4"))
