"""Files: images, labelled data, models and results."""
