import math

import numpy as np
import pytest
from builders import random_network

from boostlocal.builtin.learners.network import _steps
from boostlocal.builtin.learners.network.member import Member, _Batch, _batches
from boostlocal.plugin import Learner, Objective, Weak, find

NETWORK, WIDE = find(Learner, "network"), find(Learner, "wide-network")


def four_at(origins, offsets):
    """The columns (origins, 4 * offsets) that a layer reads."""
    return origins[:, None] + (offsets[:, None] + np.arange(4)).ravel()


def plain_outputs(state, inputs):
    """Exact sums, scaled in float32, and rounded down to bytes between layers."""
    values, rest = np.pad(inputs, ((0, 0), (0, 3))).astype(np.int64), dict(state)

    def take(name, count):
        taken, rest[name] = np.split(rest[name], [count])
        return taken

    for places, reads, units in state["sizes"].tolist():
        blocks = take("weights", 4 * reads * units).reshape(-1, reads, 16, 4)
        weights = blocks.transpose(1, 3, 0, 2).reshape(4 * reads, units)
        sums = values[:, four_at(take("origins", places), take("offsets", reads))] @ weights
        outputs = sums.astype(np.float32) * take("scales", units) + take("biases", units)
        outputs = outputs.reshape(len(inputs), places * units)
        values = np.hstack([values, outputs.clip(0, 255).astype(np.int64)])
    return outputs[:, : state["shape"][1]]


@pytest.mark.parametrize("size", [1, 7, 16, 33, 127, 1904])
def test_predictions_equal_their_plain_statement_to_the_last_bit(size, instruction_set):
    rng = np.random.default_rng(size)
    for count, outputs, inner in (
        (0, 5, [(2, 3, 16)]),
        (1, 1, []),
        (2, 16, [(1, 1, 16)]),
        (7, 35, [(9, 27, 32), (3, 8, 48), (1, 41, 16)]),
        (21, 8, [(5, 2, 16), (1, 13, 64)]),
    ):
        state = random_network(rng, size, outputs, inner)
        NETWORK.validate(Weak(NETWORK, (), state))
        inputs = rng.integers(0, 256, (count, size), np.uint8)
        found = NETWORK.predictor(state)(inputs)
        np.testing.assert_array_equal(found, plain_outputs(state, inputs))


def test_the_widest_network_that_is_accepted_does_not_overflow(instruction_set):
    def widest(reads):
        return {
            "shape": np.int32([4, 16]),
            "sizes": np.int32([(1, reads, 16)]),
            "origins": np.zeros(1, np.int32),
            "offsets": np.zeros(reads, np.int32),
            "weights": np.tile(np.int8([-63, 63]).repeat(4), 8 * reads),
            "scales": np.full(16, 1e9, np.float32),
            "biases": np.full(16, -1e9, np.float32),
        }

    state, inputs = widest(1 << 14), np.full((2, 4), 255, np.uint8)
    NETWORK.validate(Weak(NETWORK, (), state))
    found = NETWORK.predictor(state)(inputs)
    assert np.isfinite(found).all()
    np.testing.assert_array_equal(found, plain_outputs(state, inputs))
    with pytest.raises(ValueError, match="too many"):
        NETWORK.validate(Weak(NETWORK, (), widest((1 << 14) + 1)))


def test_units_that_do_not_fill_their_blocks_are_refused():
    state = random_network(np.random.default_rng(0), 20, 5, [(2, 3, 24)])
    with pytest.raises(ValueError, match="in blocks"):
        NETWORK.validate(Weak(NETWORK, (), state))


@pytest.mark.parametrize("shape", [(3, 19), (3, 5000), (20,)])
def test_inputs_of_the_wrong_width_are_refused(shape):
    predict = NETWORK.predictor(random_network(np.random.default_rng(0), 20, 5))
    with pytest.raises(ValueError, match="takes 20 inputs"):
        predict(np.zeros(shape, np.uint8))


