"""Opens a detector, whichever kind of file holds it."""

import codecs
from pathlib import Path

from boostlocal.detection.detector import Detector
from boostlocal.io import container, model_file
from boostlocal.io.atomic import PathLike

BUILT_IN = ("face", "person")


def load(model: PathLike) -> Detector:
    """Open a model file, an OpenCV cascade in XML, or the built-in model "face" or "person".

    The file is validated in full, and no code in it is run. Raises ValueError if it is damaged,
    foreign or needs a plugin that is not installed.
    """
    if isinstance(model, str) and model in BUILT_IN:
        content = (Path(__file__).parent / "models" / f"{model}.blm").read_bytes()
    else:
        content = _read(Path(model))
    if _is_xml(Path(model), content):
        return _load_cascade(Path(model), content)
    return Detector(model_file.decode(content, model))


def _read(path: Path) -> bytes:
    try:
        return container.read_bounded(path)
    except FileNotFoundError as error:
        from boostlocal.opencv.stock import advice_for

        raise FileNotFoundError(f"{error}{advice_for(path)}") from None


def _is_xml(path: Path, content: bytes) -> bool:
    # A model file starts with a 64-bit length, whose first byte could be a "<".
    is_binary = content[4:8] == bytes(4)
    starts_with_tag = content.removeprefix(codecs.BOM_UTF8)[:256].lstrip().startswith(b"<")
    return not is_binary and (starts_with_tag or path.suffix.lower() == ".xml")


def _load_cascade(path: Path, content: bytes) -> Detector:
    from boostlocal.opencv.reader import read_model
    from boostlocal.opencv.stock import label_for

    try:
        return Detector(read_model(content, label_for(path)))
    except ValueError as error:
        raise container.ModelFileError(f"cannot load {path}: {error}") from error
