import json

import pytest
from builders import signs

import boostlocal
from boostlocal.training.presets import PRESETS

SMALL = {"size": (120, 100), "signs": 1}
BUDGET = {"steps": 16, "samples": 400, "effort": 0.15, "mining": 0.004}


@pytest.fixture(scope="module", params=list(PRESETS))
def trained(request, tmp_path_factory):
    """A preset's name, and its detector after a trip through a file."""
    path = tmp_path_factory.mktemp("preset") / "sign.blm"
    data = signs(range(16), **SMALL)
    boostlocal.train(data, preset=request.param, progress=False, **BUDGET).save(path)
    return request.param, boostlocal.load(path)


def test_each_preset_finds_new_objects(trained):
    _, detector = trained
    assert boostlocal.evaluate(detector, signs(range(100, 112), **SMALL)).average_precision > 0.8


def test_a_preset_sets_what_the_caller_leaves_open(trained):
    preset, detector = trained
    expected = json.loads(json.dumps(PRESETS[preset] | BUDGET))
    recorded = json.loads(json.dumps(dict(detector.model.training)))
    assert {name: recorded[name] for name in expected} == expected


def test_an_unknown_preset_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match=", ".join(PRESETS)):
        boostlocal.train(signs(range(1), **SMALL), preset="no-such-preset")
