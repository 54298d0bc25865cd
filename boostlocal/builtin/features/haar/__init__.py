"""Haar features (thesis Eq. 5.3), upright and tilted."""
