import numpy as np
import pytest

from boostlocal.builtin.learners import _network
from boostlocal.plugin import Learner, Weak, find

NETWORK = find(Learner, "network")


def random_state(rng, units, inputs, outputs):
    state = {
        "scales": rng.uniform(1e-5, 1e-3, units),
        "biases": rng.normal(size=units),
        "output_weights": rng.normal(size=(units, outputs)),
        "offsets": rng.normal(size=outputs),
    }
    state = {name: array.astype(np.float32) for name, array in state.items()}
    return state | {"weights": rng.integers(-128, 128, (units, inputs), np.int8)}


def plain_outputs(state, inputs):
    """Exact products, then float32 in the order of the units."""
    products = (inputs.astype(np.int64) @ state["weights"].T).astype(np.float32)
    outputs = np.tile(state["offsets"], (len(inputs), 1))
    activations = np.maximum(products * state["scales"] + state["biases"], 0)
    for activation, weights in zip(activations.T, state["output_weights"], strict=True):
        outputs += activation[:, None] * weights
    return outputs


@pytest.mark.parametrize("size", [1, 7, 16, 33, 127, 1904])
def test_predictions_equal_their_plain_statement_to_the_last_bit(size, instruction_set):
    rng = np.random.default_rng(size)
    for count, units, outputs in ((0, 4, 5), (1, 4, 1), (2, 8, 5), (7, 128, 35), (13, 12, 8)):
        state = random_state(rng, units, size, outputs)
        NETWORK.validate(Weak(NETWORK, (), state))
        inputs = rng.integers(0, 256, (count, size), np.uint8)
        found = NETWORK.predictor(state)(inputs)
        np.testing.assert_array_equal(found, plain_outputs(state, inputs))


def test_the_widest_network_that_is_accepted_does_not_overflow(instruction_set):
    state = random_state(np.random.default_rng(0), 4, 1 << 16, 2)
    state["weights"][:] = np.int8([[-128], [127], [-128], [127]])
    NETWORK.validate(Weak(NETWORK, (), state))
    inputs = np.full((2, 1 << 16), 255, np.uint8)
    np.testing.assert_array_equal(NETWORK.predictor(state)(inputs), plain_outputs(state, inputs))
    with pytest.raises(ValueError, match="inputs"):
        NETWORK.validate(Weak(NETWORK, (), random_state(np.random.default_rng(0), 4, 66_000, 2)))


@pytest.mark.parametrize("size", [1, 9, 70])
def test_a_batch_holds_the_chosen_rows_centred_and_scaled(size, instruction_set):
    rng = np.random.default_rng(size)
    inputs, rows = rng.integers(0, 256, (20, size), np.uint8), np.array([19, 0, 7, 7, 3], np.int64)
    means, factors = 255 * rng.random(size, np.float32), rng.random((5, size), np.float32)
    batch = np.empty((5, size), np.float32)
    _network.fill_batch(inputs, rows, means, factors, batch)
    np.testing.assert_array_equal(batch, (inputs[rows] - means) * factors)


@pytest.mark.parametrize("size", [1, 9, 70])
def test_steps_follow_adam_with_weight_decay_and_stay_finite_without_a_gradient(
    size, instruction_set
):
    rng = np.random.default_rng(size)
    weights, moments = rng.standard_normal(size, np.float32), np.zeros((2, size), np.float32)
    expected, first, second = weights.astype(float), 0, 0
    for _ in range(20):
        gradients = rng.standard_normal(size, np.float32)
        gradients[1::4] = 0
        _network.adam_step(weights, gradients, *moments, 0.01, 0.002)
        first, second = 0.9 * first + 0.1 * gradients, 0.99 * second + 0.01 * gradients**2
        expected = 0.998 * expected - 0.01 * first / (np.sqrt(second) + 1e-12)
    np.testing.assert_allclose(weights, expected, rtol=1e-4, atol=1e-5)
