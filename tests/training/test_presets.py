import itertools
import json

import pytest
from builders import signs

import boostlocal
from boostlocal.training.presets import PRESETS

SMALL = {"size": (120, 100), "signs": 1}
BUDGET = {"steps": 16, "samples": 400, "effort": 0.15, "mining": 0.004}
STAGES = {"two_stages": {}, "one_stage": {"looks": 0}}
WITHOUT_EXTRAS = [name for name in PRESETS if name != "pretrained"]


@pytest.fixture(scope="module", params=itertools.product(WITHOUT_EXTRAS, STAGES), ids="-".join)
def trained(request, tmp_path_factory):
    """What a preset should set, and its detector after a trip through a file."""
    path = tmp_path_factory.mktemp("preset") / "sign.blm"
    data = signs(range(16), **SMALL)
    preset, stages = request.param
    boostlocal.train(data, preset=preset, progress=False, **BUDGET | STAGES[stages]).save(path)
    return getattr(PRESETS[preset], stages), boostlocal.load(path)


def test_each_preset_finds_new_objects(trained):
    _, detector = trained
    assert boostlocal.evaluate(detector, signs(range(100, 112), **SMALL)).average_precision > 0.8


def test_a_preset_sets_what_the_caller_leaves_open(trained):
    preset, detector = trained
    expected = json.loads(json.dumps(preset | BUDGET))
    recorded = json.loads(json.dumps(dict(detector.model.training)))
    assert {name: recorded[name] for name in expected} == expected


def test_an_unknown_preset_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match=", ".join(PRESETS)):
        boostlocal.train(signs(range(1), **SMALL), preset="no-such-preset")
