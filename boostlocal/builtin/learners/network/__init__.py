"""A weak learner with several outputs: small convolutional networks that run on bytes."""
