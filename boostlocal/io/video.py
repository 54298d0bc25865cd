"""Frames from a video file or a folder of images, and frames to a video file."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boostlocal.core.arrays import Bytes
from boostlocal.io.atomic import PathLike, check_writable, replacing
from boostlocal.io.folders import images_under
from boostlocal.io.images import ImageError, read_pixels

SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".ogv", ".ts", ".webm", ".wmv", ".y4m"}
)
USUAL_RATE = Fraction(30)

_H264 = ("libx264", "libopenh264", "mpeg4")  # Builds of FFmpeg differ; the last is in all.
_ENCODERS = {
    **dict.fromkeys((".mp4", ".m4v", ".mov", ".mkv"), _H264),
    ".avi": ("mpeg4",),
    ".webm": ("libvpx-vp9", "libvpx"),
}
_SLACK_SECONDS = 0.25  # By how much a whole file's packets may fall short of its stated length.


class VideoError(ValueError):
    """A video or a folder of frames cannot be read or written."""


class VideoFacts(NamedTuple):
    """The number of frames, if the file states it, and frames per second."""

    length: int | None
    rate: Fraction


def is_video_file(path: PathLike) -> bool:
    return Path(path).suffix.lower() in SUFFIXES and not Path(path).name.startswith(".")


def read_facts(path: PathLike) -> VideoFacts:
    """What a video says of itself. A folder of frames counts as 30 frames a second."""
    if Path(path).is_dir():
        return VideoFacts(len(_frame_files(Path(path))), USUAL_RATE)
    with _opened(path) as (_, stream):
        return VideoFacts(stream.frames or None, stream.average_rate or USUAL_RATE)


def read_frames(path: PathLike) -> Iterator[Bytes]:
    """Upright RGB frames (height, width, 3) of a video, or of a folder in natural order.

    Where the frames break off, VideoError names the first missing one, counting from 1.
    """
    count = 0
    try:
        for frame in _from_folder(Path(path)) if Path(path).is_dir() else _from_video(path):
            count += 1
            yield frame
    except (ImageError, EOFError) as error:
        raise VideoError(f"{path} breaks off at frame {count + 1}: {error}") from error
    if not count:
        raise VideoError(f"{path} holds no frames")


@contextmanager
def writing_video(path: PathLike, rate: float | Fraction) -> Iterator[Callable[[Bytes], None]]:
    """Give a function that adds one RGB frame to a video of `rate` frames a second.

    If the block fails, the frames so far still make a playable file. Without any frame, an
    older file stays as it was. An odd width or height is padded by a pixel, as players need.
    """
    av, suffix = _pyav(), Path(path).suffix.lower()
    encoders = [name for name in _ENCODERS.get(suffix, ()) if name in av.codecs_available]
    if not encoders:
        raise VideoError(f"cannot write {path}: name a file that ends in {', '.join(_ENCODERS)}")
    if not 0 < rate < 65536:
        raise VideoError(f"a video's rate is a positive number of frames a second, got {rate}")
    check_writable(path)
    stack = ExitStack()
    container = stream = None

    def write(pixels: Bytes) -> None:
        nonlocal container, stream
        height, width = pixels.shape[:2]
        even = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        if container is None or stream is None:
            draft = stack.enter_context(replacing(path))
            container = stack.enter_context(av.open(f"file:{draft}", "w"))
            stream = container.add_stream(encoders[0], Fraction(rate).limit_denominator(1001))
            stream.height, stream.width = even.shape[:2]
            stream.pix_fmt = "yuv420p"
            if encoders[0] == "libx264":
                stream.options = {"crf": "20", "preset": "veryfast"}
            else:
                stream.bit_rate = int(height * width * rate / 4)
            stack.callback(lambda: container.mux(stream.encode()))
        container.mux(stream.encode(av.VideoFrame.from_ndarray(even, "rgb24")))

    try:
        with closing(stack):  # Closed as after success, so that the draft takes the file's place.
            yield write
    except av.FFmpegError as error:
        raise VideoError(f"cannot write {path}: {error.strerror}") from error


def _pyav() -> Any:
    try:
        return import_module("av")
    except ImportError as error:
        raise ImportError(
            "video files need PyAV: run `pip install av`, which is the extra `video`. "
            "A folder of frames can be read without it."
        ) from error


def _frame_files(folder: Path) -> list[Path]:
    files = images_under(folder)
    if not files:
        raise VideoError(f"{folder} holds no images; give a folder of frames or a video file")
    # Images beside subfolders are the frames; the subfolders may hold masks or earlier results.
    return [file for file in files if file.parent == folder] or files


def _from_folder(folder: Path) -> Iterator[Bytes]:
    for file in _frame_files(folder):
        pixels = read_pixels(file)
        yield pixels if pixels.ndim == 3 else np.repeat(pixels[..., None], 3, axis=2)


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[Any, Any]]:
    if not Path(path).exists():
        raise FileNotFoundError(f"there is no video or folder {path}")
    av = _pyav()
    try:
        # FFmpeg would take a name with a colon for an address, and follow those in a playlist.
        options = {"protocol_whitelist": "file"}
        container = av.open(f"file:{path}", options=options, metadata_errors="replace")
    except av.FFmpegError as error:
        raise VideoError(
            f"cannot read frame 1 of {path} ({error.strerror}); it is no video, or it is cut short"
        ) from error
    with container:
        stream = container.streams.best("video")
        if stream is None:
            raise VideoError(f"{path} holds no video")
        yield container, stream


def _from_video(path: PathLike) -> Iterator[Bytes]:
    with _opened(path) as (container, stream):
        try:
            for packet in _whole_packets(container, stream):
                for frame in packet.decode():
                    pixels = frame.to_ndarray(format="rgb24")
                    yield np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
        except _pyav().FFmpegError as error:
            raise EOFError(error.strerror) from error


def _whole_packets(container: Any, stream: Any) -> Iterator[Any]:
    """The stream's packets. FFmpeg ends many cut files silently, so compare with the header."""
    count, reached = 0, 0.0
    for packet in container.demux():
        moment = packet.dts if packet.pts is None else packet.pts
        if moment is not None:
            reached = max(reached, float((moment + (packet.duration or 0)) * packet.time_base))
        if packet.stream is stream:
            count += packet.size > 0
            yield packet
    if stream.frames and stream.average_rate:
        # An edit list or a dropped frame also lowers the count, but not the time reached.
        stated = stream.frames / stream.average_rate
        if container.format.name != "avi" and stream.duration:
            stated = stream.duration * stream.time_base
        if count < stream.frames and reached < stated - 0.5 / stream.average_rate:
            raise EOFError(f"it should have {stream.frames} frames")
    elif container.duration and reached < container.duration / 1e6 - _SLACK_SECONDS:
        raise EOFError(f"it should last {container.duration / 1e6:.2f} seconds")
