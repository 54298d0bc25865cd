"""The size of a plain JPEG or PNG file, read several times faster than Pillow opens it."""

import os
import struct
from pathlib import Path

from boostlocal.core.arrays import Size
from boostlocal.io.images import read_layout

_JPEG_START, _PNG_START = b"\xff\xd8", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_JPEG_FRAMES = frozenset({0xC0, 0xC1, 0xC2})
_JPEG_TABLES = frozenset({0xC4, 0xDB, 0xDD, 0xE0, 0xE2, 0xEE, 0xFE})  # None can turn the image.
_JPEG_SCAN = 0xDA
_PNG_METADATA = frozenset({b"eXIf", b"iTXt", b"tEXt", b"zTXt"})  # Any can turn the image.
_HEAD_BYTES = 4096
_READ_BINARY = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_JPEG_SEGMENT = struct.Struct(">BBH")


def quick_layout(path: Path) -> tuple[Size, int]:
    """The same as `read_layout`, which is asked unless the file plainly has no orientation."""
    try:
        file = os.open(path, _READ_BINARY)
        try:
            head = os.read(file, _HEAD_BYTES)
            if head.startswith(_JPEG_START):
                size = _jpeg_size(head)
            else:
                size = _png_size(head, file) if head.startswith(_PNG_START) else None
        finally:
            os.close(file)
    except (OSError, struct.error):
        size = None
    return (size, 1) if size and all(size) else read_layout(path)


def _jpeg_size(head: bytes) -> Size | None:
    size, position = None, len(_JPEG_START)
    while True:
        prefix, marker, length = _JPEG_SEGMENT.unpack_from(head, position)
        if marker in _JPEG_FRAMES:
            size = struct.unpack_from(">HH", head, position + 5)[::-1]
        elif prefix != 0xFF or marker not in _JPEG_TABLES:
            return size if marker == _JPEG_SCAN else None
        position += 2 + length


def _png_size(head: bytes, file: int) -> Size | None:
    position, kind = 8, b""
    while kind != b"IEND":
        os.lseek(file, position, os.SEEK_SET)
        length, kind = struct.unpack(">I4s", os.read(file, 8))
        if kind in _PNG_METADATA or not kind.isalpha():
            return None
        position += 12 + length
    return struct.unpack_from(">II", head, len(_PNG_START))
