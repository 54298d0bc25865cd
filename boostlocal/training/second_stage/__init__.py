"""Trains a second stage on the boxes that the cascades propose."""
