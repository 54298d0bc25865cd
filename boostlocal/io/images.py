"""Turns whatever users call an image into 8-bit grey or RGB pixels."""

import io
import math
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import numpy as np
from PIL import Image, UnidentifiedImageError

from boostlocal.core.arrays import Array, Bytes, Size
from boostlocal.core.pixels import to_channels
from boostlocal.io.addresses import without_passwords
from boostlocal.io.atomic import PathLike
from boostlocal.io.bit_depth import to_bytes
from boostlocal.io.image_files import decode, layout_of, open_image, page_numbers
from boostlocal.io.transparency import flattened

ImageFile = PathLike | bytes | bytearray | memoryview | IO[bytes]
ImageLike = Array | Image.Image | ImageFile

MOST_PIXELS = 1 << 30
LONGEST_SIDE = 1 << 20
_PIXELS_WORTH_HALVING = 4e6


class ImageError(ValueError):
    """An image cannot be read or understood."""


class NotAnImageError(TypeError):
    """Something else came in place of an image."""


def read_channels(image: ImageLike, colour: bool) -> Bytes:
    """The image as (1, height, width) grey, or (3, height, width) with chroma if `colour`."""
    return to_channels(read_pixels(image), colour)


def read_pixels(image: ImageLike) -> Bytes:
    """The image as uint8 of shape (height, width) or (height, width, 3), upright."""
    return to_bytes(read_full_depth(image))


def read_halved(image: ImageLike, most: int) -> tuple[Bytes, int]:
    """As `read_pixels`, with how many times the decoder has halved it: from 0 to `most`.

    Only large JPEG files are halved. That saves most of the time and the memory that they take.
    """
    if most and isinstance(image, os.PathLike):
        with _opened(image) as (opened, file):
            width, height = opened.size
            if opened.format in ("JPEG", "MPO") and width * height >= _PIXELS_WORTH_HALVING:
                opened.draft(None, (max(width >> most, 1), max(height >> most, 1)))
                halvings = round(math.log2(width / opened.width))
                return _grey_or_rgb(decode(opened, file)), halvings
    return read_pixels(image), 0


def read_full_depth(image: ImageLike) -> Array:
    """As `read_pixels`, but wide integers and floats are not yet turned into bytes."""
    if isinstance(image, np.ndarray):
        return _grey_or_rgb(image)
    if isinstance(image, Image.Image):
        with _naming(getattr(image, "filename", "") or "the Pillow image"):
            return _grey_or_rgb(_decode_pillow(image))
    if not _is_file(image):
        hint = "; a reader such as cv2.imread gives None when it fails" if image is None else ""
        raise NotAnImageError(
            "an image is a NumPy array, a Pillow image, a path, an open file or a file's bytes, "
            f"got {type(image).__name__}{hint}"
        )
    with _opened(image) as (opened, file):
        pages = page_numbers(opened)
        opened.seek(pages[0])
        pixels = _grey_or_rgb(decode(opened, file))
    if len(pages) > 1:
        warnings.warn(
            f"{_name_of(image)} has {len(pages)} pages, and only the first is used here; "
            "boostlocal.read_frames gives them all",
            stacklevel=2,
        )
    return pixels


def read_pages(image: ImageFile) -> Iterator[tuple[Array, float | None]]:
    """Each page at full depth, with the seconds for which an animation shows it."""
    with _opened(image) as (opened, file):
        for number in page_numbers(opened):
            opened.seek(number)
            pixels = _grey_or_rgb(decode(opened, file))
            yield pixels, opened.info.get("duration", 0) / 1000 or None


def count_pages(image: ImageFile) -> int:
    with _opened(image) as (opened, _):
        return len(page_numbers(opened))


def read_size(image: ImageLike) -> Size:
    """The upright width and height, without decoding a file's pixels."""
    if not isinstance(image, str | os.PathLike):
        height, width = read_full_depth(image).shape[:2]
        return width, height
    stored, orientation = read_layout(image)
    return (stored[1], stored[0]) if orientation > 4 else stored


def read_layout(path: PathLike) -> tuple[Size, int]:
    """A file's size as stored, and its EXIF orientation from 1 to 8."""
    with _opened(path) as (opened, _):
        if opened.format == "TIFF":  # Its first image may be a preview.
            opened.seek(page_numbers(opened)[0])
        return layout_of(opened)


def is_one_image(value: object) -> bool:
    """As opposed to several. A stack of grey images is told from a colour one by its width."""
    if isinstance(value, np.ndarray):
        return value.ndim == 2 or (value.ndim == 3 and value.shape[2] <= 4)
    return isinstance(value, Image.Image) or _is_file(value)


