"""Opens a detector, whichever kind of file holds it."""

from importlib.resources import files
from pathlib import Path

from boostlocal.detection.detector import Detector
from boostlocal.io import container, model_file
from boostlocal.io.atomic import PathLike

BUILT_IN = ("face",)


def load(model: PathLike) -> Detector:
    """Open a model file, or a built-in model by its name: "face".

    The file is validated in full, and no code in it is run. Raises ValueError if it is damaged,
    foreign or needs a plugin that is not installed.
    """
    if isinstance(model, str) and model in BUILT_IN:
        content = files("boostlocal.models").joinpath(f"{model}.blm").read_bytes()
    else:
        content = container.read_bounded(Path(model))
    return Detector(model_file.decode(content, model))
