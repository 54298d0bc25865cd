from dataclasses import replace

import numpy as np
import pytest
from opencv.cascade_files import random_cascade, texture

from boostlocal.detection.fused_stages import FusedStages, scan_buffers
from boostlocal.detection.plugin_stages import PluginStages
from boostlocal.detection.pyramid import Level, Plan
from boostlocal.detection.scanner import Scanner
from boostlocal.model import Scan
from boostlocal.opencv.reader import read_model
from boostlocal.plugin import Feature, FeatureType, Learner, Weak, find


def cascade_of(rng, kind):
    return read_model(random_cascade(rng, kind, (13, 10), 4).encode()).cascades[0]


def assert_kernel_agrees_with_plugins(cascade, step, length):
    """The plugins' own NumPy evaluation is the reference, on a level that overhangs the image."""
    octaves = [texture(np.random.default_rng(0), 420, 220)[None]]
    level = Level(0, 1.2, 1.2, 1.2, step, -5, -3, 350 // step, 180 // step)
    results = []
    kernel = Scanner(cascade, Scan(step=step)).fused
    with scan_buffers(1 << 22, 1) as (workspace, _):  # As another scan may have left it.
        workspace[:] = np.frombuffer(np.random.default_rng(1).bytes(len(workspace)), np.uint8)
    for fused in (kernel, FusedStages()):
        plan = Plan.tiled([level], fused.tile_shape)
        hits = fused.scan(octaves, plan, plan.tiles)
        hits = PluginStages(cascade, fused.length).finish(octaves, plan, hits)
        results.append(np.array(hits.take(np.lexsort((hits.x, hits.y)))))
    assert kernel.length == length
    assert results[0].size
    assert np.array_equal(*results)


@pytest.mark.parametrize("step", [1, 2, 3, 16])
def test_mixed_and_carried_stages_score_as_their_plugins_do(step, instruction_set):
    rng = np.random.default_rng(step)
    haar, lbp = cascade_of(rng, "HAAR"), cascade_of(rng, "LBP")
    stages = [replace(stage, carry=True) for stage in (lbp.stages[0], *haar.stages)]
    assert_kernel_agrees_with_plugins(replace(haar, stages=(*stages, lbp.stages[1])), step, 6)


def test_fusion_ends_before_a_stage_that_the_kernel_cannot_run():
    cascade = cascade_of(np.random.default_rng(0), "LBP")
    scattered = Feature(find(FeatureType, "blb-exact"), np.int32([0, 2, 2, *range(9), *range(9)]))
    state = {
        "links": np.int32([(0, -1)]),
        "leaves": np.float32([-1, 1]),
        "subsets": np.arange(32, dtype=np.uint8)[None],
    }
    other = replace(cascade.stages[0], weaks=(Weak(find(Learner, "tree"), (scattered,), state),))
    stages = (*cascade.stages[:2], other, *cascade.stages[2:])
    assert_kernel_agrees_with_plugins(replace(cascade, stages=stages), 2, 2)
