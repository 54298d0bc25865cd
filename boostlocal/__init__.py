"""Boosted object detectors on local features: quick to train, very fast on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

try:
    import_module("boostlocal.core._simd")
except ModuleNotFoundError as error:
    raise ImportError(
        f"boostlocal was imported from {__path__[0]}, where its kernels are not compiled. "
        "Run `pip install -e .` in this checkout, or start Python in another folder."
    ) from error

if TYPE_CHECKING:
    from boostlocal.core.maps import blb_codes as blb_codes
    from boostlocal.core.maps import integral_image as integral_image
    from boostlocal.core.maps import lab_codes as lab_codes
    from boostlocal.core.maps import lbp_codes as lbp_codes
    from boostlocal.detection.detections import Detections as Detections
    from boostlocal.detection.detector import Detector as Detector
    from boostlocal.estimators import BoostedClassifier as BoostedClassifier
    from boostlocal.estimators import BoostedRegressor as BoostedRegressor
    from boostlocal.evaluation.boundaries import boundary_score as boundary_score
    from boostlocal.evaluation.detection import evaluate as evaluate
    from boostlocal.evaluation.tracking import evaluate_track as evaluate_track
    from boostlocal.io.dataset import Dataset as Dataset
    from boostlocal.io.video import read_frames as read_frames
    from boostlocal.loading import load as load
    from boostlocal.outlines.outline import Outline as Outline
    from boostlocal.tracking.tracker import Tracker as Tracker
    from boostlocal.training.selection import TrainingWarning as TrainingWarning
    from boostlocal.training.train import train as train

__version__ = "0.2.0.dev0"

# Imported on first use, so that detection does not wait for the trainer or the extras.
_HOMES = {
    "BoostedClassifier": "estimators",
    "BoostedRegressor": "estimators",
    "Dataset": "io.dataset",
    "Detections": "detection.detections",
    "Detector": "detection.detector",
    "Outline": "outlines.outline",
    "Tracker": "tracking.tracker",
    "TrainingWarning": "training.selection",
    "blb_codes": "core.maps",
    "boundary_score": "evaluation.boundaries",
    "evaluate": "evaluation.detection",
    "evaluate_track": "evaluation.tracking",
    "integral_image": "core.maps",
    "lab_codes": "core.maps",
    "lbp_codes": "core.maps",
    "load": "loading",
    "read_frames": "io.video",
    "train": "training.train",
}
__all__ = [name for name, home in _HOMES.items() if home != "estimators"]  # They need an extra.


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'boostlocal' has no attribute {name!r}")
    return getattr(import_module(f"boostlocal.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
