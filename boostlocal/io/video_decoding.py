"""Decodes what PyAV has opened into frames that look as they do in a player."""

import errno
import warnings
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from time import monotonic, sleep
from typing import Any

import numpy as np

from boostlocal.core.arrays import Array
from boostlocal.io.frames import USUAL_RATE, Frame, VideoError, pyav
from boostlocal.io.images import read_full_depth

# FFmpeg's names for image files that are sent one after another, with no timing of their own.
_IMAGE_STREAMS = ("jpeg_pipe", "png_pipe", "bmp_pipe", "pgm_pipe", "ppm_pipe", "mpjpeg")
_HDR_TRANSFERS = (16, 18)  # PQ and HLG, as ITU-T H.273 numbers them.
_BT709 = 1
_CLOCK_RATE = 1000  # A stream that states no frame rate is given that of its clock.
_MOST_STRETCH = 8  # A pixel shape beyond this comes from a damaged header.
_SLACK_SECONDS = 0.25  # By how much a whole file's packets may fall short of its stated length.


def decode_frames(container: Any, name: str, live: bool) -> Iterator[Frame]:
    """The frames of the main video. Raises EOFError with the cause if they break off."""
    stream = container.streams.best("video")
    if stream is None:
        raise VideoError(f"{name} holds no video")
    if stream.cctx is None:
        raise VideoError(f"{name} is in a codec that this PyAV cannot decode; convert it to H.264")
    # Imported now, since this generator may be closed while Python exits and can import nothing.
    av, started = pyav(), False
    try:
        packets = _whole_packets(container, stream)
        if live and container.format.name in _IMAGE_STREAMS:
            yield from _from_images(packets)
        else:
            for frame in _timed(_decoded(packets, name, live), stream):
                started = True
                yield frame
    except av.ExitError:  # Not chained, because PyAV's errors quote the address.
        raise EOFError("it stopped answering") from None
    except av.FFmpegError as error:
        if live and "mp4" in container.format.name and not started:
            raise EOFError("an MP4 whose index is at its end can only be read as a file") from None
        lost = live and error.errno == errno.EIO
        raise EOFError("the connection was closed" if lost else error.strerror) from None


def _from_images(packets: Iterator[Any]) -> Iterator[Frame]:
    """Pillow decodes these, so that each equals its file. Their time is that of their arrival."""
    start = None
    for packet in packets:
        if packet.size:
            now = monotonic()
            start = now if start is None else start
            yield Frame(read_full_depth(bytes(packet)), now - start)


def _decoded(packets: Iterator[Any], name: str, live: bool) -> Iterator[Any]:
    """A live source may be joined between key frames, or lose a packet, and then recovers."""
    started = damaged = False
    for packet in packets:
        try:
            frames = packet.decode()
        except pyav().InvalidDataError:
            if not live:
                raise
            if started and not damaged:
                warnings.warn(f"{name} sent a damaged frame, which is left out", stacklevel=2)
            damaged = True
            continue
        if packet.size:
            damaged = packet.is_corrupt
        damaged |= any(frame.is_corrupt for frame in frames)
        started |= bool(frames)
        yield from frames
    if live and damaged:
        raise EOFError("it ends in the middle of a frame")


def _timed(decoded: Iterator[Any], stream: Any) -> Iterator[Frame]:
    first = next(decoded, None)
    if first is None:
        return
    codec = stream.cctx  # Of a live source, only the decoder may know the details.
    display = _Display(first, stream.sample_aspect_ratio or codec.sample_aspect_ratio)
    rates = stream.guessed_rate, stream.average_rate, codec.framerate
    rate = next((rate for rate in rates if rate and rate < _CLOCK_RATE), USUAL_RATE)
    start, time, duration = None, -1 / rate, 1 / rate
    for frame in chain([first], decoded):
        previous, time = time, time + duration  # Bare H.264, for one, has no timestamps.
        if frame.pts is not None:
            stamp = frame.pts * stream.time_base
            if start is None or stamp - start < previous:  # Joined recordings start again.
                start = stamp - time
            time = stamp - start
        duration = frame.duration * stream.time_base if frame.duration > 0 else 1 / rate
        yield Frame(
            display.pixels(frame), float(time), float(duration), rate, stream.frames or None
        )


class _Display:
    """Applies a video's colour space, pixel shape, rotation and mirroring."""

    def __init__(self, first: Any, pixel_aspect: Fraction | None) -> None:
        self._reformatter = pyav().video.reformatter.VideoReformatter()
        plausible = pixel_aspect and 1 / _MOST_STRETCH <= pixel_aspect <= _MOST_STRETCH
        self._stretch = pixel_aspect if plausible else 1
        # Only the first frame is asked: its side data keeps it alive until a garbage collection.
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        # The matrix takes (x, y) to (a x + c y, b x + d y).
        self._transposed = abs(b) > abs(a)
        across, down = (c, b) if self._transposed else (a, d)
        self._steps = (-1 if down < 0 else 1, -1 if across < 0 else 1)

    def pixels(self, frame: Any) -> Array:
        options: dict[str, Any] = {"width": max(round(frame.width * self._stretch), 1)}
        if frame.color_trc in _HDR_TRANSFERS:
            options |= {"dst_color_trc": _BT709, "dst_color_primaries": _BT709}
        shown = self._reformatter.reformat(frame, format=_pixel_format(frame.format), **options)
        pixels = shown.to_ndarray()
        if self._transposed:
            pixels = pixels.swapaxes(0, 1)
        return read_full_depth(np.ascontiguousarray(pixels[:: self._steps[0], :: self._steps[1]]))


def _pixel_format(stored: Any) -> str:
    """Sixteen bits are kept, since scientific cameras fill only a part of their range."""
    if stored.name.startswith("gray16"):
        return "gray16le"
    if stored.name.startswith(("rgb48", "gbrp16")):
        return "rgb48le"
    return "rgba" if any(component.is_alpha for component in stored.components) else "rgb24"


def _whole_packets(container: Any, stream: Any) -> Iterator[Any]:
    """The stream's packets. FFmpeg ends many cut files silently, so compare with the header."""
    count, reached, previous, longest_gap = 0, 0.0, None, 0.0
    for packet in _packets(container):
        stamp = packet.dts if packet.pts is None else packet.pts
        is_video = packet.stream.index == stream.index
        if stamp is not None:
            start = float(stamp * packet.time_base)
            duration = float((packet.duration or 0) * packet.time_base)
            if is_video:
                longest_gap = max(longest_gap, 0 if previous is None else start - previous)
                previous = start
                if duration <= 1 / _CLOCK_RATE:  # Some formats store no durations.
                    duration = longest_gap
            reached = max(reached, start + duration)
        if is_video:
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


def _packets(container: Any) -> Iterator[Any]:
    while True:
        try:
            yield from container.demux()
            return
        except BlockingIOError:  # A camera has no frame yet.
            sleep(0.002)
        except IndexError:  # At the very end, PyAV trips over a stream that began late.
            return
