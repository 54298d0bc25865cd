"""Decodes image files with Pillow: upright, page by page, and with every bit that they hold."""

import re
import sys
from functools import cache
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image

from boostlocal.core.arrays import Array, Size

_PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")
# Further images in these formats are depth maps, previews or layers of the first.
_ONE_PAGE_FORMATS = ("MPO", "PSD")
_TIFF_PREVIEW_OR_MASK = 0b101  # Bits of the tag NewSubfileType.
_WIDE_COLOUR = re.compile(r"(RGB[AX]?|[RGBA]);16([BLN])")


def open_image(file: IO[bytes]) -> Image.Image:
    """Give Pillow a file, not a path: from a path it scrambles turned, uncompressed TIFFs."""
    file.seek(0)
    if file.read(8)[4:] == b"ftyp":
        _register_heif()
    return Image.open(file)


def page_numbers(image: Image.Image) -> list[int]:
    """Where to seek for each page of a document or frame of an animation."""
    if image.format in _ONE_PAGE_FORMATS or not getattr(image, "is_animated", False):
        return [image.tell()]
    numbers = range(getattr(image, "n_frames", 1))
    if image.format != "TIFF":
        return list(numbers)
    pages = []
    for number in numbers:
        image.seek(number)
        if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _TIFF_PREVIEW_OR_MASK:
            pages.append(number)
    return pages or [0]


def layout_of(image: Image.Image) -> tuple[Size, int]:
    """The size as stored, and the EXIF orientation from 1 to 8."""
    tags = image.getexif()
    orientation = tags.get(ExifTags.Base.Orientation, 1)
    size = image.size
    if image.format == "TIFF":  # Pillow reports a TIFF's size as it is after turning.
        size = tags[ExifTags.Base.ImageWidth], tags[ExifTags.Base.ImageLength]
    return size, orientation if orientation in range(1, 9) else 1


def decode(image: Image.Image, file: IO[bytes] | None) -> Array:
    """The current page as grey or RGB, with alpha if it has any. `file` is its source, if open."""
    if file is None or not _has_wide_colour(image):
        return _upright_array(image)
    # Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit data nearly black.
    # Decoding the file again as if it had the other byte order gives the low byte.
    high, low = (_decode_one_byte(file, image.tell(), byte) for byte in ("high", "low"))
    planar = image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2
    if planar and np.array_equal(high, low) and 0 < high.max() < 64:  # libtiff ignored the order.
        raise ValueError("its compressed 16-bit planes need to be saved as interleaved RGB")
    return high.astype(np.uint16) << 8 | low


def _upright_array(image: Image.Image) -> Array:
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        from PIL import ImageOps  # Slow to import, and most images are upright.

        image = ImageOps.exif_transpose(image)
    grey = image.mode in ("1", "L", "La")
    if image.mode in ("L", "RGB") or image.mode not in _PLAIN_MODES:
        mode = ("L" if grey else "RGB") + "A" * image.has_transparency_data
        image = image if image.mode == mode else image.convert(mode)
    return np.asarray(image)


def _has_wide_colour(image: Any) -> bool:
    if image.mode not in ("RGB", "RGBA") or not image.tile:
        return False
    if image.format == "TIFF":
        return image.tag_v2.get(ExifTags.Base.BitsPerSample, (8,))[0] == 16
    codec, _, _, arguments = image.tile[0]
    if image.format == "PPM":
        return bool(codec == "ppm" and arguments[-1] == 65535)
    return image.format == "PNG" and arguments.endswith(";16B")


def _decode_one_byte(file: IO[bytes], page: int, byte: str) -> Array:
    image: Any = open_image(file)
    image.seek(page)
    image.info.pop("transparency", None)  # A 16-bit colour key cannot be told from one byte.
    if image.tile[0].args == "LA;16B":  # Four bytes a pixel, which Pillow can keep as they are.
        image.tile = [tile._replace(args="RGBA") for tile in image.tile]
        return _upright_array(image)[..., int(byte == "low") :: 2]
    image.tile = [_reading_one_byte(image, tile, byte) for tile in image.tile]
    return _upright_array(image)


def _reading_one_byte(image: Any, tile: Any, byte: str) -> Any:
    """Change the raw mode, by which Pillow unpacks a part of the file, to pick this byte."""
    if image.format == "PPM":
        tile = tile._replace(codec_name="raw", args=("RGB;16B", 0, 1))
    raw_mode, *rest = (tile.args,) if isinstance(tile.args, str) else tile.args
    if len(raw_mode) == 1:  # One plane of a TIFF, whose depth Pillow overlooks.
        raw_mode += ";16B" if image.tag_v2.prefix == b"MM" else ";16L"
    match = _WIDE_COLOUR.fullmatch(raw_mode)
    if match and byte == "low":
        big_endian = match[2] == "B" or (match[2] == "N" and sys.byteorder == "big")
        raw_mode = f"{match[1]};16{'L' if big_endian else 'B'}"
    return tile._replace(args=(raw_mode, *rest) if rest else raw_mode)


@cache
def _register_heif() -> None:
    from pillow_heif import register_heif_opener  # Slow to import, and seldom needed.

    register_heif_opener()
