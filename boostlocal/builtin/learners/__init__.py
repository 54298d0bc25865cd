"""The basic weak learners."""
