"""Stands in for cv2's cascade detector, with the same boxes. docs/opencv.md is the guide."""

from boostlocal.opencv.classifier import CascadeClassifier, groupRectangles

# Values for `flags`, which has no effect here or in OpenCV.
CASCADE_DO_CANNY_PRUNING = 1
CASCADE_SCALE_IMAGE = 2
CASCADE_FIND_BIGGEST_OBJECT = 4
CASCADE_DO_ROUGH_SEARCH = 8

__all__ = [
    "CASCADE_DO_CANNY_PRUNING",
    "CASCADE_DO_ROUGH_SEARCH",
    "CASCADE_FIND_BIGGEST_OBJECT",
    "CASCADE_SCALE_IMAGE",
    "CascadeClassifier",
    "groupRectangles",
]