@pytest.mark.parametrize("size", [0, 1, 9, 70])
def test_a_batch_holds_the_chosen_rows_centred_and_scaled(size):
    rng = np.random.default_rng(size)
    inputs, rows = rng.integers(0, 256, (20, 3 + size), np.uint8), np.int64([19, 0, 7, 7, 3])
    means, factors = 255 * rng.random((2, size + 6), np.float32)
    values = np.full((5, size + 6), 77, np.float32)
    expected, own = values.copy(), slice(4, 4 + size)
    _steps.fill(inputs, 3, size, rows, means, factors, values, 4)
    expected[:, own] = (inputs[rows, 3:] - means[own]) * factors[own]
    np.testing.assert_array_equal(values, expected)


@pytest.mark.parametrize(("places", "reads"), [(1, 1), (1, 9), (7, 5)])
def test_scattering_adds_to_the_values_that_gathering_reads(places, reads):
    rng = np.random.default_rng(reads)
    origins, offsets = (rng.integers(0, 14, count, np.int32) for count in (places, reads))
    columns, values = four_at(origins, offsets), rng.integers(-99, 99, (3, 30)).astype(np.float32)
    patches = np.empty((3 * places, 4 * reads), np.float32)
    _steps.gather(values, origins, offsets, patches)
    np.testing.assert_array_equal(patches, values[:, columns].reshape(patches.shape))
    expected = values.copy()
    np.add.at(expected, (slice(None), columns), patches.reshape(3, places, -1))
    _steps.scatter(patches, origins, offsets, values)
    np.testing.assert_array_equal(values, expected)


@pytest.mark.parametrize(("places", "units"), [(1, 1), (3, 7), (2, 35)])
def test_only_active_units_pass_values_on_and_errors_back(places, units):
    rng, own = np.random.default_rng(units), slice(5, 5 + places * units)
    sums = rng.standard_normal((4, places, units), np.float32)
    biases = rng.standard_normal(units, np.float32)
    values, errors = rng.standard_normal((2, 4, own.stop + 2), np.float32)
    expected, left = values.copy(), errors.copy()
    expected[:, own], left[:, own] = np.maximum(sums + biases, 0).reshape(4, -1), 0
    _steps.activate(sums, biases, values, own.start)
    np.testing.assert_array_equal(values, expected)
    passed, taken = (errors * (values > 0))[:, own], np.empty((4, places * units), np.float32)
    _steps.take_errors(errors, values, own.start, taken)
    np.testing.assert_array_equal(taken, passed)
    np.testing.assert_array_equal(errors, left)


@pytest.mark.parametrize("size", [1, 9, 70])
def test_steps_follow_adam_with_weight_decay_and_stay_finite_without_a_gradient(size):
    rng = np.random.default_rng(size)
    weights, moments = rng.standard_normal(size, np.float32), np.zeros((2, size), np.float32)
    expected, first, second = weights.astype(float), 0, 0
    for _ in range(20):
        gradients = rng.standard_normal(size, np.float32)
        gradients[1::4] = 0
        _steps.adam_step(weights, gradients, *moments, 0.01, 0.002)
        first, second = 0.9 * first + 0.1 * gradients, 0.99 * second + 0.01 * gradients**2
        expected = 0.998 * expected - 0.01 * first / (np.sqrt(second) + 1e-12)
    np.testing.assert_allclose(weights, expected, rtol=1e-4, atol=1e-5)


def regression(groups, shared_count, threads=1):
    """An objective whose inputs mix three wanted outputs with noise, and those outputs."""
    rng, size = np.random.default_rng(0), sum(map(math.prod, groups)) + shared_count
    wanted = rng.uniform(-1, 1, (400, 3)).astype(np.float32)
    signals = wanted @ rng.uniform(-20, 20, (3, size)) + rng.normal(0, 8, (400, size))
    inputs = (signals + rng.uniform(80, 170, size)).clip(0, 255).astype(np.uint8)

    def gradient(rows, outputs):
        return outputs - wanted[rows]

    return Objective(inputs, 3, gradient, rng, threads, groups), wanted


