"""Measures a new model on the held-out photos, and tells the user how it does."""

import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Bytes, Floats
from boostlocal.core.boxes import sides
from boostlocal.detection.colour import chroma_samples
from boostlocal.detection.detections import Detections
from boostlocal.evaluation.scoring import Figures, score_labels
from boostlocal.io.photos import Photo
from boostlocal.model import ColourNeeds
from boostlocal.parallel.threads import map_threads
from boostlocal.training import augment
from boostlocal.training.plan import TrainingPlan
from boostlocal.training.selection import TrainingWarning
from boostlocal.training.settings import Settings
from boostlocal.training.time_budget import TimeBudget

MOST_PHOTOS = 400
_PHOTOS_FOR_COLOUR = 40
_COLOUR_LOSS = 0.08  # In F1, as a share of the figure in true colour.
_POOR_AP, _POOR_RECALL = 0.5, 0.6
_SMALL_SIDE = 12
_FEW_EXAMPLES = 30


class Outcome(NamedTuple):
    """The figures of each label that the held-out photos have, and what else was found out."""

    figures: dict[str, Figures]
    colour_needs: ColourNeeds
    was_cut_short: bool = False
    ran_out_of_backgrounds: bool = False
    proposed: float = 1.0  # The share of the objects that reached the second stage.


def scenes_of(plan: TrainingPlan, most: int = MOST_PHOTOS) -> list[Photo]:
    """Fully labelled photos to calibrate on: the held-out ones or, with none, the others."""
    scenes = [photo for photo in plan.held_out if not photo.is_crop and photo.is_complete]
    scenes = [photo for photo in scenes if not photo.original] or scenes
    others = [photo for photo in plan.photos if not photo.is_crop]
    if scenes and not any(photo.is_object(plan.labels).any() for photo in scenes):
        # Backgrounds alone would say that every detection is false.
        scenes = [photo for photo in others if photo.is_object(plan.labels).any()] + scenes
    return (scenes or others)[:most]


def allowed_in(area: float, false_alarms: float) -> int:
    """How many false alarms this many pixels may hold, at a rate for each 640 x 480."""
    return int(false_alarms * area / (640 * 480))


def measure(
    detect: Callable[[Bytes, float], Detections],
    found: Sequence[Detections],
    scenes: Sequence[Photo],
    plan: TrainingPlan,
    threads: int,
    budget: TimeBudget,
) -> Outcome:
    """Score what was `found` in the `scenes`, and try `detect` on them in grey and as BGR."""
    figures = figures_of(found, scenes, plan)
    if not plan.images.colour or budget.is_over():
        return Outcome(figures, ColourNeeds())
    rows = np.argsort([not len(photo.xyxy) for photo in scenes], kind="stable")[:_PHOTOS_FOR_COLOUR]
    scenes, found = [scenes[row] for row in rows], [found[row] for row in rows]

    def f1_of(results: Sequence[Detections]) -> float:
        each = score_labels(zip(results, scenes, strict=False), plan.labels).values()
        return sum(one.f1 * one.objects for one in each)

    def copes_with(matrix: Floats) -> bool:
        def detect_in(photo: Photo) -> Detections:
            channels, factor = plan.images.read(photo)
            return detect(augment.mix_colours(channels[None], matrix[None])[0], factor)

        return f1_of(map_threads(detect_in, scenes, threads)) >= (1 - _COLOUR_LOSS) * f1_of(found)

    # Grey is no mistake to warn of if many of the training photos were grey.
    usual = plan.augmentation.grey_share > augment.WRONG_COLOUR_SHARE
    needs = ColourNeeds(usual or copes_with(augment.TO_GREY))
    if not copes_with(pixels.SWAP_RED_AND_BLUE):
        needs = with_usual_chroma(needs, plan)
    return Outcome(figures, needs)


def with_usual_chroma(needs: ColourNeeds, plan: TrainingPlan) -> ColourNeeds:
    """Add the colours of the training photos, by which a BGR image can be told."""
    photos = [photo for photo in plan.photos if not photo.is_crop][:_PHOTOS_FOR_COLOUR]
    means = np.array([chroma_samples(plan.images.read(photo)[0]).mean(axis=1) for photo in photos])
    blue, red = means.mean(axis=0).tolist()
    return ColourNeeds(needs.copes_with_grey, (blue, red), float(np.sqrt(means.var(0).mean() + 4)))


def figures_of(
    found: Sequence[Detections], scenes: Sequence[Photo], plan: TrainingPlan
) -> dict[str, Figures]:
    """The figures of each label that has held-out objects among the `scenes`."""
    unseen = set(plan.held_out)
    pairs = [pair for pair in zip(found, scenes, strict=False) if pair[1] in unseen]
    return {name: one for name, one in score_labels(pairs, plan.labels).items() if one.objects}


def table(outcome: Outcome) -> str:
    width = max(map(len, ["Held out", *outcome.figures]))
    lines = [f"{'Held out':<{width}}  objects     AP  precision  recall"]
    lines += [
        f"{label:<{width}}  {one.objects:7}  {one.average_precision:5.2f}  "
        f"{one.precision:9.2f}  {one.recall:6.2f}"
        for label, one in outcome.figures.items()
    ]
    return "\n".join(lines)


def warn_if_poor(outcome: Outcome, plan: TrainingPlan, settings: Settings) -> None:
    """Warn of labels with a low held-out AP, and name the likeliest cause."""
    poor = [label for label, one in outcome.figures.items() if one.average_precision < _POOR_AP]
    if not poor:
        return
    boxes = np.vstack([photo.boxes_of(label) for photo in plan.photos for label in poor])
    side = np.median(sides(boxes).min(axis=1)) if len(boxes) else _SMALL_SIDE
    if outcome.was_cut_short:
        cause = "the time budget left too few steps; allow more time"
    elif side < _SMALL_SIDE:
        cause = f"the objects are too small, at about {side:.0f} pixels; use larger photos"
    elif outcome.proposed < _POOR_RECALL:
        cause = (
            f"the cascade is too short, as it proposes {outcome.proposed:.0%} of the objects; "
            "raise `steps` or `proposals`, or try more `views`"
        )
    elif outcome.ran_out_of_backgrounds:
        cause = "the backgrounds were used up; add photos without the object, as negatives"
    elif len(boxes) < _FEW_EXAMPLES * len(poor):
        cause = "there are too few examples; label a few dozen of each"
    else:
        cause = (
            "the objects vary too much for these photos, or some lack a box; "
            "`boostlocal evaluate --report` shows the mistakes"
        )
    if settings.looks and "pretrained" not in settings.look_features and not outcome.was_cut_short:
        cause += ". `--preset pretrained` often does better; it needs the extra of that name"
    warnings.warn(
        f"the held-out AP of {', '.join(map(repr, poor))} is under {_POOR_AP}. Most likely {cause}",
        TrainingWarning,
        stacklevel=3,
    )
