"""Models with a second stage, in files that are whole and in damaged ones."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from builders import assert_same, opened, places, random_cascade, random_network

import boostlocal
from boostlocal.io import container, model_file
from boostlocal.model import BOX_OUTPUTS, ColourNeeds, Look, Model, Scan, SecondStage
from boostlocal.plugin import Context, Feature, FeatureType, Learner, Weak, find

IMAGE = np.random.default_rng(0).integers(0, 256, (30, 36, 3), np.uint8)


def random_look(rng, names, outputs):
    context = Context((16, 16), (0, 0, 16, 16), rng, True)
    kinds = [find(FeatureType, name) for name in names]
    features = tuple(Feature(kind, kind.propose(context, 1)[0]) for kind in kinds)
    look = Look((16, 16), 1.5, features, np.float32([(0, 1)] * len(names)), (2.0, 4.0), outputs)
    state = random_network(rng, look.input_count, outputs)
    weak = Weak(find(Learner, "network"), (), state)
    return replace(look, weaks=(weak,), scales=(1.0,), threshold=-20.0)


@pytest.fixture(scope="module")
def model():
    """Untrained, and small enough that every field of it can be damaged in turn."""
    rng = np.random.default_rng(0)
    looks = (
        random_look(rng, ["channels"], BOX_OUTPUTS),
        replace(random_look(rng, ["filters", "blb"], BOX_OUTPUTS + 3), repeats=True),
    )
    stage = SecondStage(("a", "b", "c"), (0, 1, 0), looks, (0.5, 0.3, 0.7), -0.5, 0.4, 0.8, 1.5)
    cascade = random_cascade(rng, kinds=["blb"], threshold=0.0)
    needs = ColourNeeds(True, (1.0, -2.0), 9.0)
    return Model((cascade,), Scan(scale_factor=1.4), second_stage=stage, colour_needs=needs)


def is_refused(body, pools):
    """Whether loading refuses the file. One that loads must give sound detections."""
    try:
        model = model_file.decode(container.seal("detector", body, pools))
    except container.ModelFileError:
        return True
    found = boostlocal.Detector(model).detect(IMAGE, threshold=-np.inf, n_threads=1)
    assert np.isfinite(found.scores).all()
    assert ((found.xyxy >= 0) & (found.xyxy <= (36, 30, 36, 30))).all()
    assert set(found.labels) <= set(model.labels)
    return False


def test_saving_and_pickling_lose_nothing(model, tmp_path):
    detector = boostlocal.Detector(model)
    detector.save(tmp_path / "m.blm")
    expected = detector.detect(IMAGE, threshold=0)
    assert len(expected) > 1
    for again in (boostlocal.load(tmp_path / "m.blm"), pickle.loads(pickle.dumps(detector))):
        assert_same(again.detect(IMAGE, threshold=0), expected)
        assert again.model.colour_needs == model.colour_needs
        assert again.model.second_stage.size_slack == 1.5
        assert [look.repeats for look in again.model.second_stage.looks] == [False, True]
        assert model_file.encode(again.model) == (tmp_path / "m.blm").read_bytes()


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:this image fits")
def test_nonsense_in_any_field_is_refused_or_runs_safely(model):
    body, pools = opened(model_file.encode(model))
    values = [-(2**31), -1, 0, 1, 3, 256, 10**6, 2**31 - 1, 1e29, 1e-30, None, "int8", [], {}]
    outcomes = []
    for node, key in [*places(body["second_stage"]), *places(body["colour_needs"])]:
        whole = copy.copy(node)
        for node[key] in values:
            outcomes.append(is_refused(body, pools))
        del node[key]
        outcomes.append(is_refused(body, pools))
        node.clear()
        (node.update if isinstance(node, dict) else node.extend)(whole)
    assert not is_refused(body, pools)
    assert 0.75 < np.mean(outcomes) < 1


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_nonsense_in_any_array_is_refused_or_runs_safely(model):
    body, pools = opened(model_file.encode(model))
    nodes = [node[key] for node, key in places(body["second_stage"])]
    slots = [node for node in nodes if isinstance(node, list) and node and str(node[0]) in pools]
    assert len(slots) == 2 * 8 + 3
    extremes = {
        "float32": [-3e38, -1e6, 0, 1e-45, 1e6, 3e38],
        "int32": [-(2**31), -(2**15), -8, 0, 8, 24, 2**15 - 1, 2**31 - 1],
        "int8": [-128, -63, 0, 127],
    }
    for dtype, start, shape in slots:
        size = int(np.prod(shape))
        for where in [*range(min(size, 7)), size - 1, slice(None)]:
            for value in [*extremes[dtype], *[np.nan, np.inf] * (dtype == "float32")]:
                damaged = pools[dtype].copy()
                damaged[start : start + size][where] = value
                assert is_refused(body, pools | {dtype: damaged}) or np.isfinite(value)


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("size_slack", [0, 0.99, -2, 101, None, "2"]),
        ("repeats", [2, None, "yes"]),
        ("threshold", [None, 1e30, -1e30, "0"]),
    ],
    ids=["size_slack", "repeats", "threshold"],
)
def test_a_damaged_rule_is_refused_by_name(model, field, values):
    body, pools = opened(model_file.encode(model))
    stage = body["second_stage"]
    node = stage if field in stage else stage["looks"][0]
    for node[field] in values:
        with pytest.raises(container.ModelFileError, match=field):
            model_file.decode(container.seal("detector", body, pools))


def with_last_look(model, **changes):
    *others, last = model.second_stage.looks
    return {"looks": (*others, replace(last, **changes))}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda _: {"labels": ("a", "a", "c")}, "distinct labels"),
        (lambda _: {"groups": (0, 1)}, "a group for each"),
        (lambda _: {"groups": (0, 2, 0)}, "numbered"),
        (lambda _: {"labels": ("a", "b"), "groups": (0, 0)}, "to 7 outputs"),
        (lambda _: {"weights": (1.0, 1.0)}, "a weight for"),
        (lambda _: {"looks": ()}, "looks"),
        (lambda m: {"looks": m.second_stage.looks[::-1]}, "outputs"),
        (lambda m: with_last_look(m, window=(7, 16)), "refuses its part"),
        (lambda m: with_last_look(m, scales=()), "a scale for each"),
        (lambda m: with_last_look(m, ranges=np.float32([(0, 1)])), "a range for each"),
        (lambda m: with_last_look(m, ranges=np.float32([(0, 1), (1, 1)])), "empty"),
        (lambda m: with_last_look(m, log_sizes=(3.0, 2.0)), "empty"),
        (lambda m: with_last_look(m, weaks=m.second_stage.looks[0].weaks), "inputs"),
        (lambda m: with_last_look(m, weaks=m.cascades[0].weaks), "several outputs"),
    ],
    ids=range(14),
)
def test_parts_that_do_not_fit_each_other_are_refused_with_the_cause(model, damage, cause):
    damaged = replace(model, second_stage=replace(model.second_stage, **damage(model)))
    with pytest.raises(ValueError, match=f"cannot load m.blm: .*{cause}"):
        model_file.decode(model_file.encode(damaged), "m.blm")


@pytest.mark.parametrize(
    ("name", "place", "change", "cause"),
    [
        ("offsets", 4, lambda farthest: farthest + 1, "no earlier one gives"),
        ("offsets", 13, lambda farthest: farthest + 1, "no earlier one gives"),
        ("offsets", -1, lambda farthest: farthest + 1, "no earlier one gives"),
        ("origins", -1, lambda origin: origin + 1, "no earlier one gives"),
        ("origins", 0, lambda _: 2**31 - 1, "no earlier one gives"),
        ("origins", 0, lambda _: -1, "no earlier one gives"),
        ("offsets", 0, lambda _: -1, "no earlier one gives"),
        ("shape", 0, lambda count: count - 1, "no earlier one gives"),
        ("shape", 0, lambda _: 2**31 - 1, "too many"),
        ("shape", 1, lambda _: 17, "does not fit its outputs"),
        ("shape", 1, lambda _: 0, "does not fit its outputs"),
        ("sizes", 0, lambda _: 0, "each layer's numbers"),
        ("sizes", 0, lambda _: 2**31 - 1, "products"),
        ("sizes", (0, 1), lambda reads: reads + 1, "the state should be"),
        ("weights", 0, lambda _: 64, "weights is beyond"),
        ("weights", -1, lambda _: -128, "weights is beyond"),
        ("scales", 0, lambda _: 1e20, "scales is beyond"),
        ("biases", -1, lambda _: -1e20, "biases is beyond"),
    ],
    ids=range(18),
)
def test_a_network_that_would_read_astray_or_overflow_is_refused(model, name, place, change, cause):
    (weak,) = model.second_stage.looks[-1].weaks
    array = weak.state[name].copy()
    array[place] = change(array[place])
    looks = with_last_look(model, weaks=(replace(weak, state=weak.state | {name: array}),))
    damaged = replace(model, second_stage=replace(model.second_stage, **looks))
    with pytest.raises(ValueError, match=f"cannot load m.blm: .*{cause}"):
        model_file.decode(model_file.encode(damaged), "m.blm")


def test_a_learner_with_several_outputs_is_refused_in_a_cascade(model):
    (cascade,) = model.cascades
    stage = replace(cascade.stages[0], weaks=model.second_stage.looks[0].weaks)
    damaged = replace(model, cascades=(replace(cascade, stages=(stage,)),))
    with pytest.raises(ValueError, match="only in a second stage"):
        model_file.decode(model_file.encode(damaged))


@pytest.mark.parametrize(("kind", "name"), [("feature", "filters"), ("learner", "network")])
def test_a_plugin_that_only_a_look_needs_is_checked_for_its_version(model, kind, name):
    body, pools = opened(model_file.encode(model))
    body["plugins"][kind][name] += 1
    with pytest.raises(ValueError, match=f"needs version .* '{name}'"):
        model_file.decode(container.seal("detector", body, pools))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "shape", [(0, 0), (0, 50), (1, 1), (1, 500), (500, 2), (7, 9), (17, 21), (14, 300), (250, 18)]
)
def test_empty_tiny_and_thin_images_are_searched_safely(model, shape, instruction_set):
    image = np.random.default_rng(1).integers(0, 256, (*shape, 3), np.uint8)
    detector = boostlocal.Detector(replace(model, colour_needs=ColourNeeds(True)))
    for options in ({}, {"min_size": 1}, {"max_size": 3}, {"angles": (0, 30)}):
        found = detector.detect(image, threshold=-np.inf, **options)
        assert found.xyxy.shape == (len(found.scores), 4)
        assert ((found.xyxy >= 0) & (found.xyxy <= shape[::-1] * 2)).all()
