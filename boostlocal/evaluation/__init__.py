"""Measures of detectors, trackers and outlines."""
