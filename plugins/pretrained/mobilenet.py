"""The early layers of MobileNetV4-Conv-Small (Qin and others, 2024), as a table."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from boostlocal.plugin import Array

_NORM_EPSILON = 1e-5


class Convolution(NamedTuple):
    """A convolution, and the batch normalisation after it, by their names in timm's weights."""

    name: str
    norm: str
    shape: tuple[int, int, int, int]  # Outputs, inputs for each output, height and width.
    stride: int
    rectified: bool

    @property
    def groups(self) -> int:
        return self.shape[0] if self.shape[1] == 1 else 1


class Block(NamedTuple):
    """Convolutions in a row. A residual block adds its input to their result."""

    layers: tuple[Convolution, ...]
    residual: bool = False


def _plain(name: str, inputs: int, outputs: int, side: int, stride: int = 1) -> Block:
    shape = outputs, inputs, side, side
    return Block((Convolution(f"blocks.{name}.conv", f"blocks.{name}.bn1", shape, stride, True),))


def _bottleneck(
    name: str, channels: tuple[int, int, int], first_side: int, middle_side: int, stride: int = 1
) -> Block:
    """A universal inverted bottleneck. A depthwise convolution of side 0 is left out."""
    inputs, wide, outputs = channels
    parts = (
        ("dw_start", (inputs, 1, first_side, first_side), 1, False),
        ("pw_exp", (wide, inputs, 1, 1), 1, True),
        ("dw_mid", (wide, 1, middle_side, middle_side), stride, True),
        ("pw_proj", (outputs, wide, 1, 1), 1, False),
    )
    layers = tuple(
        Convolution(f"blocks.{name}.{part}.conv", f"blocks.{name}.{part}.bn", shape, step, relu)
        for part, shape, step, relu in parts
        if shape[-1]
    )
    return Block(layers, residual=stride == 1)


# Each stage halves the image, and the stem before the first does so too. The third lacks its last
# block, which costs time and gains no accuracy here.
STAGES = (
    (
        Block((Convolution("conv_stem", "bn1", (32, 3, 3, 3), 2, True),)),
        _plain("0.0", 32, 32, 3, stride=2),
        _plain("0.1", 32, 32, 1),
    ),
    (_plain("1.0", 32, 96, 3, stride=2), _plain("1.1", 96, 64, 1)),
    (
        _bottleneck("2.0", (64, 192, 96), 5, 5, stride=2),
        *(_bottleneck(f"2.{place}", (96, 192, 96), 0, 3) for place in range(1, 5)),
    ),
)
BLOCKS = tuple(block for stage in STAGES for block in stage)
LAYERS = tuple(layer for block in BLOCKS for layer in block.layers)
WEIGHT_COUNT = sum(math.prod(layer.shape) + 3 * layer.shape[0] for layer in LAYERS)

SIDE = 96  # Of the image that the network sees.
CELLS = SIDE >> (len(STAGES) + 1)  # Along a side of its output.
DEPTH = LAYERS[-1].shape[0]


class Weights(NamedTuple):
    """A layer with its normalisation folded in, and each output's mean and spread on ImageNet."""

    kernel: Array
    biases: Array
    means: Array
    spreads: Array


def flattened(tensors: Mapping[str, Array]) -> Array:
    """The `Weights` of every layer, as one array."""
    parts = []
    for layer in LAYERS:
        spreads, means, before, variances = (
            tensors[f"{layer.norm}.{name}"].astype(np.float64)
            for name in ("weight", "bias", "running_mean", "running_var")
        )
        gains = spreads / np.sqrt(variances + _NORM_EPSILON)
        kernel = tensors[f"{layer.name}.weight"] * gains[:, None, None, None]
        parts += [kernel.ravel(), means - before * gains, means, np.abs(gains) * np.sqrt(variances)]
    return np.concatenate(parts).astype(np.float32)


def by_layer(weights: Array) -> dict[Convolution, Weights]:
    """Cut what `flattened` gave into its layers."""
    layers = {}
    for layer in LAYERS:
        size, count = math.prod(layer.shape), layer.shape[0]
        kernel, others, weights = np.split(weights, [size, size + 3 * count])
        parts = kernel.reshape(layer.shape), *others.reshape(3, count)
        layers[layer] = Weights(*(part.astype(np.float64) for part in parts))
    return layers
