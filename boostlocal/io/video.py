"""Frames from any source: a video, a folder, a file of pages, a pipe, a camera or a stream."""

import math
import os
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from boostlocal.core.arrays import Bytes
from boostlocal.io.addresses import USUAL_TIMEOUT, is_address, without_passwords
from boostlocal.io.atomic import PathLike
from boostlocal.io.bit_depth import SteadyRange
from boostlocal.io.folders import (
    images_under,
    is_image_file,
    is_misnamed_image,
    is_video_file,
    warn_of_skipped,
)
from boostlocal.io.frames import Frame, VideoError, page_frames, pyav
from boostlocal.io.images import ImageError, count_pages
from boostlocal.io.video_decoding import decode_frames

Source = PathLike | int | IO[bytes]

_CAMERA = re.compile(r"camera:(.+)|(/dev/video[0-9]+|/dev/v4l/.+)")


class FrameReader(Iterator[Bytes]):
    """What `read_frames` gives: an iterator of frames, which `with` or `close` ends early.

    Attributes
    ----------
    time : float or None
        Seconds from the first frame to the latest one. None if the source has no timing.
    live : bool
        Whether frames come at their own pace, as from a pipe, a camera or a stream.
    """

    def __init__(self, source: Source, timeout: float) -> None:
        self.time: float | None = None
        self.live = is_live(source)
        self._frames = timed_frames(source, timeout)
        self._range = SteadyRange()

    def __next__(self) -> Bytes:
        frame = next(self._frames)
        self.time = frame.time
        pixels = self._range.to_bytes(frame.pixels)
        if pixels.ndim == 2:
            return np.repeat(pixels[..., None], 3, axis=2)
        return pixels if pixels.flags.writeable else pixels.copy()

    def close(self) -> None:
        self._frames.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def read_frames(source: Source, *, timeout: float = USUAL_TIMEOUT) -> FrameReader:
    """Iterate over frames as a player shows them: RGB arrays of shape (height, width, 3).

    Parameters
    ----------
    source
        The path of a video, a folder of frames, or an image with pages; "-" for standard input,
        or a file that is open for binary reading; a camera, as 0 or "camera:0"; or the address of
        a stream, such as "rtsp://host/path". It is opened when the first frame is asked for.
    timeout
        The seconds to wait for a camera or a stream.

    Raises
    ------
    ValueError
        If the frames break off. It names the first missing one, counting from 1.
    """
    if isinstance(source, bool) or not (
        isinstance(source, str | os.PathLike | int) or _is_open(source)
    ):
        raise TypeError(
            "frames come from a path, an address, a camera's number or an open file; "
            f"got {type(source).__name__}"
        )
    return FrameReader(source, timeout)


def timed_frames(source: Source, timeout: float = USUAL_TIMEOUT) -> Generator[Frame, None, None]:
    """As `read_frames`, with each frame's timing, and at the source's own bit depth."""
    if not 0 < timeout < math.inf:
        raise ValueError(f"timeout must be a positive number of seconds, got {timeout}")
    count, name = 0, source_name(source)
    try:
        with closing(_frames_of(source, name, timeout)) as frames:
            for frame in frames:
                count += 1
                yield frame
    except (ImageError, EOFError) as error:
        raise VideoError(f"{name} breaks off at frame {count + 1}: {error}") from error
    if not count:
        raise VideoError(f"{name} holds no frames")


def is_live(source: Any) -> bool:
    """Whether the source is anything but a plain file or a folder."""
    if _is_open(source) or source == "-" or is_address(source) or _camera_of(source) is not None:
        return True
    return os.path.exists(source) and not (os.path.isfile(source) or os.path.isdir(source))


def source_name(source: Any) -> str:
    """What to call the source in results and messages."""
    if _is_open(source):
        return "the open file"
    if source == "-":
        return "stdin"
    return f"camera:{source}" if isinstance(source, int) else without_passwords(os.fspath(source))


def frame_files(folder: Path) -> list[Path]:
    """Images beside subfolders are the frames; the subfolders may hold masks or earlier results."""
    files = images_under(folder)
    if not files:
        raise VideoError(f"{folder} holds no images; give a folder of frames or a video file")
    frames = [file for file in files if file.parent == folder]
    if frames:
        subfolders = sorted({file.parent for file in files} - {folder})
        warn_of_skipped(subfolders, f"the frames are the images in {folder} itself")
    return frames or files


def _is_open(source: object) -> bool:
    return hasattr(source, "read")


def _camera_of(source: Any) -> str | None:
    match = _CAMERA.fullmatch(source_name(source))
    return match[1] or match[2] if match else None


def _frames_of(source: Any, name: str, timeout: float) -> Generator[Frame, None, None]:
    if is_live(source):
        yield from _live_frames(source, name, timeout)
    elif os.path.isdir(source):
        files = frame_files(Path(source))
        for file in files:
            yield from (Frame(pixels, total=len(files)) for pixels, *_ in page_frames(file))
    elif not os.path.exists(source):
        hint = f"; a camera is named as camera:{name}" if name.isdecimal() else ""
        raise FileNotFoundError(f"there is no video or folder {name}{hint}")
    elif _has_pages(Path(source)):
        yield from page_frames(source)
    else:
        yield from _video_frames(source, name)


def _has_pages(path: Path) -> bool:
    """Under an unknown ending, a file that starts as a single JPEG may be a video of many."""
    if is_image_file(path):
        return True
    return not is_video_file(path) and is_misnamed_image(path) and count_pages(path) > 1


def _live_frames(source: Any, name: str, timeout: float) -> Iterator[Frame]:
    from boostlocal.io import live  # It imports ssl, which is slow.

    if _is_open(source):
        yield from live.pipe_frames(source, name)
    elif source == "-":
        # Python aborts at exit if a thread still waits inside the buffered standard input.
        unbuffered = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        yield from live.pipe_frames(unbuffered, name)
    elif is_address(source):
        yield from live.stream_frames(source, name, timeout)
    elif (camera := _camera_of(source)) is not None:
        yield from live.camera_frames(camera, name, timeout)
    else:
        with open(source, "rb", buffering=0) as pipe:
            yield from live.pipe_frames(pipe, name)


def _video_frames(path: PathLike, name: str) -> Iterator[Frame]:
    av = pyav()
    try:
        # FFmpeg would take a name with a colon for an address, and follow those in a playlist.
        options = {"protocol_whitelist": "file"}
        container = av.open(f"file:{os.fspath(path)}", options=options)
    except av.FFmpegError as error:
        raise VideoError(
            f"cannot read frame 1 of {name} ({error.strerror}); it is no video, or it is cut short"
        ) from error
    with container:
        yield from decode_frames(container, name, live=False)
