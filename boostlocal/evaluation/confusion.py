"""Which labels a detector takes for which."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from boostlocal.core.arrays import Array
from boostlocal.evaluation.matching import match
from boostlocal.evaluation.scoring import ABSENT, Matches


class ConfusionMatrix(NamedTuple):
    """`counts[i, j]` objects of `labels[i]` were detected as `labels[j]`.

    A last column has the objects that nothing detected, and a last row the detections of no object.
    """

    labels: tuple[str, ...]
    counts: Array

    def commonest(self) -> list[tuple[str, str, int]]:
        """Each true label and wrong label that were confused, with how often; most often first."""
        confusions = [
            (self.labels[row], self.labels[column], int(self.counts[row, column]))
            for row, column in np.argwhere(self.counts[:-1, :-1])
            if row != column
        ]
        return sorted(confusions, key=lambda confusion: -confusion[2])


def confusion_matrix(matches: Mapping[str, Sequence[Matches]], threshold: float) -> ConfusionMatrix:
    """Count from each label's matches in each photo.

    The diagonal holds each label's hits. Only what is left over is matched across labels, so the
    matrix agrees with precision and recall.
    """
    counts = np.zeros((len(matches) + 1, len(matches) + 1), int)
    for in_photo in zip(*matches.values(), strict=True):
        if places := [place for place, one in enumerate(in_photo) if one is not ABSENT]:
            _add_photo(counts, np.array(places), [in_photo[place] for place in places], threshold)
    return ConfusionMatrix(tuple(matches), counts)


def _add_photo(counts: Array, places: Array, matches: Sequence[Matches], threshold: float) -> None:
    """`matches` are those of the labels at these places in the matrix."""
    nothing = len(counts) - 1
    missed = [m.truth[m.missed(threshold)] for m in matches]
    alarms = [np.column_stack([m.xyxy, m.scores])[m.false_alarms(threshold)] for m in matches]
    missed_counts = np.array([len(boxes) for boxes in missed])
    counts[places, places] += [len(m.truth) for m in matches] - missed_counts
    true_labels = places.repeat(missed_counts)
    order = np.argsort(-np.vstack(alarms)[:, 4], kind="stable")
    found_labels = places.repeat([len(rows) for rows in alarms])[order]
    objects = match(np.vstack(alarms)[order, :4], np.vstack(missed))
    # A false alarm's verdict is -1, which picks the appended row.
    np.add.at(counts, (np.append(true_labels, nothing)[objects], found_labels), 1)
    np.add.at(counts[:, nothing], np.delete(true_labels, objects[objects >= 0]), 1)
