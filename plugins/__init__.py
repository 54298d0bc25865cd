"""The stronger features and learners of the thesis, built on the public plugin API alone."""
