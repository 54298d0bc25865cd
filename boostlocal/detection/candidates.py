"""The boxes that cascades propose to a second stage."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boostlocal.core import pixels
from boostlocal.core.arrays import Array, Bytes, Floats
from boostlocal.core.boxes import non_maximum_suppression
from boostlocal.detection.looks import last_octave
from boostlocal.detection.scanner import Scanner
from boostlocal.model import Cascade

_PROPOSAL_IOU = 0.45


class Candidates(NamedTuple):
    """Boxes that may hold an object.

    Attributes
    ----------
    evidence : shape (N, 1 + looks so far)
        The cascade's score, then each look's log-odds.
    views
        Which cascade proposed each.
    label_logits : shape (N, labels or 0)
        A running mean over the looks.
    """

    xyxy: Floats
    evidence: Floats
    views: Array
    label_logits: Floats

    @classmethod
    def of(cls, cascade: Cascade, view: int, xyxy: Floats, scores: Floats) -> "Candidates":
        """Windows that have passed a cascade."""
        evidence = (scores[:, None] - cascade.floor) * cascade.weight
        return cls(xyxy, evidence, np.full(len(xyxy), view), np.empty((len(xyxy), 0)))

    @classmethod
    def joined(cls, parts: Sequence["Candidates"]) -> "Candidates":
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Array | slice) -> "Candidates":
        xyxy, evidence, views, logits = self
        if isinstance(rows, slice) or rows.dtype == bool:
            return Candidates(xyxy[rows], evidence[rows], views[rows], logits[rows])
        # For whole rows, `take` is several times quicker than indexing.
        return Candidates(
            xyxy.take(rows, 0), evidence.take(rows, 0), views[rows], logits.take(rows, 0)
        )


def propose(
    scanners: Sequence[Scanner],
    channels: Bytes,
    sizes: Sequence[tuple[float | None, float | None]],
    threads: int = 1,
    overlap: float = _PROPOSAL_IOU,
) -> tuple[list[Bytes], Candidates]:
    """The image's octaves, and the locally best windows of each cascade in its range of sizes."""
    image = channels.shape[2], channels.shape[1]
    plans = [scanner.plan(image, *own) for scanner, own in zip(scanners, sizes, strict=True)]
    # Looks cut from the same octaves, whatever range of sizes is scanned.
    needed = last_octave(channels)
    octaves = pixels.octaves_of(channels, max(needed, *(plan.last_octave for plan in plans)))
    parts = []
    for view, (scanner, plan) in enumerate(zip(scanners, plans, strict=True)):
        xyxy, scores = scanner.windows(octaves, plan, threads)
        rows = non_maximum_suppression(xyxy, overlap).kept
        parts.append(Candidates.of(scanner.cascade, view, xyxy[rows], scores[rows]))
    return octaves[: needed + 1], Candidates.joined(parts)


def least_to_scan(scanner: Scanner, min_size: float | None, slack: float) -> float:
    """A smaller size on the model's own levels, so that the same windows propose each object."""
    own, factor = scanner.cascade.min_size, scanner.scan.scale_factor
    if min_size is None:
        return own
    finest = min(scanner.cascade.box[2:]) / 2
    least = max(min_size / slack, min(min_size, own), finest)
    lowest = math.ceil(math.log(finest / own, factor))
    levels = max(math.floor(math.log(least / own, factor)), lowest)
    return own * factor**levels
