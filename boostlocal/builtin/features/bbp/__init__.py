"""Boosted Binary Patterns (thesis 3.2.1)."""
