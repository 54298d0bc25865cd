"""Lets held-out photos say how far to trust the cascade and each look."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boostlocal.core.arrays import Array, Floats
from boostlocal.core.boxes import non_maximum_suppression
from boostlocal.detection.candidates import Candidates
from boostlocal.detection.second_stage import SCORE_OF_EVEN_ODDS, sigmoid
from boostlocal.evaluation.matching import FALSE_ALARM, IGNORED, match
from boostlocal.io.photos import Photo
from boostlocal.model import SecondStage

# Precisions of the priors. Few photos can fix a scale and a bias, but hardly every weight.
_ON_THE_SCALE, _ON_THE_BIAS, _ON_A_WEIGHT = 6.0, 1.0, 60.0
_USUAL_SCALE, _USUAL_BIAS = 0.8, -0.5
_LEAST_SCALE = 0.2
_ROUNDING = 1e-6  # Keeps a score that ties with 1 below it.


def calibrated(
    stage: SecondStage, found: Sequence[Candidates], photos: Sequence[Photo]
) -> SecondStage:
    """Fit the weights and the bias by logistic regression, so that the log-odds are true ones."""
    prior = np.array(stage.weights)
    evidence, right = _all_judged(stage, found, photos)
    ones = np.ones((len(right), 1))
    scale, bias = _logistic(
        np.hstack([evidence @ prior[:, None], ones]),
        right,
        np.array([_USUAL_SCALE, _USUAL_BIAS]),
        np.array([_ON_THE_SCALE, _ON_THE_BIAS]),
    )
    *weights, bias = _logistic(
        np.hstack([evidence, ones]),
        right,
        np.append(max(scale, _LEAST_SCALE) * prior, bias),
        np.append(np.full(len(prior), _ON_A_WEIGHT), _ON_THE_BIAS),
    ).tolist()
    return replace(stage, weights=tuple(max(weight, 0.0) for weight in weights), bias=bias)


def with_few_false_alarms(
    stage: SecondStage, found: Sequence[Candidates], photos: Sequence[Photo], most: int
) -> SecondStage:
    """Lower the bias, if need be, until only `most` detections on no object reach a score of 1."""
    evidence, right = _all_judged(stage, found, photos)
    false = np.sort(evidence[~right] @ np.array(stage.weights))[::-1]
    if most >= len(false):
        return stage
    bias = -math.log(SCORE_OF_EVEN_ODDS) - float(false[most]) - _ROUNDING
    return replace(stage, bias=min(stage.bias, bias))


def _all_judged(
    stage: SecondStage, found: Sequence[Candidates], photos: Sequence[Photo]
) -> tuple[Floats, Array]:
    parts = [_judged(stage, *pair) for pair in zip(found, photos, strict=True)]
    evidence, right = map(np.concatenate, zip(*parts, strict=True))
    return evidence, right


def _judged(stage: SecondStage, found: Candidates, photo: Photo) -> tuple[Floats, Array]:
    """The evidence of each candidate that suppression leaves, and whether it is on an object."""
    found = found.take(np.argsort(-found.evidence @ np.array(stage.weights), kind="stable"))
    nested = len(set(stage.groups)) > 1
    limits = (0.5,) if nested else (stage.overlap, stage.containment)
    found = found.take(non_maximum_suppression(found.xyxy, *limits).kept)
    truth = photo.xyxy[photo.is_object(stage.labels)]
    difficult = photo.xyxy[photo.ignored & ~photo.crowd]
    verdicts = match(found.xyxy, truth, photo.xyxy[photo.crowd], difficult)
    return found.evidence[verdicts != IGNORED], verdicts[verdicts != IGNORED] != FALSE_ALARM


def _logistic(rows: Floats, answers: Array, means: Floats, precisions: Floats) -> Floats:
    """The most probable weights under a Gaussian prior, by Newton's method with short steps."""
    weights = means.copy()
    for _ in range(60):
        chances = sigmoid(rows @ weights)
        gradient = rows.T @ (chances - answers) + precisions * (weights - means)
        hessian = rows.T * (chances * (1 - chances)) @ rows + np.diag(precisions)
        step = np.linalg.solve(hessian, gradient)
        weights -= step / max(1, 5 * np.abs(step).max())
    return weights
