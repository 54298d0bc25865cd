import numpy as np
import pytest

from boostlocal import plugin
from boostlocal.plugin import Response, conformance
from boostlocal.plugin.probes import Brightness, Comparing

NUMBER = Response("number")


class Contrast(Brightness):
    """A region's range, which one more column of pixels rarely changes."""

    slack = (0, 0, 0, 0)  # How far `validate` lets a region pass the left, top, right and bottom.

    def validate(self, parameters, window):
        plugin.check_rows(parameters, 4)
        left, top, right, bottom = self.slack
        room = (window[0] + left + right, window[1] + top + bottom)
        plugin.check_regions(parameters + np.array([left, top, 0, 0]), room)

    def respond(self, parameters, windows):
        return np.array([np.ptp(windows.patches(region=row), axis=(1, 2)) for row in parameters])


class Sliced(Contrast):
    """The same by slices, which raise no error beyond the image."""

    def respond(self, parameters, windows):
        images = windows.plane(plugin.GREY)[windows.index]
        places = list(zip(images, windows.x, windows.y, strict=True))
        return [
            [np.ptp(image[y + top :, x + left :][:height, :width]) for image, x, y in places]
            for left, top, width, height in parameters
        ]


@pytest.mark.parametrize("base", [Contrast, Sliced])
def test_a_validate_that_is_one_too_lax_on_any_side_is_caught(base):
    kind = base(NUMBER)
    conformance.check(kind)
    for slack in np.eye(4, dtype=int).tolist():
        kind.slack = slack
        with pytest.raises(AssertionError, match="refuse in `validate` whatever reads beyond"):
            conformance.check(kind)


def test_a_validate_that_is_one_too_strict_is_caught():
    kind = Contrast(NUMBER)
    kind.slack = (0, 0, -1, 0)
    with pytest.raises(AssertionError, match="accept in `validate` what it proposes"):
        conformance.check(kind)


def test_a_lax_validate_of_a_compiled_feature_is_caught():
    class Lax(Comparing):
        """Allows one more column."""

        def validate(self, parameters, window):
            super().validate(parameters, (window[0] + 1, window[1]))

    with pytest.raises(AssertionError, match="refuse in `validate` whatever reads beyond"):
        conformance.check(Lax())


def test_a_validate_that_allows_an_empty_region_is_caught():
    class Empty(Contrast):
        """Allows sides of 0."""

        def validate(self, parameters, window):
            plugin.check_rows(parameters, 4)
            plugin.check_regions(parameters, window, least=(0, 0))

    with pytest.raises(AssertionError, match=r"refuse in `validate` .* cannot run"):
        conformance.check(Empty(NUMBER))


def test_a_learner_that_accepts_a_short_table_is_caught():
    class Lookup(plugin.Learner):
        """A table of codes, whose length it does not check."""

        name, accepts = "lookup", ("code",)

        def fit(self, responses, response, problem):
            return {"table": problem.outputs(problem.masses(responses))}

        def predict(self, state, responses):
            return state["table"][responses].astype(np.float32)

        def validate(self, weak):
            plugin.only_feature(weak)

    with pytest.raises(AssertionError, match="'table' is one entry short") as caught:
        conformance.check(Lookup())
    assert isinstance(caught.value.__cause__, IndexError)


def test_a_mapping_that_accepts_any_basis_is_caught():
    class Offset(plugin.Mapping):
        """Subtracts the basis, whose length it does not check."""

        name = "offset"

        def apply(self, responses, basis):
            return responses - basis

        def validate(self, basis, plain):
            pass

    with pytest.raises(AssertionError, match="a basis of the wrong length"):
        conformance.check(Offset())


@pytest.mark.parametrize(
    ("method", "promise"),
    [
        ("propose", "propose rows"),
        ("validate", "accept in `validate`"),
        ("respond", "respond to the features that it proposes"),
        ("draw", "draw its features"),
        ("cost", "run on ordinary input"),
    ],
)
def test_an_error_in_a_plugin_is_reported_as_the_promise_that_it_breaks(method, promise):
    kind = Contrast(NUMBER)
    setattr(kind, method, lambda *_: [][0])
    with pytest.raises(AssertionError, match=f"'probe-number' must {promise}.*IndexError"):
        conformance.check(kind)


@pytest.mark.parametrize(
    ("response", "promise"),
    [
        (Response("vector", 12, grid=(2, 4)), "divides its size"),
        (Response("vector", 12, grid=(0, 4)), "rows and columns"),
        (Response("vector", 12, grid=(-2, -3)), "rows and columns"),
        (Response("vector", 12, grid=(1.5, 2)), "rows and columns"),
        (Response("vector", 12, grid=(2, 2, 3)), "rows and columns"),
        (Response("code", 256, grid=(2, 2)), "only for a vector"),
    ],
)
def test_a_grid_that_does_not_fit_its_response_is_caught(response, promise):
    with pytest.raises(AssertionError, match=promise):
        conformance.check(Contrast(response))


class Means(plugin.MultiOutputLearner):
    """Each output follows the input of its own number."""

    name, rounds = "means", 2

    def minimise(self, objective):
        count, outputs = len(objective.inputs), objective.output_count
        wanted = -objective.gradient(np.arange(count), np.zeros((count, outputs)))
        inputs = objective.inputs[:, :outputs] - 128.0
        slopes = (inputs * wanted).sum(axis=0) / (inputs**2).sum(axis=0)
        return {"slopes": slopes, "shape": np.array([objective.inputs.shape[1], outputs])}

    def predictor(self, state):
        return lambda inputs: (inputs[:, : state["shape"][1]] - 128.0) * state["slopes"]

    def shape(self, state):
        return tuple(state["shape"].tolist())

    def validate(self, weak):
        _, outputs = weak.state.get("shape", ())
        plugin.check_state(weak, slopes=(np.float64, (outputs,)), shape=(np.int64, (2,)))


def scaled(factor_for):
    def minimise(objective):
        state = Means().minimise(objective)
        return state | {"slopes": state["slopes"] * factor_for(objective)}

    return {"minimise": minimise}


def altered(change):
    return {"predictor": lambda state: lambda inputs: change(Means().predictor(state)(inputs))}


def test_a_sound_learner_with_several_outputs_conforms():
    conformance.check(Means())


@pytest.mark.parametrize(
    ("fault", "promise"),
    [
        (scaled(lambda objective: np.arange(objective.output_count) > 0), "lower the loss"),
        (scaled(lambda objective: not objective.groups), "lower the loss"),
        (scaled(lambda objective: 1 + objective.threads * 1e-9), "alike at any thread count"),
        (scaled(lambda _: np.random.default_rng().uniform(0.9, 1)), "from objective.rng alone"),
        (altered(lambda outputs: outputs + 1e-9 * len(outputs)), "same outputs in any batch"),
        (altered(np.transpose), "outputs of shape"),
        (altered(lambda outputs: outputs + np.inf), "finite outputs"),
        ({"shape": lambda state: tuple(state["shape"][::-1])}, "outputs in `shape`"),
        ({"validate": lambda _: None}, "'slopes' is one entry short"),
        ({"rounds": 0}, "at least one round"),
    ],
    ids=range(10),
)
def test_a_fault_of_a_learner_with_several_outputs_is_named(fault, promise):
    learner = Means()
    vars(learner).update(fault)
    with pytest.raises(AssertionError, match=promise):
        conformance.check(learner)
