"""What `detect` is given, sorted into still images and sequences of frames."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from boostlocal.cli.outputs import drawing_kind
from boostlocal.io.addresses import is_address
from boostlocal.io.folders import images_under, is_video_file
from boostlocal.io.images import count_pages
from boostlocal.io.video import is_live, source_name

_ONE_PAGE_SUFFIXES = (".jpg", ".jpeg", ".bmp")  # These need not be opened to count their pages.


class Input(NamedTuple):
    """One file, pipe, camera or stream.

    Attributes
    ----------
    source
        What to open. An address may hold a password, so only `name` is ever shown.
    relative
        The path below the folder that was given, which its drawing gets too.
    pages
        The number of pictures in an image file; None for a video or a live source.
    """

    source: Path | str
    name: str
    relative: Path
    pages: int | None

    @property
    def is_still(self) -> bool:
        return self.pages == 1


def list_inputs(
    arguments: Iterable[str], drawings: Path | None, report: Callable[[Exception], None]
) -> list[Input]:
    """Each input once. Earlier drawings in the folder `drawings` are not searched again."""
    inputs: dict[Path | str, Input] = {}
    for argument in arguments:
        if is_live(argument):
            found = [_live_input(argument)]
        elif os.path.isdir(argument):
            found = list(_inputs_under(Path(argument), drawings))
        else:
            found = [_file_input(Path(argument), Path(Path(argument).name))]
        if not found:
            report(ValueError(f"the folder {argument} holds no image"))
        inputs.update((one.source, one) for one in found)
    return list(inputs.values())


def _live_input(source: str) -> Input:
    stem = "stream" if is_address(source) else Path(source_name(source)).name
    return Input(source, source_name(source), Path(stem.replace(":", "-")), None)


def _file_input(path: Path, relative: Path) -> Input:
    pages = None if is_video_file(path) else 1
    if pages and path.suffix.lower() not in _ONE_PAGE_SUFFIXES:
        with suppress(ValueError, OSError):  # A bad file is reported when its turn comes.
            pages = count_pages(path)
    return Input(path, str(path), relative, pages)


def _inputs_under(folder: Path, drawings: Path | None) -> Iterator[Input]:
    nested = (
        drawings.resolve() if drawings and folder.resolve() in drawings.resolve().parents else None
    )
    is_drawing = drawing_kind("detect").recognises
    for path in images_under(folder):
        if not (nested and nested in path.resolve().parents and is_drawing(path)):
            yield _file_input(path, path.relative_to(folder))
