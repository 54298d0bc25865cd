"""Readers of label formats. Each gives entries, which `assembly` turns into photos."""