def float_outputs(member, layers, rows, dropped=slice(0), masks=1):
    """What a member with these layers gives, in float64."""
    values = np.zeros((len(rows), len(member.means)))
    for columns, first in member.runs:
        own = slice(first, first + columns.stop - columns.start)
        inputs = member.objective.inputs[rows, columns]
        values[:, own] = (inputs - member.means[own]) * member.factors[own]
    for number, layer in enumerate(layers):
        if number == len(layers) - 2:
            values[:, dropped] *= masks
        sums = values[:, four_at(layer.origins, layer.offsets)] @ layer.weights + layer.biases
        if number < len(layers) - 1:
            values[:, layer.written] = np.maximum(sums, 0).reshape(len(rows), -1)
    return sums[:, 0]


@pytest.mark.parametrize(
    ("shape", "shared_count"), [((8, 11, 4), 5), ((5, 4, 8), 0), ((2, 3, 4), 4), ((13,), 3)]
)
@pytest.mark.parametrize("learner", [NETWORK, WIDE], ids=str)
def test_back_propagation_gives_the_numerical_gradients(shape, shared_count, learner):
    rng, size = np.random.default_rng(1), math.prod(shape)
    objective, _ = regression((shape,), shared_count)
    own, shared = slice(0, size), slice(size, size + shared_count)
    member = Member(learner.architecture(objective), objective, own, shape, shared, 2)
    layers, batch = member.layers, _Batch(member, 5)
    for layer in layers:
        layer.biases[:] = rng.normal(0, 0.2, len(layer.biases))
    dropped = layers[-3].written if len(layers) > 2 else slice(0, size)
    for _ in range(2):  # The second batch must not see what the first left behind.
        masks = (rng.random((5, dropped.stop - dropped.start)) > 0.2).astype(np.float32)
        sample, errors = (rng.integers(400, size=5), dropped, masks), rng.normal(size=(5, 3))
        outputs, gradients = batch.forward(*sample), batch.backward(errors)
    np.testing.assert_allclose(outputs, float_outputs(member, layers, *sample), atol=1e-5)

    def loss(number, name, move):
        moved = list(layers)
        moved[number] = layers[number]._replace(**{name: getattr(layers[number], name) + move})
        return (float_outputs(member, moved, *sample) * errors).sum()

    for number, both in enumerate(gradients):
        for name, gradient in zip(("weights", "biases"), both, strict=True):
            for move in 1e-8 * rng.normal(size=(3, *gradient.shape)):
                change = (loss(number, name, move) - loss(number, name, -move)) / 2
                assert change == pytest.approx((gradient * move).sum(), rel=1e-3, abs=1e-12)


@pytest.mark.parametrize(
    ("groups", "shared_count"),
    [
        (((8, 9, 4),), 5),
        (((5, 4, 8),), 0),
        (((4, 4, 3),), 2),
        (((13,), (4, 6, 4), (1, 2, 4), (6,)), 7),
        (((1601,), (9,)), 0),
        ((), 21),
    ],
    ids=["convolved", "none shared", "odd depth", "several", "two votes", "no groups"],
)
def test_the_rounded_network_learns_and_agrees_with_its_members(groups, shared_count, monkeypatch):
    members, train = [], Member.train
    monkeypatch.setattr(Member, "train", lambda member: members.append(train(member)))
    objective, wanted = regression(groups, shared_count)
    state = NETWORK.minimise(objective)
    NETWORK.validate(Weak(NETWORK, (), state))
    found = NETWORK.predictor(state)(objective.inputs)
    floats = [float_outputs(member, member.layers, np.arange(400)) for member in members]
    expected = np.average(floats, 0, [1 + (member.size > 1536) for member in members])
    assert np.abs(found - expected).mean() < 0.02 * expected.std()
    assert np.abs(found - expected).max() < 0.1 * expected.std()
    assert ((found - wanted) ** 2).mean() < 0.3 * wanted.var()


def test_training_gives_the_same_state_at_any_thread_count():
    groups = (4, 4, 4), (9,), (10,)
    alone, threaded = (NETWORK.minimise(regression(groups, 3, threads)[0]) for threads in (1, 3))
    np.testing.assert_equal(threaded, alone)


@pytest.mark.parametrize("count", [7, 96, 250])
def test_each_epoch_uses_every_sample_once(count):
    batches = _batches(count, np.random.default_rng(0))
    rows = np.concatenate([next(batches) for _ in range(8)])
    for epoch in rows[: 3 * count].reshape(3, count):
        assert sorted(epoch) == list(range(count))
