"""Inputs, and the way that we time ourselves beside a peer."""

import os
import time
from pathlib import Path

import numpy as np
from PIL import Image

from boostlocal.core import _simd

INSTRUCTION_SETS = ["portable", "avx2", "avx512", "neon"]
OPENCV_DATA = Path("/usr/share/opencv4")


def data_folder():
    if not os.environ.get("BOOSTLOCAL_DATA"):
        raise NotImplementedError("BOOSTLOCAL_DATA is not set")  # asv skips the benchmark.
    return Path(os.environ["BOOSTLOCAL_DATA"])


def use(instruction_set):
    if instruction_set not in _simd.supported():
        raise NotImplementedError(f"this CPU lacks {instruction_set}")
    _simd.use(instruction_set)


def photos(size=(640, 480), count=24, mode="L"):
    """Evenly chosen FDDB photos, by default in grey, stretched to size."""
    paths = sorted((data_folder() / "fddb" / "originalPics").rglob("*.jpg"))
    chosen = paths[:: len(paths) // count][:count]
    return [np.array(Image.open(p).convert(mode).resize(size, Image.BILINEAR)) for p in chosen]


def best_times(functions, inputs, repeats=5):
    """Seconds for each function on the mean input, from the best of its runs on each.

    The functions take turns, so that a noisy spell slows them all alike.
    """
    best = np.full((len(functions), len(inputs)), np.inf)
    for _ in range(repeats):
        for row, function in zip(best, functions, strict=True):
            for column, value in enumerate(inputs):
                start = time.perf_counter()
                function(value)
                row[column] = min(row[column], time.perf_counter() - start)
    return best.mean(axis=1)


def times_as_fast(ours, peer, inputs, repeats=5):
    our_time, peer_time = best_times([ours, peer], inputs, repeats)
    return float(peer_time / our_time)
