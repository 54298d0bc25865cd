"""Pictures of detections, and where they are saved."""

from collections.abc import Mapping
from pathlib import Path

from PIL import Image

from boostlocal.core.arrays import Bytes
from boostlocal.detection.detections import Detections
from boostlocal.detection.detector import Detector
from boostlocal.io.drawing import PALETTE, draw_boxes
from boostlocal.io.video import is_video_file
from boostlocal.outlines.outline import draw_outlines, has_outlines


def annotated(detector: Detector, pixels: Bytes, found: Detections) -> Image.Image:
    labels = detector.labels
    captions = [
        f"{label} {score:.1f}" if len(labels) > 1 else f"{score:.1f}"
        for label, score in zip(found.labels, found.scores, strict=True)
    ]
    colours = [PALETTE[labels.index(label) % len(PALETTE)] for label in found.labels]
    picture = draw_boxes(pixels, found.xyxy, captions, colours)
    if has_outlines(detector.model):
        draw_outlines(picture, detector.outlines(pixels, found))
    return picture


class Album:
    """Gives each input a place of its own in a folder, and never that of an input."""

    def __init__(self, folder: Path, names: Mapping[Path, Path]) -> None:
        self._places: dict[Path, Path] = {}
        originals, taken = {path.resolve() for path in names}, set()
        for path, name in names.items():
            kept = name.suffix.lower() in (".jpg", ".jpeg", ".png")
            suffix = ".mp4" if is_video_file(path) else name.suffix if kept else ".png"
            place, copy = folder / name.with_suffix(suffix), 1
            if (folder / name).resolve() in originals or place.resolve() in originals:
                raise ValueError(f"{folder} holds the input {path}; draw into another folder")
            while str(place).casefold() in taken:
                copy += 1
                place = place.with_name(f"{name.stem}-{copy}{suffix}")
            taken.add(str(place).casefold())
            self._places[path] = place
        folder.mkdir(parents=True, exist_ok=True)

    def place(self, path: Path) -> Path:
        self._places[path].parent.mkdir(parents=True, exist_ok=True)
        return self._places[path]

    def save(self, path: Path, picture: Image.Image) -> None:
        picture.save(self.place(path), quality=92)