def several(images: Iterable[ImageLike]) -> Iterable[ImageLike]:
    """Refuse one image, whose rows or letters would each pass for another."""
    if is_one_image(images):
        raise TypeError("several images are needed, not one image or path; put them in a list")
    return images


def _is_file(value: object) -> bool:
    named_or_read = isinstance(value, str | os.PathLike | bytes | bytearray | memoryview)
    return named_or_read or hasattr(value, "read")


def _name_of(image: Any) -> str:
    name = image if isinstance(image, str | os.PathLike) else getattr(image, "name", None)
    if isinstance(name, str | os.PathLike):
        return without_passwords(os.fsdecode(name))
    return "the open file" if hasattr(image, "read") else "the data"


@contextmanager
def _opened(image: Any) -> Iterator[tuple[Image.Image, IO[bytes]]]:
    """A Pillow image and its file. A file that the caller has opened stays open."""
    with _naming(_name_of(image)), ExitStack() as stack:
        if isinstance(image, str | os.PathLike):
            image = stack.enter_context(open(image, "rb"))
        if isinstance(image, io.TextIOBase):
            raise ImageError('it is open as text; open it with the mode "rb"')
        if not hasattr(image, "read"):
            image = io.BytesIO(image)
        elif not (hasattr(image, "seekable") and image.seekable()):
            image = io.BytesIO(image.read())
        yield open_image(image), image


@contextmanager
def _naming(source: PathLike) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise FileNotFoundError(f"there is no image file {source}") from None
    except UnidentifiedImageError:
        raise ImageError(
            f"{source} is not an image in a known format, such as PNG or JPEG"
        ) from None
    except (Image.DecompressionBombError, ImageError) as error:
        raise ImageError(f"{source}: {error}") from error
    # Pillow's decoders report a damaged file with any of these.
    except (
        OSError,
        SyntaxError,
        EOFError,
        ValueError,
        RuntimeError,
        TypeError,
        IndexError,
    ) as error:
        raise ImageError(f"cannot read {source} ({error}); copy or save it again") from error


def _decode_pillow(image: Any) -> Array:
    """An image that is not loaded yet is read from its file, so that it equals its path's."""
    if image.format not in ("PNG", "PPM", "TIFF") or not image.tile or image.fp is None:
        return decode(image, None)
    position = image.fp.tell()
    try:
        reopened = open_image(image.fp)
        reopened.seek(image.tell())
        return decode(reopened, image.fp)
    finally:
        image.fp.seek(position)


def _grey_or_rgb(array: Array) -> Array:
    _check_shape(array)
    array = np.asarray(array)
    _check_values(array)
    if array.ndim == 2 or array.shape[2] == 3:
        return array
    colours = array[..., :3] if array.shape[2] == 4 else array[..., 0]
    return colours if array.shape[2] == 1 else flattened(colours, array[..., -1])


def _check_shape(array: Array) -> None:
    if array.ndim != 2 and not (array.ndim == 3 and 1 <= array.shape[2] <= 4):
        if array.ndim == 3 and array.shape[0] in (1, 3, 4):
            raise ImageError(
                f"the image has shape {array.shape}, with its channels first; "
                "move them last with np.moveaxis(image, 0, -1)"
            )
        raise ImageError(
            f"an image has shape (height, width) or (height, width, channels), got {array.shape}"
        )
    height, width = array.shape[:2]
    if height * width > MOST_PIXELS or max(height, width) > LONGEST_SIDE:
        raise ImageError(
            f"the image is {width}x{height}; the limits are {MOST_PIXELS:,} pixels and "
            f"{LONGEST_SIDE:,} a side, so cut it into parts"
        )


def _check_values(array: Array) -> None:
    if array.dtype == np.uint8:
        return
    if array.dtype.kind not in "buif":
        raise ImageError(f"pixels must be integers or floats, got {array.dtype}")
    low, high = (array.min().item(), array.max().item()) if array.size else (0, 0)
    if not np.isfinite([low, high]).all():
        raise ImageError("the image holds NaN or infinity; replace them, as np.nan_to_num does")
    fractions = array.dtype.kind in "bf"
    # A thousandth of slack lets through the rounding errors of a resize or a colour conversion.
    if (low < -1e-3 or high > 1.001) if fractions else (low < 0 or high > 65535):
        raise ImageError(
            f"the {array.dtype} pixels run from {low:g} to {high:g}, an unclear range; "
            "give floats from 0 to 1, or convert to uint8 or uint16"
        )
