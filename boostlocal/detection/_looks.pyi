from collections.abc import Sequence

from boostlocal.core.arrays import Array, Bytes, Floats

def choose_octaves(ratios: Floats, count: int, blurs: Floats, out: Array) -> None: ...
def cut(
    octaves: Sequence[Bytes],
    xyxy: Floats,
    factor: float,
    box_width: float,
    box_height: float,
    crops: Bytes,
    seen: Floats,
) -> None: ...
def quantise(values: Array, scalings: Array, firsts: Array, out: Bytes) -> None: ...
def bin_shapes(
    box_sides: Floats,
    least_log_size: float,
    most_log_size: float,
    widest_log_aspect: float,
    sizes: Bytes,
    aspects: Bytes,
) -> None: ...
def shift(xyxy: Floats, offsets: Floats, scales: Floats, out: Floats) -> None: ...
def clip(xyxy: Floats, width: float, height: float, least: float, out: Floats) -> None: ...
