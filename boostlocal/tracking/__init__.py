"""Follows one object through a video."""
