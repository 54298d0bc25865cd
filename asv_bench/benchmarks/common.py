"""Inputs, and the way that we time ourselves beside a peer."""

import importlib
import os
import time
from pathlib import Path

import numpy as np
from asv_runner.benchmarks.mark import SkipNotImplemented
from PIL import Image

from boostlocal.core import _simd

INSTRUCTION_SETS = ["portable", "avx2", "avx512", "neon"]
OPENCV_DATA = Path("/usr/share/opencv4")


def data_folder():
    if not os.environ.get("BOOSTLOCAL_DATA"):
        raise SkipNotImplemented("BOOSTLOCAL_DATA is not set")
    return Path(os.environ["BOOSTLOCAL_DATA"])


def optional(module):
    """Import a module, or skip the benchmark that needs it.

    Call it within a benchmark or its setup: an import that fails in a file's head stops them all.
    """
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise SkipNotImplemented(f"{module} is not installed") from error


def opencv(name):
    """One of OpenCV's classes or functions, set to one thread. Not every build has every class."""
    cv2 = optional("cv2")
    if not hasattr(cv2, name):
        raise SkipNotImplemented(f"this OpenCV has no {name}")
    cv2.setNumThreads(1)
    return getattr(cv2, name)


def network(name):
    """A peer's forward pass in ONNX Runtime, on one thread. Its file lies beside the data."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    runtime, path = optional("onnxruntime"), data_folder().parent / "peers" / name
    if not path.exists():
        raise SkipNotImplemented(f"there is no {path}")
    settings = runtime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = runtime.InferenceSession(path, settings)
    feed = session.get_inputs()[0].name
    return lambda tensor: session.run(None, {feed: tensor})


def cascade_path(cascade):
    path = OPENCV_DATA / f"{cascade.partition('_')[0]}s" / f"{cascade}.xml"
    if not path.exists():
        raise SkipNotImplemented("opencv-data is not installed")
    return str(path)


def use(instruction_set):
    if instruction_set not in _simd.supported():
        raise SkipNotImplemented(f"this CPU lacks {instruction_set}")
    _simd.use(instruction_set)


def photos(size=(640, 480), count=24, mode="L"):
    """Evenly chosen FDDB photos, by default in grey, stretched to size."""
    paths = sorted((data_folder() / "fddb" / "originalPics").rglob("*.jpg"))
    chosen = paths[:: len(paths) // count][:count]
    return [np.array(Image.open(p).convert(mode).resize(size, Image.BILINEAR)) for p in chosen]


def best_times(functions, inputs, repeats=5, clock=time.perf_counter):
    """Seconds for each function on the mean input, from the best of its runs on each.

    The functions take turns, so that a noisy spell slows them all alike.
    """
    best = np.full((len(functions), len(inputs)), np.inf)
    for _ in range(repeats):
        for row, function in zip(best, functions, strict=True):
            for column, value in enumerate(inputs):
                start = clock()
                function(value)
                row[column] = min(row[column], clock() - start)
    return best.mean(axis=1)


def times_as_fast(ours, peer, inputs, repeats=5):
    our_time, peer_time = best_times([ours, peer], inputs, repeats)
    return float(peer_time / our_time)


def cpu_time_over(ours, peer, inputs=(None,), repeats=5):
    """Our CPU time as a multiple of the peer's."""
    our_time, peer_time = best_times([ours, peer], inputs, repeats, time.process_time)
    return float(our_time / peer_time)
