"""The association's kernels, each beside a plain NumPy reference."""

import numpy as np
import pytest

from boostlocal.detection.association import flow, motion
from boostlocal.detection.association.motion import MODEL


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def tracks(rng):
    tracks = np.zeros(80, motion.FIELDS)
    tracks["centre"] = rng.uniform(0, 200, (80, 2))
    tracks["sides"] = rng.uniform(20, 60, (80, 2))
    for name in ("velocity", "mean_velocity"):
        tracks[name] = rng.normal(0, 4, (80, 2))
    for name in ("position_variance", "covariance", "velocity_variance", "unsteadiness"):
        tracks[name] = rng.uniform(0, 0.02, 80)
    tracks["hits"] = rng.choice([1, 2, 3, 9, 99], 80)
    tracks["misses"] = rng.integers(0, 3, 80)
    return tracks


def assert_same(tracks, expected):
    for name in tracks.dtype.names:
        np.testing.assert_allclose(tracks[name], expected[name], atol=1e-9, err_msg=name)


def plain_correct(track, xyxy, weak):
    seen, sides, area = xyxy[2:] - xyxy[:2], track["sides"].copy(), track["sides"].prod()
    growth, settled = seen - sides, track["hits"] >= MODEL.settled_hits
    offset = xyxy[:2] + seen / 2 - track["centre"]
    low, high = offset - growth / 2, offset + growth / 2
    nearer = np.where(abs(low) < abs(high), -1, 1) * (track["hits"] > 1)
    faster = np.where(abs(low + track["velocity"]) > abs(high + track["velocity"]), -1, 1)
    edge = np.where((abs(growth) > MODEL.clear_change * sides) & (not settled), faster, nearer)
    innovation = offset + edge * growth / 2

    surprise = innovation @ innovation / area - MODEL.surprising * motion.spread_of(track)
    variance, covariance = track["position_variance"], track["covariance"]
    errors = np.array([[variance, covariance], [covariance, track["velocity_variance"]]])
    errors += max(surprise, 0) * (track["misses"] == 1)
    gains = errors[0] / (errors[0, 0] + (MODEL.weak_box_noise if weak else MODEL.box_noise) ** 2)
    errors -= np.outer(gains, errors[0])
    track["position_variance"], track["covariance"] = errors[0]
    track["velocity_variance"] = errors[1, 1]
    track["correction"] = gains[0] * innovation
    track["velocity"] += gains[1] * innovation

    rate = MODEL.scale_rate
    if np.ptp(np.log(seen / sides)) > MODEL.clear_change:
        rate = np.where(growth > 0, MODEL.uncovering_rate, MODEL.covering_rate)
    step = growth * (0 if weak else rate if settled else 1)
    track["sides"] += step
    track["centre"] += track["correction"] - edge * step / 2
    track["visible"] = seen.prod() / area

    rate = max(2 / (track["hits"] + 1), 1 / MODEL.mean_frames)
    departure = track["velocity"] - track["mean_velocity"]
    track["mean_velocity"] += rate * departure
    track["unsteadiness"] += rate * (departure @ departure / area * settled - track["unsteadiness"])
    track["hits"], track["misses"] = track["hits"] + 1, 0


def test_prediction_equals_the_reference(tracks):
    expected = tracks.copy()
    rate = MODEL.reversion * (tracks["misses"] > 0)[:, None]
    expected["velocity"] += rate * (tracks["mean_velocity"] - tracks["velocity"])
    expected["predicted_velocity"] = expected["velocity"]
    expected["centre"] += expected["velocity"]
    expected["position_variance"] += 2 * tracks["covariance"] + tracks["velocity_variance"]
    expected["covariance"] += tracks["velocity_variance"]
    expected["velocity_variance"] += MODEL.acceleration**2
    expected["misses"] += 1
    motion.predict(tracks)
    assert_same(tracks, expected)


def test_correction_equals_the_reference(tracks, rng):
    rows, weak = rng.permutation(80)[:60], rng.random(60) < 0.3
    xyxy = motion.boxes_of(tracks)[rows] + rng.uniform(-8, 8, (60, 4))
    xyxy[:10] += 20
    expected = tracks.copy()
    for row, box, is_weak in zip(rows, xyxy, weak, strict=True):
        plain_correct(expected[row], box, is_weak)
    motion.correct(tracks, rows, xyxy, weak)
    assert_same(tracks, expected)


@pytest.mark.parametrize("count", [0, 1, 90])
def test_nearby_pairs_are_those_that_comparing_all_gives(tracks, rng, count):
    centres, sides = rng.uniform(0, 200, (count, 2)), rng.uniform(5, 90, (count, 2))
    weak, reach = rng.random(count) < 0.3, rng.uniform(0.2, 1.5, 80)
    own = tracks["sides"][:, None]
    gaps = (abs(centres - tracks["centre"][:, None]) - abs(sides - own) / 2).clip(0)
    gaps /= motion.size_of(tracks)[:, None, None]
    distance, costs = (gaps**2).sum(axis=2), (np.log(sides / own) / MODEL.sides_noise) ** 2
    costs = np.where((sides < own) & ~weak[:, None], costs.clip(0, MODEL.partial_cost), costs)
    near = distance <= reach[:, None] ** 2
    expected = (*near.nonzero(), gaps[near], distance[near], costs.sum(axis=2)[near])
    xyxy = np.hstack([centres - sides / 2, centres + sides / 2])
    pairs = motion.nearby(tracks, reach, xyxy, weak)
    for column, reference in zip(pairs, expected, strict=True):
        ordered = column[np.lexsort((pairs.boxes, pairs.rows))]
        np.testing.assert_allclose(ordered, reference, atol=1e-9)


def test_the_share_outside_the_frame_equals_the_reference(tracks):
    xyxy = motion.boxes_of(tracks)
    before, beyond = -xyxy[:, :2], xyxy[:, 2:] - (200, 150)
    speed = np.where(beyond > before, 1, -1) * tracks["mean_velocity"] / tracks["sides"]
    share_outside, outwards = motion.at_the_edge(tracks, (200, 150))
    np.testing.assert_allclose(share_outside, np.maximum(before, beyond) / tracks["sides"])
    assert np.array_equal(outwards, speed > motion._LEAVING_SPEED)


def test_the_median_equals_numpys_also_with_ties(rng):
    for count in range(1, 30):
        vectors = np.column_stack([rng.normal(size=40), rng.integers(0, 4, 40)])
        chosen = rng.permutation(40) < count
        np.testing.assert_allclose(flow.median(vectors, chosen), np.median(vectors[chosen], axis=0))


def test_alike_velocities_are_those_of_the_reference(tracks):
    limit = np.sqrt(flow._TOLERANCE**2 + tracks["velocity_variance"]) * motion.size_of(tracks)
    expected = np.linalg.norm(tracks["velocity"] - (1, -2), axis=1) < limit
    assert np.array_equal(flow.are_alike(tracks, tracks["velocity"], (1, -2)), expected)
