"""Descriptors that cover a region densely, and are quick enough for every candidate."""
