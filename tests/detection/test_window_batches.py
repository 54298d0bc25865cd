import numpy as np
import pytest
from builders import random_cascade

from boostlocal.core import pixels
from boostlocal.detection.scanner import Scanner
from boostlocal.detection.window_batches import cut_patches, window_batches
from boostlocal.model import Scan


@pytest.mark.parametrize("count", [4000, 30_000], ids=["scattered", "dense"])
def test_a_large_image_comes_in_several_batches_that_hold_each_window_once(count):
    rng, size = np.random.default_rng(count), (1500, 1100)
    plan = Scanner(random_cascade(rng), Scan(step=4, scale_factor=1.6)).plan(size, None, None)
    octaves = pixels.octaves_of(rng.integers(0, 256, (1, *size[::-1]), np.uint8), plan.last_octave)
    every = plan.windows_of(plan.tiles)
    hits = every.take(rng.permutation(len(every.x))[:count])
    expected = cut_patches(octaves, plan, hits.level, np.c_[hits.x, hits.y] - 1, (22, 18))

    batches = list(window_batches(octaves, plan, hits, (20, 16), halo=1))
    assert len(batches) > 1
    assert sorted(np.concatenate([rows for rows, _ in batches])) == list(range(count))
    for rows, windows in batches:
        views = np.lib.stride_tricks.sliding_window_view(windows.images.pixels, (18, 22), (2, 3))
        assert np.array_equal(views[windows.index, :, windows.y - 1, windows.x - 1], expected[rows])
