import numpy as np
import pytest
from opencv.cascade_files import texture

from boostlocal.boosting import BoostingRound, Method, Samples
from boostlocal.detection.plugin_stages import PluginStages
from boostlocal.detection.scanner import Scanner
from boostlocal.model import Cascade, Scan, Stage
from boostlocal.plugin import Context, Problem


@pytest.mark.parametrize("learner", ["stump", "table", "tree"])
def test_our_own_haar_models_run_in_the_kernel_and_score_as_in_training(learner, instruction_set):
    rng, method = np.random.default_rng(0), Method.named("haar", learner)
    samples = Samples(np.array([texture(rng, 14, 12) for _ in range(200)]), 0)
    labels = np.int8([1, -1] * 100)
    problem = Problem(labels, method.booster.weigh(np.zeros(200), labels), method.booster, 1e-2)
    round_ = BoostingRound(
        method, samples, problem, Context((14, 12), (0, 0, 14, 12), rng), effort=0.1
    )
    stages = tuple(Stage((round_.choose().weak,), -0.3) for _ in range(5))
    scanner = Scanner(Cascade("blot", (14, 12), (0, 0, 14, 12), stages, 12), Scan())
    assert scanner.fused.length == 5

    octaves, plan = [texture(rng, 90, 70)[None]], scanner.plan((90, 70), 12, 20)
    fused = scanner.run(octaves, plan)
    plain = PluginStages(scanner.cascade).finish(octaves, plan, plan.windows_of(plan.tiles))
    assert 0 < len(plain.score) < plan.window_count
    assert np.array_equal(fused, plain)
