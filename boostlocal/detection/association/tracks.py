"""The life of a track: tentative, confirmed with an id, lost, and dropped."""

import numpy as np

from boostlocal.core.arrays import Array, Floats, Size
from boostlocal.core.boxes import areas
from boostlocal.detection.association import motion
from boostlocal.detection.association.assignment import assign, other_parts, reidentify
from boostlocal.detection.association.flow import Flow
from boostlocal.detection.detections import Detections

_TRACK = np.dtype(
    [
        *motion.FIELDS,
        ("id", np.int64),  # 0 while the track is tentative.
        ("evidence", float),
        ("since_strong", np.int64),  # The frames since a detection reached the threshold.
        ("class_id", np.int64),
        ("label_lead", float),
        ("detection", np.int64),  # Its row in the current frame's detections, or -1.
    ]
)

# A tentative track gains 1 for each detection with _CLEAR_FACTOR times the threshold. Most false
# alarms only just reach the threshold, so such detections count for less.
_CLEAR_FACTOR = 1.5
_MARGINAL_EVIDENCE = 0.625
_EVIDENCE_NEEDED = 3.0
_WEAK_EVIDENCE = -0.25
_MISS_EVIDENCE = -0.75
_PATIENCE = (30, 300)
_AT_THE_EDGE = 0.1  # Of a box's side.


class MultiTracker:
    """Gives the detections of successive frames lasting ids.

    As in ByteTrack (Zhang et al., 2022), a detection under `threshold` starts no track but may
    continue one. `patience` is as for `Detector.track`.
    """

    def __init__(self, threshold: float, patience: int | None = None) -> None:
        self._threshold = threshold
        self._clear_score = max(threshold, _CLEAR_FACTOR * threshold)
        self._patience = _PATIENCE if patience is None else (patience, patience)
        self._tracks = np.zeros(0, _TRACK)
        self._last_id = 0
        self._flow = Flow()

    def update(self, found: Detections, frame: Size) -> Detections:
        """Those of a frame's detections that belong to confirmed tracks, with their ids.

        Each has the label that its object has mostly had. `found` must have `class_names`.
        """
        if not (has_area := areas(found.xyxy) > 0).all():
            found = found[has_area]
        xyxy, class_ids = np.asarray(found.xyxy, float), found.class_ids
        weak = found.scores < self._threshold
        evidence = np.where(weak, _WEAK_EVIDENCE, _MARGINAL_EVIDENCE)
        evidence[found.scores >= self._clear_score] = 1
        tracks = self._tracks
        motion.predict(tracks)
        rows, detections = assign(tracks, xyxy, class_ids, weak, frame)
        motion.correct(tracks, rows, xyxy.take(detections, axis=0), weak[detections])
        _vote(tracks, rows, class_ids[detections], found.confidence[detections])
        gains = np.full(len(tracks), _MISS_EVIDENCE)
        gains[rows] = evidence[detections]
        tracks["evidence"] += gains
        tracks["since_strong"] += 1
        tracks["since_strong"][rows] *= weak[detections]
        tracks["detection"] = -1
        tracks["detection"][rows] = detections
        self._flow.update(tracks)
        self._confirm(frame)
        self._drop(frame)
        unclaimed = ~weak
        unclaimed[detections] = False
        if len(new := np.flatnonzero(unclaimed)):
            new = np.delete(new, other_parts(self._tracks, xyxy[new], class_ids[new]))
            self._start(found[new], new, evidence[new])
        return self._identified(found)

    def _confirm(self, frame: Size) -> None:
        """Give each track with enough evidence the id of a lost object, or else a new one."""
        tracks = self._tracks
        ready = np.flatnonzero((tracks["id"] == 0) & (tracks["evidence"] >= _EVIDENCE_NEEDED))
        if not len(ready):
            return
        lost = np.flatnonzero((tracks["id"] > 0) & (tracks["since_strong"] > 0))
        if len(lost):
            old, new = reidentify(tracks.take(lost), tracks.take(ready))
            for name in ("id", "hits", "mean_velocity", "unsteadiness", "label_lead"):
                tracks[name][ready[new]] = tracks[name][lost[old]]
            tracks["id"][lost[old]] = tracks["evidence"][lost[old]] = 0  # So that they are dropped.
            ready = np.delete(ready, new)
        # What is first seen on its way out is mostly the last of an object whose track has ended.
        ready = ready[~motion.is_leaving(tracks.take(ready), frame, _AT_THE_EDGE).any(axis=1)]
        tracks["id"][ready] = self._last_id + 1 + np.arange(len(ready))
        self._last_id += len(ready)

    def _drop(self, frame: Size) -> None:
        tracks = self._tracks
        patience = np.minimum(np.maximum(tracks["hits"], self._patience[0]), self._patience[1])
        alive = np.where(tracks["id"] > 0, tracks["misses"] <= patience, tracks["evidence"] > 0)
        alive &= ~motion.has_left(tracks, frame)
        if not alive.all():
            self._tracks = tracks.compress(alive)

    def _start(self, found: Detections, rows: Array, evidence: Floats) -> None:
        new = np.zeros(len(found), _TRACK)
        motion.start(new, found.xyxy, self._flow.velocity)
        new["evidence"], new["detection"] = evidence, rows
        new["class_id"], new["label_lead"] = found.class_ids, found.confidence
        self._tracks = np.concatenate([self._tracks, new], dtype=_TRACK)

    def _identified(self, found: Detections) -> Detections:
        tracks = self._tracks
        rows = ((tracks["id"] > 0) & (tracks["detection"] >= 0)).nonzero()[0]
        rows = rows[tracks["detection"][rows].argsort()]
        kept = tracks["detection"][rows]
        return Detections(
            found.xyxy.take(kept, axis=0),
            found.scores[kept],
            np.array(found.class_names).take(tracks["class_id"][rows]),
            found.angles[kept],
            found.views[kept],
            ids=tracks["id"][rows],
            class_names=found.class_names,
            operating_point=found.operating_point,
        )


def _vote(tracks: Array, rows: Array, class_ids: Array, weights: Floats) -> None:
    """Boyer and Moore's majority vote: a label stands until others have outweighed it."""
    standing = tracks["class_id"][rows]
    lead = tracks["label_lead"][rows] + np.where(class_ids == standing, weights, -weights)
    tracks["class_id"][rows] = np.where(lead < 0, class_ids, standing)
    tracks["label_lead"][rows] = np.abs(lead)
