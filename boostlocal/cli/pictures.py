"""Drawings of detections, and where they are saved."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from boostlocal.cli.inputs import Input
from boostlocal.cli.outputs import Outputs, drawing_kind, drawing_mark
from boostlocal.core.arrays import Bytes
from boostlocal.detection.detections import Detections
from boostlocal.detection.detector import Detector
from boostlocal.io import png
from boostlocal.io.frames import Frame
from boostlocal.io.video_encoding import encoder_for, writing_video
from boostlocal.outlines.outline import draw_outlines, has_outlines

AddPicture = Callable[[Image.Image, Frame], None]

_JPEG_SUFFIXES = (".jpg", ".jpeg")


class Drawings:
    """Draws each input's detections, and saves them in a folder under a name of their own."""

    def __init__(
        self, detector: Detector, folder: Path, inputs: Sequence[Input], outputs: Outputs
    ) -> None:
        self._detector, self._outlined = detector, has_outlines(detector.model)
        self._places: dict[Path | str, list[Path]] = {}
        self._copies: dict[str, int] = {}
        kind = drawing_kind("detect")
        for one in inputs:
            self._places[one.source] = [self._unused(folder / name) for name in _names_for(one)]
            for place in self._places[one.source]:
                outputs.claim(place, kind, new_folders=True)

    def draw(self, pixels: Bytes, found: Detections) -> Image.Image:
        picture = found.draw(pixels)
        if self._outlined:
            draw_outlines(picture, self._detector.outlines(pixels, found))
        return picture

    def save(self, source: Path | str, picture: Image.Image, page: int = 0) -> None:
        save_picture(picture, self._place(source, page), "detect")

    def video(self, source: Path | str) -> AbstractContextManager[AddPicture]:
        return drawn_video(self._place(source), "detect")

    def _place(self, source: Path | str, page: int = 0) -> Path:
        place = self._places[source][page]
        place.parent.mkdir(parents=True, exist_ok=True)
        return place

    def _unused(self, wanted: Path) -> Path:
        """Some file systems ignore case, so names that differ only in case count as one."""
        key, place = str(wanted).casefold(), wanted
        while str(place).casefold() in self._copies:
            self._copies[key] += 1
            place = wanted.with_stem(f"{wanted.stem}-{self._copies[key]}")
        self._copies[str(place).casefold()] = 1
        return place


def save_picture(picture: Image.Image, path: Path, command: str) -> None:
    """Save an RGB picture as JPEG or PNG, with the mark of the command that drew it."""
    if path.suffix.lower() in _JPEG_SUFFIXES:
        picture.save(path, quality=92, comment=drawing_mark(command))
    else:
        path.write_bytes(png.encode(np.asarray(picture), drawing_mark(command)))


@contextmanager
def drawn_video(path: Path, command: str) -> Iterator[AddPicture]:
    """Give a function that adds a picture to a video, with the timing of the frame it shows."""
    encoder_for(path)
    with ExitStack() as stack:
        write = None

        def add(picture: Image.Image, frame: Frame) -> None:
            nonlocal write
            if write is None:  # The rate is known only once the source has given a frame.
                write = stack.enter_context(writing_video(path, frame.rate, drawing_mark(command)))
            write(np.asarray(picture), frame.time, frame.duration)

        yield add


def _names_for(one: Input) -> list[Path]:
    name, suffix = one.relative, one.relative.suffix.lower()
    if one.pages is None:
        return [name.with_suffix(".mp4")]
    if suffix not in (*_JPEG_SUFFIXES, ".png"):
        name = name.with_suffix(".jpg" if suffix in (".heic", ".heif", ".hif") else ".png")
    if one.is_still:
        return [name]
    return [name.with_stem(f"{name.stem}-{page}") for page in range(1, one.pages + 1)]
