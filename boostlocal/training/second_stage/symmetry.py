"""Measures which flips and turns leave an object the same object."""

from dataclasses import replace

import numpy as np

from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.boxes import centres, sides
from boostlocal.detection.looks import LookRunner, around
from boostlocal.detection.second_stage import sigmoid, softmax
from boostlocal.model import BOX_OUTPUTS
from boostlocal.training.proposals import Proposals
from boostlocal.training.second_stage.looks import LookTrainer
from boostlocal.training.second_stage.schedule import SCHEDULES

_PLAN = SCHEDULES[3][0]._replace(context=1.25, shares=(0.0, 0.5), jitter=0.05, ious=(0.3, 0.6))
_MOST_OBJECTS, _FEWEST_OBJECTS = 400, 12
_FOLDS = 4
_UPRIGHT_ACCURACY = 0.8
_HARM = 0.2


def lie_at_any_angle(trainer: LookTrainer, rng: np.random.Generator) -> bool:
    """Whether a classifier fails to tell objects from quarter-turned ones, in unseen photos."""
    objects = trainer.sampler.objects
    objects = objects.take(np.sort(rng.permutation(len(objects.photos))[:_MOST_OBJECTS]))
    if len(objects.photos) < _FEWEST_OBJECTS:
        return False
    squares = around(centres(objects.xyxy), sides(objects.xyxy).max(axis=1, keepdims=True))
    trainer = replace(trainer, augmentation=replace(trainer.augmentation, strength=0, tilt=0))
    look = trainer.untrained(_PLAN, objects, BOX_OUTPUTS, rng)
    runner = LookRunner(look)

    def describe_turns(crops: Bytes, _: Floats) -> Array:
        turns = [np.rot90(crops, count, (2, 3)) for count in (0, 1, 3)]
        return np.stack([runner.describe(turn, np.ones((len(turn), 2))) for turn in turns], axis=1)

    crop = look.window, look.halo, look.context
    inputs, _ = trainer.sampler.draw(
        objects._replace(xyxy=squares), crop, trainer.augmentation, describe_turns, rng, clip=False
    )
    # The samples come in the order of their photos, so a fold holds whole photos, nearly.
    folds = np.repeat(np.arange(len(inputs)) * _FOLDS // len(inputs), 3)
    rows = (inputs.astype(np.float32) - inputs.mean(axis=(0, 1))).reshape(len(folds), -1)
    wanted, gram = np.tile([1.0, -0.5, -0.5], len(inputs)), rows @ rows.T
    right = 0.0
    for fold in range(_FOLDS):
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        ridge = gram[np.ix_(seen, seen)] + np.eye(len(seen)) * (gram.diagonal().mean() + 1)
        answers = gram[np.ix_(unseen, seen)] @ np.linalg.solve(ridge, wanted[seen]) - 0.25
        right += ((answers * wanted[unseen] > 0) * np.abs(wanted[unseen])).sum()
    print("ANGLE", right / np.abs(wanted).sum())
    return bool(right / np.abs(wanted).sum() < _UPRIGHT_ACCURACY)


def mirroring_is_safe(
    trainer: LookTrainer,
    pools: tuple[Proposals, Proposals],
    held_out: Array,
    count: int,
    rng: np.random.Generator,
) -> bool:
    """Train a quick look with and without mirror images, and compare them on held-out photos.

    Mirroring is unsafe if a label's objects then lose much of their lead: over the other labels,
    as left arrows do beside right ones, or over the look-alikes in the background.
    """
    sampler, label_count = trainer.sampler, len(trainer.sampler.labels)
    learnt = sampler.choose(_PLAN, count, pools, ~held_out, None, rng)
    objects, others = (pool.take(held_out[pool.photos]) for pool in (sampler.objects, pools[1]))
    if not len(objects.photos):
        return True
    parts = (
        objects.take(np.arange(len(objects.photos))[:1000]),
        others.take(np.arange(len(others.photos))[:2000]),
    )
    tested = Proposals(*map(np.concatenate, zip(*parts, strict=True)))
    plain = replace(trainer.augmentation, strength=0, tilt=0, mirror=False)
    outputs = BOX_OUTPUTS + label_count * (label_count > 1)
    untrained = trainer.untrained(_PLAN, learnt.take(rng.permutation(count)[:300]), outputs, rng)
    inputs, targets = replace(trainer, augmentation=plain).describe(untrained, tested, rng)
    is_object, labels = targets.ious > 0.9, targets.labels[targets.ious > 0.9, 0]
    leads = []
    for mirror in (False, True):
        own = replace(trainer, augmentation=replace(trainer.augmentation, mirror=mirror))
        look = own.boosted(untrained, _PLAN, *own.describe(untrained, learnt, rng), rng)
        predicted = LookRunner(look).predict(inputs)
        chances = sigmoid(predicted[:, 0])
        # Where mirror images are background, the best of them score as high as objects do.
        rivals = np.sort(chances[~is_object])[-max(len(labels) // 2, 1) :]
        lead = chances[is_object] - (rivals.mean() if len(rivals) else 0)
        shares = softmax(predicted[is_object, BOX_OUTPUTS:]) if label_count > 1 else None
        right = np.ones(len(labels)) if shares is None else shares[np.arange(len(labels)), labels]
        leads.append(np.stack([lead, right]))
    losses = leads[0] - leads[1]
    # A label with one or two held-out objects could lose that much by chance.
    harms = [losses[:, labels == n].sum(axis=1) / ((labels == n).sum() + 1) for n in set(labels)]
    print("MIRROR", np.max(harms, axis=0))
    return bool(np.max(harms) < _HARM)
