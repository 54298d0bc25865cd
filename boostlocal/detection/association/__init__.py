"""Tracking by detection: links the detections in the frames of a video into lasting identities."""

from boostlocal.detection.association.tracks import MultiTracker
from boostlocal.detection.association.video import track

__all__ = ["MultiTracker", "track"]
