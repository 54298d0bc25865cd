"""Turns whatever users call an image into 8-bit grey or RGB pixels."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from boostlocal.core.arrays import Array, Bytes, Size
from boostlocal.core.pixels import to_channels
from boostlocal.io.atomic import PathLike

ImageLike = Array | Image.Image | PathLike

MOST_PIXELS = 1 << 30
LONGEST_SIDE = 1 << 20
SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pbm", ".pgm", ".png"}
    | {".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)

_DEPTHS = (8, 10, 12, 14, 16)
_PLAIN_MODES = ("L", "RGB", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")
_ROWS_AT_ONCE = 128  # Bounds the temporaries of a conversion.


class ImageError(ValueError):
    """An image cannot be read or understood."""


class NotAnImageError(TypeError):
    """Something else came in place of an image."""


def read_channels(image: ImageLike, colour: bool) -> Bytes:
    """The image as (1, height, width) grey, or (3, height, width) with chroma if `colour`."""
    return to_channels(read_pixels(image), colour)


def read_pixels(image: ImageLike) -> Bytes:
    """The image as uint8 of shape (height, width) or (height, width, 3), upright."""
    if isinstance(image, np.ndarray):
        return _to_bytes(_without_alpha(image))
    if isinstance(image, Image.Image):
        with _naming(getattr(image, "filename", "") or "the Pillow image"):
            return _from_pillow(image)
    if isinstance(image, str | os.PathLike):
        with _naming(image), Image.open(image) as opened:
            return _from_pillow(opened)
    hint = "; a reader such as cv2.imread gives None when it fails" if image is None else ""
    raise NotAnImageError(
        f"an image is a NumPy array, a Pillow image or a path, got {type(image).__name__}{hint}"
    )


def read_size(image: ImageLike) -> Size:
    """The upright width and height, without decoding a file's pixels."""
    if not isinstance(image, str | os.PathLike):
        height, width = read_pixels(image).shape[:2]
        return width, height
    stored, orientation = read_layout(image)
    return (stored[1], stored[0]) if orientation > 4 else stored


def read_layout(path: PathLike) -> tuple[Size, int]:
    """A file's size as stored, and its EXIF orientation from 1 to 8."""
    with _naming(path), Image.open(path) as opened:
        orientation = opened.getexif().get(ExifTags.Base.Orientation, 1)
        return opened.size, orientation if orientation in range(1, 9) else 1


def is_one_image(value: object) -> bool:
    """As opposed to several. A stack of grey images is told from a colour one by its width."""
    if isinstance(value, np.ndarray):
        return value.ndim == 2 or (value.ndim == 3 and value.shape[2] <= 4)
    return isinstance(value, str | os.PathLike | Image.Image)


def several(images: Iterable[ImageLike]) -> Iterable[ImageLike]:
    """Refuse one image, whose rows or letters would each pass for another."""
    if is_one_image(images):
        raise TypeError("several images are needed, not one image or path; put them in a list")
    return images


def is_image_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def files_under(folder: Path) -> list[Path]:
    """The files at any depth, in natural order. Hidden ones are file managers' sidecars."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        folders[:] = [] if real in seen else sorted(f for f in folders if not f.startswith("."))
        found += [] if real in seen else [Path(parent, n) for n in names if n[0] != "."]
        seen.add(real)
    return sorted(found, key=natural_key)


def images_under(folder: Path) -> list[Path]:
    return [path for path in files_under(folder) if is_image_file(path)]


def natural_key(path: PathLike) -> tuple[list[int | str], str]:
    """Sorts "frame2" before "frame10"."""
    parts = re.split(r"([0-9]+)", os.fspath(path).casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], os.fspath(path)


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
    except (OSError, SyntaxError, EOFError, ValueError) as error:
        raise ImageError(f"cannot read {source} ({error}); copy or save it again") from error


def _from_pillow(image: Image.Image) -> Bytes:
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode not in _PLAIN_MODES:
        with warnings.catch_warnings(action="ignore"):  # About a palette's dropped transparency.
            image = image.convert("L" if image.mode in ("1", "LA") else "RGB")
    return _to_bytes(_without_alpha(np.asarray(image)))


def _without_alpha(array: Array) -> Array:
    if array.ndim == 3 and array.shape[2] in (1, 2):
        array = array[..., 0]
    elif array.ndim == 3 and array.shape[2] in (3, 4):
        array = array[..., :3]
    elif array.ndim == 3 and array.shape[0] in (1, 3, 4):
        raise ImageError(
            f"the image has shape {array.shape}, with its channels first; "
            "move them last with np.moveaxis(image, 0, -1)"
        )
    elif array.ndim != 2:
        raise ImageError(
            f"an image has shape (height, width) or (height, width, channels), got {array.shape}"
        )
    height, width = array.shape[:2]
    if height * width > MOST_PIXELS or max(height, width) > LONGEST_SIDE:
        raise ImageError(
            f"the image is {width}x{height}; the limits are {MOST_PIXELS:,} pixels and "
            f"{LONGEST_SIDE:,} a side, so cut it into parts"
        )
    return np.asarray(array)


def _to_bytes(array: Array) -> Bytes:
    if array.dtype == np.uint8:
        return array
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
    shift = next(depth for depth in _DEPTHS if high < 1 << depth) - 8
    pixels = np.empty(array.shape, np.uint8)
    for top in range(0, len(array), _ROWS_AT_ONCE):
        rows = array[top : top + _ROWS_AT_ONCE]
        scaled = np.rint(rows * np.float32(255)) if fractions else rows >> shift
        pixels[top : top + _ROWS_AT_ONCE] = scaled
    return pixels
