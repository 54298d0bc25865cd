"""The models that come with boostlocal. Their recipes are in experiments/."""
