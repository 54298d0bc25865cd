"""Runs the network in ONNX Runtime. The graph is built here, so a model file holds only numbers."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from boostlocal_plugins.pretrained import mobilenet
from boostlocal_plugins.pretrained.extra import library

from boostlocal.plugin import Array, Bytes

_OPSET, _IR_VERSION = 18, 8
_CROPS_AT_ONCE = 4  # The layers of a few crops stay in the CPU's cache.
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
        """Float32 (crops, CELLS, CELLS, DEPTH), from crops (crops, 3, height, width) in YCbCr."""
        if max(crops.shape[2:]) > mobilenet.SIDE:
            crops = _shrunk(crops)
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
    graph, arrays = _Graph(), _for_ycbcr(weights)
    values = _centred(graph)
    for block in chain.from_iterable(mobilenet.STAGES):
        before = values
        for layer in block.layers:
            shape = {"strides": [layer.stride] * 2, "pads": [layer.shape[-1] // 2] * 4}
            values = graph.add("Conv", values, *next(arrays), group=layer.groups, **shape)
            if layer.rectified:
                values = graph.add("Relu", values)
        if block.residual:
            values = graph.add("Add", values, before)
    return graph.serialised(graph.add("Transpose", values, perm=[0, 2, 3, 1]))


def _centred(graph: _Graph) -> str:
    """The crops at the network's size, less ImageNet's mean colour."""
    values = graph.add("Cast", "crops", to=library("onnx").TensorProto.FLOAT)
    mean = np.linalg.solve(_RGB_FROM_YCBCR, _IMAGENET_MEANS)
    mean[1:] += NEUTRAL_CHROMA
    values = graph.add("Sub", values, mean.astype("f4")[:, None, None])
    size = np.full(2, mobilenet.SIDE, np.int64)
    return graph.add("Resize", values, "", "", size, axes=[2, 3], mode="linear")


def _for_ycbcr(weights: Array) -> Iterator[tuple[Array, Array]]:
    """The layers, with the first changed to read YCbCr in place of RGB of unit spread."""
    (kernel, biases), *others = mobilenet.kernels_and_biases(weights)
    matrix = _RGB_FROM_YCBCR / _IMAGENET_SPREADS[:, None]
    yield np.einsum("oiyx,ic->ocyx", kernel, matrix).astype("f4"), biases
    yield from others


def _shrunk(crops: Bytes) -> Bytes:
    """Pillow smooths what it shrinks. ONNX Runtime would then be twice as slow to enlarge."""
    from PIL import Image

    size, planes = (mobilenet.SIDE, mobilenet.SIDE), crops.reshape(-1, *crops.shape[2:])
    shrunk = [Image.fromarray(plane).resize(size, Image.Resampling.BILINEAR) for plane in planes]
    return np.array(shrunk).reshape(len(crops), 3, *size)
