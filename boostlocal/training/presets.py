"""Named trade-offs between speed and accuracy, as changes to the default settings."""

from typing import Any

DEFAULT_PRESET = "balanced"

PRESETS: dict[str, dict[str, Any]] = {
    "fast": {"scale_factor": 1.25, "recall_loss": 0.2, "steps": 200},
    "balanced": {},
    "accurate": {"scale_factor": 1.1, "recall_loss": 0.05, "effort": 2.0, "mining": 2.0},
}
