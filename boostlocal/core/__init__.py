"""The compiled kernels and their thin Python wrappers. Nothing here knows about models."""
