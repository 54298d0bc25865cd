"""The conformance kit. In a test of yours, call `check(plugin)` for each plugin that you offer."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from boostlocal.boosting import BoostingRound, Method, Samples
from boostlocal.core.arrays import Array, Bytes, Size
from boostlocal.plugin import registry
from boostlocal.plugin.base import Plugin, Response
from boostlocal.plugin.boosters import Booster, Problem
from boostlocal.plugin.criteria import Criterion, Evidence
from boostlocal.plugin.features import Context, Feature, FeatureType, Windows
from boostlocal.plugin.learners import TABLE_UNIT, Learner, Weak, evaluator_of
from boostlocal.plugin.mappings import Mapping
from boostlocal.plugin.multi_output import MultiOutputLearner, Objective
from boostlocal.plugin.planes import Images
from boostlocal.plugin.probes import PROBES, Comparing

_COUNT = 120
_REGRESSION_COUNT = 1500
_MOST_COLUMNS = 64  # Of a feature's parameters, how many are varied.
_SURROUND = 8  # Pixels around a window's halo, so that a stray read still lands in the image.


def check(plugin: Plugin) -> None:
    """Raise AssertionError, naming the broken promise, unless the plugin keeps its contract."""
    registry.key_of(plugin)
    _require(plugin, bool(plugin.summary), "have a docstring or a summary")
    with _promising(plugin, "run on ordinary input"):
        _check_by_kind(plugin)


def _check_by_kind(plugin: Plugin) -> None:
    if isinstance(plugin, FeatureType):
        plugin = plugin.prepared()
        _check_grid(plugin)
        width, height = plugin.smallest_window
        for window in ((width, height), (width + 21, height + 12), (width + 6, height + 37)):
            _check_feature_type(plugin, window)
        _check_shared(plugin)
    elif isinstance(plugin, MultiOutputLearner):
        _check_multi_output_learner(plugin, 51, 5, groups=())
        _check_multi_output_learner(plugin, 130, 8, groups=((4, 5, 4), (2, 3, 3), (21,)))
    elif isinstance(plugin, Learner):
        for kind in plugin.accepts:
            _check_learner(plugin, PROBES[kind])
    elif isinstance(plugin, Mapping):
        _check_mapping(plugin)
    elif isinstance(plugin, Criterion):
        _check_criterion(plugin)
    elif isinstance(plugin, Booster):
        _check_booster(plugin)


class BrokenPromise(AssertionError):
    """A plugin does not keep its contract."""


def _require(plugin: Plugin, holds: object, promise: str) -> None:
    if not holds:
        raise BrokenPromise(f"{plugin} must {promise}")


@contextmanager
def _promising(plugin: Plugin, promise: str) -> Iterator[None]:
    """Report any error in the plugin's code as a breach of this promise."""
    try:
        yield
    except BrokenPromise:
        raise
    except Exception as error:
        raise BrokenPromise(f"{plugin} must {promise}, but got {error!r}") from error


def _accepts(plugin: FeatureType | Learner | Mapping, *arguments: Any) -> bool:
    with _promising(plugin, "refuse bad input in `validate` with a ValueError"):
        try:
            plugin.validate(*arguments)
        except ValueError:
            return False
    return True


