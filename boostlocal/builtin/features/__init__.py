"""The built-in feature types."""
