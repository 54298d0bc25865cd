"""The hierarchical weak classifier, and the form that sums its levels."""

from collections.abc import Sequence

import numpy as np
from boostlocal_plugins.hierarchical.fusion import Fusion, fit_each

from boostlocal.plugin import (
    Array,
    Batch,
    Candidate,
    Evaluator,
    Feature,
    Floats,
    Round,
    Weak,
    check_state,
    evaluator_of,
)

_MOST_LEVELS = 64


class Hierarchical(Fusion):
    """One level for each feature type, cheapest first, each asked only if the last is unsure."""

    name = "hierarchical"

    def combine(self, round_: Round, features: Sequence[Feature]) -> Candidate:
        features = sorted(features, key=lambda feature: feature.cost)
        levels, problem = fit_each(round_, features), round_.problem
        outputs = np.array([level.outputs for level in levels])
        thresholds = confidence_thresholds(outputs, problem.values, problem.weights)
        sure = np.abs(outputs) > np.append(thresholds, np.float32(-1))[:, None]
        deciding = sure.argmax(axis=0)
        # Eq. 7.13: a sample pays for the levels that it reaches.
        shares = np.bincount(deciding, problem.weights, len(levels))
        cost = shares @ np.cumsum([feature.cost for feature in features])
        diversity = float(np.dot(shares, [feature.diversity for feature in features]))
        weak = Weak(self, (), {"thresholds": thresholds}, tuple(level.weak for level in levels))
        return round_.judge(weak, outputs[deciding, np.arange(len(deciding))], cost, diversity)

    def evaluator(self, weaks: Sequence[Weak]) -> Evaluator:
        firsts = evaluator_of([weak.parts[0] for weak in weaks])
        laters = [
            [
                (threshold, part.learner.evaluator([part]))
                for threshold, part in zip(weak.state["thresholds"], weak.parts[1:], strict=True)
            ]
            for weak in weaks
        ]

        def evaluate(batch: Batch) -> Array:
            outputs, every = firsts(batch), np.arange(len(batch))
            for row, levels in zip(outputs, laters, strict=True):
                unsure = every
                for threshold, evaluate_level in levels:
                    unsure = unsure[np.abs(row[unsure]) <= threshold]
                    if not len(unsure):
                        break
                    row[unsure] = evaluate_level(batch.take(unsure))[0]
            return outputs

        return evaluate

    def validate(self, weak: Weak) -> None:
        _check_levels(weak)
        check_state(weak, thresholds=(np.float32, (len(weak.parts) - 1,)))


class Summed(Fusion):
    """The levels of the hierarchical classifier, all evaluated and added up."""

    name = "hierarchical-sum"

    def combine(self, round_: Round, features: Sequence[Feature]) -> Candidate:
        levels, problem = fit_each(round_, features), round_.problem
        total = _added([level.outputs for level in levels])
        # The levels were fitted apart and partly agree, so their plain sum would overshoot.
        weighted = problem.weights * total
        fitted = problem.gain * (weighted @ problem.values) / max(float(weighted @ total), 1e-12)
        scale = np.clip([fitted], 0, 1).astype(np.float32)
        weak = Weak(self, (), {"scale": scale}, tuple(level.weak for level in levels))
        diversity = float(np.mean([feature.diversity for feature in features]))
        return round_.judge(weak, total * scale, sum(f.cost for f in features), diversity)

    def evaluator(self, weaks: Sequence[Weak]) -> Evaluator:
        levels = evaluator_of([part for weak in weaks for part in weak.parts])
        starts = np.cumsum([len(weak.parts) for weak in weaks])[:-1]
        scales = np.array([weak.state["scale"] for weak in weaks])
        return lambda batch: scales * [_added(own) for own in np.split(levels(batch), starts)]

    def validate(self, weak: Weak) -> None:
        _check_levels(weak)
        check_state(weak, scale=(np.float32, (1,)))
        if not 0 <= weak.state["scale"][0] <= 1:
            raise ValueError("its scale must be from 0 to 1")


def confidence_thresholds(outputs: Array, values: Floats, weights: Floats) -> Array:
    """For each level but the last, the absolute output above which it decides (Eq. 7.12).

    A sample's best level is the first that gets it right, or the very first if none does. Each
    level keeps as large a share of the weight that reaches it as it is the best level for.
    """
    best_level = (outputs * values > 0).argmax(axis=0)
    shares = np.bincount(best_level, weights, len(outputs))
    thresholds = np.zeros(len(outputs) - 1, np.float32)
    reaching = weights.copy()
    for level, confidences in enumerate(np.abs(outputs[:-1])):
        kept = shares[level] / max(shares[level:].sum(), 1e-300) * reaching.sum()
        falling = np.argsort(-confidences, kind="stable")
        count = np.searchsorted(np.cumsum(reaching[falling]), kept * (1 + 1e-9), side="right")
        thresholds[level] = confidences[falling[count]] if count < len(falling) else -1
        reaching[confidences > thresholds[level]] = 0
    return thresholds


def _added(rows: Sequence[Array] | Array) -> Array:
    """In order, unlike np.sum, whose rounding depends on the shape."""
    return sum(rows[1:], rows[0])


def _check_levels(weak: Weak) -> None:
    if weak.features or not 0 < len(weak.parts) <= _MOST_LEVELS:
        raise ValueError(f"it needs 1 to {_MOST_LEVELS} levels, and no feature of its own")