def _crops(window: Size, margin: int) -> tuple[Bytes, Array]:
    """Noise in colour, and labels; the positives show a bright disc."""
    rng = np.random.default_rng(0)
    width, height = window[0] + 2 * margin, window[1] + 2 * margin
    labels = np.repeat(np.array([1, -1], np.int8), _COUNT // 2)
    crops = rng.integers(0, 120, (_COUNT, 3, height, width), np.uint8)
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    crops[labels > 0] += np.uint8(120) * (x**2 + y**2 < 0.4)
    return crops, labels


def _context(crops: Bytes, margin: int, colour: bool = True) -> Context:
    positives = Windows.of_crops(crops[: _COUNT // 2, : 3 if colour else 1], margin)
    size = positives.size
    return Context(size, (0, 0, *size), np.random.default_rng(1), colour, positives)


def _problem(labels: Array, booster: Booster | None = None) -> Problem:
    booster = booster or registry.find(Booster, "real")
    scores = np.random.default_rng(2).normal(0, 0.3, len(labels))
    return Problem(labels, booster.weigh(scores, labels), booster, 1 / len(labels), 0.5)


def _check_grid(kind: FeatureType) -> None:
    response = kind.response
    for grid in (one for one in (response.grid, kind.grid) if one is not None):
        whole = len(grid) == 2 and all(isinstance(n, int | np.integer) and n > 0 for n in grid)
        _require(kind, whole, "give its grid as whole numbers of rows and columns")
    if response.grid:
        _require(kind, response.kind == "vector", "declare a grid only for a vector")
        divides = response.size % math.prod(response.grid) == 0
        _require(kind, divides, "have a grid that divides its size")


def _check_feature_type(kind: FeatureType, window: Size) -> None:
    crops, _ = _crops(window, kind.halo)
    context = _context(crops, kind.halo)
    with _promising(kind, f"propose rows in a window of {window}"):
        rows = kind.propose(context, 24)
    _require(kind, rows.ndim == 2 and len(rows), f"propose rows in a window of {window}")
    _require(kind, rows.dtype in (np.int32, np.float32), "propose int32 or float32")
    again = kind.propose(_context(crops, kind.halo), 24)
    _require(kind, np.array_equal(rows, again), "take its randomness from context.rng alone")
    corner = Context(window, (window[0] - 2, 0, 2, 2), context.rng, True, context.positives)
    promise = "propose its smallest features near a region that is too small"
    with _promising(kind, promise):
        squeezed = kind.propose(corner, 4)
    _require(kind, len(squeezed), promise)
    rows = np.concatenate([rows, squeezed, kind.neighbours(rows[0], context, 8)])
    with _promising(kind, f"accept in `validate` what it proposes in a window of {window}"):
        kind.validate(rows, window)
    for name, values in (("cost", kind.cost(rows)), ("diversity", kind.diversity(rows))):
        _require(kind, values.shape == (len(rows),) and (values >= 0).all(), f"give each a {name}")
    planes = {plane for row in rows for plane in kind.planes(row)}
    _require(kind, all(plane.halo <= kind.halo for plane in planes), "declare its planes' halo")
    with _promising(kind, "respond to the features that it proposes"):
        _check_responses(kind, rows, crops)
    _check_colour(kind, rows, crops)
    _check_bounds(kind, rows, window)
    _check_refusals(kind, rows, crops)
    picture = Image.new("RGB", (8 * window[0], 8 * window[1]))
    with _promising(kind, "draw its features"):
        for row in rows:
            kind.draw(row, ImageDraw.Draw(picture), 8)
    _require(kind, picture.getbbox(), "draw its features")


def _check_shared(kind: FeatureType) -> None:
    if kind.shared is None:
        return
    crops = _crops(kind.smallest_window, kind.halo)[0]
    rows, windows = kind.propose(_context(crops, kind.halo), 4), Windows.of_crops(crops, kind.halo)
    with _promising(kind, "accept its own shared array in `restored`"):
        restored = kind.restored(kind.shared.copy())
    same = np.array_equal(windows.responses(restored, rows), windows.responses(kind, rows))
    _require(kind, same, "respond alike once it is restored")
    with _promising(kind, "refuse bad input in `restored` with a ValueError"), suppress(ValueError):
        kind.restored(kind.shared[:0])
        _require(kind, False, "refuse an empty array in `restored`")


def _check_responses(kind: FeatureType, rows: Array, crops: Bytes) -> None:
    windows = Windows.of_crops(crops, kind.halo)
    responses = windows.responses(kind, rows)
    _require(kind, not kind.response.non_negative or responses.min() >= 0, "be non-negative")
    alone = Windows.of_crops(crops[5:6], kind.halo).responses(kind, rows[-1:])
    _require(kind, np.array_equal(alone[0, 0], responses[-1, 5]), "respond alike in any batch")
    trained = Samples(crops, kind.halo).responses(kind, rows)
    _require(kind, np.array_equal(trained, responses), "respond as its comparisons describe")
    for level in (0, 255):
        Windows.of_crops(np.full_like(crops[:2], level), kind.halo).responses(kind, rows)

    # What lies beyond a feature's declared halo is replaced by other noise.
    _, _, height, width = crops.shape
    for row, expected in zip(rows[:8], responses, strict=False):
        spare = kind.halo - max((plane.halo for plane in kind.planes(row)), default=0)
        scene = np.random.default_rng(3).integers(0, 256, (8, 3, height + 9, width + 14), np.uint8)
        inner = crops[:8, :, spare : height - spare, spare : width - spare]
        scene[:, :, 3 + spare : 3 + height - spare, 5 + spare : 5 + width - spare] = inner
        x, y = np.full(8, 5 + kind.halo), np.full(8, 3 + kind.halo)
        moved = Windows(Images(scene), np.arange(8), x, y, windows.size).responses(kind, row[None])
        same = np.array_equal(moved[0], expected[:8])
        _require(kind, same, "give exactly the same response wherever the window lies")


def _check_colour(kind: FeatureType, rows: Array, crops: Bytes) -> None:
    if not kind.needs_colour:
        grey = kind.propose(_context(crops, kind.halo, colour=False), 24)
        promise = "read chroma only if context.colour, or list the plane in `fixed_planes`"
        _require(kind, not any(map(kind.reads_colour, grey)), promise)
    plain = rows[[not kind.reads_colour(row) for row in rows]]
    if len(plain):
        promise = "declare in its planes that it reads colour"
        with _promising(kind, promise):
            in_colour, in_grey = (
                Windows.of_crops(crops[:16, :channels], kind.halo).responses(kind, plain)
                for channels in (3, 1)
            )
        _require(kind, np.array_equal(in_colour, in_grey), promise)


def _check_bounds(kind: FeatureType, rows: Array, window: Size) -> None:
    """The furthest features that `validate` accepts must not see what surrounds the window."""
    surrounded = cache(partial(_surrounded, window))
    for row in _furthest_accepted(kind, rows[[0, -1]], window):
        promise = (
            "refuse in `validate` whatever reads beyond the window and its halo or cannot run; "
            f"it accepts {row.tolist()} in a window of {window}"
        )
        with _promising(kind, promise):
            halo = max((plane.halo for plane in kind.planes(row)), default=0)
            first, *others = np.split(surrounded(halo).responses(kind, row[None])[0], 3)
        _require(kind, all(np.array_equal(first, other) for other in others), promise)


def _furthest_accepted(kind: FeatureType, rows: Array, window: Size) -> Iterator[Array]:
    """Each row with one parameter moved as far down, or up, as `validate` allows."""
    for row, column, sign in product(rows, range(min(rows.shape[1], _MOST_COLUMNS)), (-1, 1)):
        move = (sign * (np.arange(len(row)) == column)).astype(row.dtype)
        accepted, refused = 0, max(window) + 2
        while refused - accepted > 1:
            middle = (accepted + refused) // 2
            if _accepts(kind, (row + middle * move)[None], window):
                accepted = middle
            else:
                refused = middle
        yield row + accepted * move


def _surrounded(window: Size, halo: int) -> Windows:
    """The same windows and halos three times: on black, on white, and on noise."""
    rng, margin = np.random.default_rng(4), halo + _SURROUND
    scenes = rng.integers(
        0, 256, (3, 8, 3, window[1] + 2 * margin, window[0] + 2 * margin), np.uint8
    )
    scenes[0], scenes[1] = 0, 255
    inner = scenes[..., _SURROUND:-_SURROUND, _SURROUND:-_SURROUND]
    inner[:] = rng.integers(60, 200, inner.shape[1:])
    return Windows.of_crops(np.concatenate(scenes), margin)


def _check_refusals(kind: FeatureType, rows: Array, crops: Bytes) -> None:
    """Whatever `validate` lets through must work, since a model file can hold anything."""
    windows = Windows.of_crops(crops[:3], kind.halo)
    empty = _accepts(kind, rows[:1, :0], windows.size)
    _require(kind, not empty, "refuse a row without parameters")
    for column in range(min(rows.shape[1], _MOST_COLUMNS)):
        for value in (-(2**31), -1, 0, 1000, 2**31 - 1):
            damaged = rows[:1].copy()
            damaged[0, column] = value
            if _accepts(kind, damaged, windows.size):
                promise = f"refuse in `validate` whatever cannot run; it accepts {damaged.tolist()}"
                with _promising(kind, promise):
                    windows.responses(kind, damaged)


def _check_learner(learner: Learner, probe: FeatureType) -> None:
    crops, labels = _crops((16, 16), probe.halo)
    samples, problem = Samples(crops, probe.halo), _problem(labels)
    method = Method((probe,), (learner,), problem.booster, registry.find(Criterion, "z"))
    first, second = (
        BoostingRound(
            method, samples, problem, _context(crops, probe.halo), threads=threads
        ).choose()
        for threads in (1, 2)
    )
    weak, outputs = first.weak, first.outputs
    _require(learner, np.array_equal(outputs, second.outputs), "fit alike at any thread count")
    _check_fitted(weak)
    loss = problem.weights @ np.exp(-labels * outputs)
    _require(learner, loss < 0.97, "lower the loss on an easy problem")
    scanned = evaluator_of([weak, weak])(Windows.of_crops(crops[7:90:9], probe.halo))
    same = (scanned == np.float32(outputs[7:90:9])).all()
    _require(learner, same, "give exactly the same output in any batch")
    flat = np.zeros_like(crops[:2])
    varied = Windows.of_crops(np.concatenate([crops, flat, flat + 255]), probe.halo)
    with _promising(learner, "predict for responses that it was not fitted to"):
        weak.evaluate(varied)
    _check_short_states(weak, lambda short: short.evaluate(varied))
    table = learner.table(weak)
    if table is not None and isinstance(probe, Comparing):
        fused = table[samples.respond(weak.features[0])] * TABLE_UNIT
        _require(learner, np.array_equal(fused, outputs), "predict what its table says")
    _require(learner, not _accepts(learner, Weak(learner)), "refuse an empty weak classifier")


def _check_multi_output_learner(
    learner: MultiOutputLearner,
    input_count: int,
    output_count: int,
    groups: tuple[tuple[int, ...], ...],
) -> None:
    _require(learner, learner.rounds >= 1, "have at least one round")
    inputs, wanted = _regression(input_count, output_count)

    def fitted(scores: Array, seed: int, threads: int = 1) -> Weak:
        def gradient(rows: Array, outputs: Array) -> Array:
            return scores[rows] + outputs - wanted[rows]  # Of half the squared error.

        rng = np.random.default_rng(seed)
        state = learner.minimise(Objective(inputs, output_count, gradient, rng, threads, groups))
        return Weak(learner, (), {name: np.asarray(array) for name, array in state.items()})

    scores = np.zeros_like(wanted)
    weak = fitted(scores, 0)
    _check_fitted(weak)
    for threads, promise in (
        (1, "take its randomness from objective.rng alone"),
        (3, "fit alike at any thread count"),
    ):
        again = fitted(scores, 0, threads).state
        same = all(np.array_equal(array, again.get(name, ())) for name, array in weak.state.items())
        _require(learner, same, promise)
    shape = tuple(learner.shape(weak.state))
    promise = "give its numbers of inputs and of outputs in `shape`"
    _require(learner, shape == (input_count, output_count), promise)
    _check_predictor(learner, weak, inputs)
    _check_short_states(weak, lambda short: _check_predictor(learner, short, inputs))
    _require(learner, not _accepts(learner, Weak(learner)), "refuse an empty state")
    for step in range(learner.rounds):
        scores = scores + learner.predictor(fitted(scores, step).state)(inputs)
    lower = ((scores - wanted) ** 2).mean(axis=0) < 0.8 * wanted.var(axis=0)
    _require(learner, lower.all(), "lower the loss of every output on an easy problem")


def _regression(input_count: int, output_count: int) -> tuple[Bytes, Array]:
    """Read-only inputs, of which one is constant, and outputs that each follow several others."""
    rng = np.random.default_rng(5)
    wanted = rng.uniform(-1, 1, (_REGRESSION_COUNT, output_count)).astype(np.float32)
    signals = wanted[:, np.arange(input_count) % output_count]
    inputs = (128 + 100 * signals + rng.uniform(-25, 25, signals.shape)).astype(np.uint8)
    inputs[:, -1] = 0
    inputs.flags.writeable = False
    return inputs, wanted


def _check_predictor(learner: MultiOutputLearner, weak: Weak, samples: Bytes) -> None:
    """It must run on as many inputs as `shape` says, since a loaded model is checked by that."""
    input_count, output_count = learner.shape(weak.state)
    inputs = np.resize(samples, (_COUNT, input_count))
    inputs[0], inputs[1] = 0, 255
    predict = learner.predictor(weak.state)
    outputs = np.array(predict(inputs))
    fits = outputs.shape == (_COUNT, output_count) and np.isfinite(outputs).all()
    _require(learner, fits, "predict finite outputs of shape (windows, outputs)")
    for rows in ([5], [9, 4], range(3, 90, 7)):
        same = np.array_equal(predict(inputs[rows]), outputs[rows])
        _require(learner, same, "give exactly the same outputs in any batch")


def _check_fitted(weak: Weak) -> None:
    for part in weak.walk():
        with _promising(weak.learner, "accept in `validate` what it has fitted"):
            part.learner.validate(part)
        arrays = all(
            isinstance(a, np.ndarray) and a.dtype.kind in "iuf" for a in part.state.values()
        )
        _require(weak.learner, arrays, "keep its state in arrays of numbers")


def _check_short_states(weak: Weak, run: Callable[[Weak], object]) -> None:
    for name, array in weak.state.items():
        for axis in np.flatnonzero(array.shape):
            short = replace(weak, state=weak.state | {name: np.delete(array, -1, axis)})
            if _accepts(weak.learner, short):
                promise = f"refuse in `validate` a state whose {name!r} is one entry short"
                with _promising(weak.learner, promise):
                    run(short)


def _check_mapping(mapping: Mapping) -> None:
    probe = PROBES["vector"]
    crops, labels = _crops((16, 16), 0)
    row = probe.propose(_context(crops, 0), 1)[0]
    responses = Windows.of_crops(crops).responses(probe, row[None])[0]
    responses[0] = 0
    bases = mapping.bases(responses, _problem(labels), np.random.default_rng(0))
    _require(mapping, np.ndim(bases) == 2 and len(bases), "give at least one basis")
    _require(mapping, isinstance(mapping.response(probe.response), Response), "state its response")
    for basis in np.asarray(bases, np.float32):
        with _promising(mapping, "accept in `validate` the bases that it gives"):
            mapping.validate(basis, probe.response)
        for wrong in (basis[:-1], np.append(basis, np.float32(0))):
            if _accepts(mapping, wrong, probe.response):
                with _promising(mapping, "refuse in `validate` a basis of the wrong length"):
                    Feature(probe, row, mapping, wrong).mapped(responses)
        feature = Feature(probe, row, mapping, basis)
        same = np.array_equal(feature.mapped(responses)[3:5], feature.mapped(responses[3:5]))
        _require(mapping, same, "map each window by itself")


def _check_criterion(criterion: Criterion) -> None:
    labels = np.repeat(np.array([1, -1], np.int8), _COUNT // 2)
    bins = np.array([np.arange(_COUNT) % 2, labels > 0, np.zeros(_COUNT)], np.uint8)
    evidence = Evidence(_problem(labels), bins, 2, np.full(3, 2.0), np.ones(3), 0.5)
    for history in ([evidence], [evidence] * 3):
        ranks = criterion.rank(history)
        _require(criterion, np.shape(ranks) == (3,) and np.isfinite(ranks).all(), "rank each")
        _require(
            criterion, np.argmin(ranks) == 1, "prefer the candidate that separates the classes"
        )


def _check_booster(booster: Booster) -> None:
    labels = np.array([1, 1, 1, -1, -1, -1], np.int8)
    weights, values, pulls = booster.weigh(np.array([0, 2, -900, 0, -2, 900.0]), labels)
    _require(booster, np.isfinite([weights, values]).all(), "stay finite on extreme scores")
    _require(booster, weights.min() >= 0 and np.isclose(weights.sum(), 1), "give weights of sum 1")
    _require(booster, np.abs(pulls).max() <= 1, "give pulls from -1 to 1")
    problem = _problem(labels, booster)
    masses = problem.masses(np.array([labels > 0, [0] * 6], np.uint8), 3)
    outputs, (perfect, useless) = problem.outputs(masses), booster.loss(masses)
    _require(booster, np.isfinite(outputs).all(), "give finite outputs, for empty bins too")
    _require(booster, outputs[0, 0] < 0 < outputs[0, 1], "push each bin towards its class")
    _require(booster, perfect < useless, "give separated classes the lower loss")
