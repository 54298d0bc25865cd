"""From contour maps to the boundaries of detected objects."""
