"""The size of an upright JPEG or PNG file, read several times faster than Pillow opens it."""

import os
import re
import struct
from pathlib import Path

from boostlocal.core.arrays import Size
from boostlocal.io.images import read_layout

_JPEG_START, _PNG_START = b"\xff\xd8", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_JPEG_FRAMES = frozenset({0xC0, 0xC1, 0xC2})
_JPEG_OTHERS = frozenset({0xC4, 0xDB, 0xDD, 0xFE, *range(0xE0, 0xF0)})  # Tables and metadata.
_JPEG_SCAN, _JPEG_EXIF_OR_XMP = 0xDA, 0xE1
# An orientation other than 1: EXIF's tag 0x112 in either byte order, or XMP's. A chance match
# only costs time.
_MAY_TURN = re.compile(
    rb"\x12\x01(?!\x03\0\x01\0\0\0\x01\0)[\x01-\x0c]\0"
    rb"|\x01\x12(?!\0\x03\0\0\0\x01\0\x01)\0[\x01-\x0c]"
    rb'|tiff:Orientation(?!="1"|>1<)'
)
_PNG_EXIF_OR_XMP = re.compile(rb"eXIf|(iTXt|tEXt|zTXt)(exif|Raw profile|XML:|xmp)")
_HEAD_BYTES = 4096
_READ_BINARY = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_JPEG_SEGMENT = struct.Struct(">BBH")


def quick_layout(path: Path) -> tuple[Size, int]:
    """The same as `read_layout`, which is asked unless the file is plainly upright."""
    try:
        file = os.open(path, _READ_BINARY)
        try:
            head = os.read(file, _HEAD_BYTES)
            if head.startswith(_JPEG_START):
                size = _jpeg_size(head, file)
            else:
                size = _png_size(head, file) if head.startswith(_PNG_START) else None
        finally:
            os.close(file)
    except (OSError, struct.error):
        size = None
    return (size, 1) if size and all(size) else read_layout(path)


def _jpeg_size(head: bytes, file: int) -> Size | None:
    size, position = None, len(_JPEG_START)
    while True:
        prefix, marker, length = _JPEG_SEGMENT.unpack_from(head, position)
        end = position + 2 + length
        if end + _JPEG_SEGMENT.size > len(head):
            head, position, end = (
                head[position:] + os.read(file, length + _HEAD_BYTES),
                0,
                2 + length,
            )
        if prefix != 0xFF or length < 2:
            return None
        if marker in _JPEG_FRAMES:
            size = struct.unpack_from(">HH", head, position + 5)[::-1]
        elif marker not in _JPEG_OTHERS:
            return size if marker == _JPEG_SCAN else None
        elif marker == _JPEG_EXIF_OR_XMP and _MAY_TURN.search(head, position, end):
            return None
        position = end


def _png_size(head: bytes, file: int) -> Size | None:
    position, kind = 8, b""
    while kind != b"IEND":
        os.lseek(file, position, os.SEEK_SET)
        start = os.read(file, 32)
        length, kind = struct.unpack_from(">I4s", start)
        if _PNG_EXIF_OR_XMP.match(start, 4) or not kind.isalpha():
            return None
        position += 12 + length
    return struct.unpack_from(">II", head, len(_PNG_START))
