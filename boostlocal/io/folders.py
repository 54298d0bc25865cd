"""Finds the images in a folder."""

import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from boostlocal.io.atomic import PathLike

SUFFIXES = frozenset(
    {".apng", ".avif", ".bmp", ".dib", ".gif", ".heic", ".heif", ".hif", ".j2k", ".jfif", ".jp2"}
    | {".jpe", ".jpeg", ".jpf", ".jpg", ".jpx", ".mpo", ".pbm", ".pcx", ".pgm", ".png", ".pnm"}
    | {".ppm", ".qoi", ".ras", ".sgi", ".tga", ".tif", ".tiff", ".webp"}
)
VIDEO_SUFFIXES = frozenset(
    {".264", ".265", ".3g2", ".3gp", ".asf", ".avi", ".dv", ".flv", ".h264", ".h265", ".hevc"}
    | {".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".mxf", ".nut", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
)
# Cameras' raw files, and other pictures that a user has to convert first.
UNREAD_SUFFIXES = frozenset(
    {".arw", ".cr2", ".cr3", ".crw", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw"}
    | {".rw2", ".srw", ".czi", ".dcm", ".dds", ".emf", ".eps", ".exr", ".fit", ".fits", ".hdr"}
    | {".icns", ".ico", ".jxl", ".jxr", ".lif", ".nd2", ".pam", ".pdf", ".pfm", ".psd", ".svg"}
    | {".svs", ".wmf", ".xbm", ".xcf", ".xpm"}
)
_TEXT_SUFFIXES = frozenset({".csv", ".json", ".md", ".txt", ".xml", ".yaml", ".yml"})
# How JPEG, PNG, GIF, TIFF, WebP, HEIC or AVIF, BMP and Netpbm files start.
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II[*+]\0|MM\0[*+]|RIFF....WEBP|....ftyp(hei[cx]|mif1|avi[fs])"
    rb"|BM....\0\0\0\0|P[456]\s[#\d]",
    re.DOTALL,
)
SIGNATURE_BYTES = 12


def is_image_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def is_video_file(path: PathLike) -> bool:
    return Path(path).suffix.lower() in VIDEO_SUFFIXES


def starts_as_image(head: bytes) -> bool:
    """Whether a file that starts with these `SIGNATURE_BYTES` is an image in a common format."""
    return _SIGNATURE.match(head) is not None


def files_under(folder: Path) -> list[Path]:
    """The files at any depth, in natural order. Hidden ones are file managers' sidecars."""
    return [path for path in _walk(folder) if not path.name.startswith(".")]


def images_under(folder: Path) -> list[Path]:
    """The images at any depth, in natural order. A warning names any picture that is left out."""
    images, hidden, unread, videos = [], [], [], []
    for path in _walk(folder):
        if path.name.startswith("."):
            # macOS keeps a photo's attributes in a file of the same name, with "._" before it.
            if is_image_file(path) and not path.name.startswith("._"):
                hidden.append(path)
        elif path.suffix.lower() in UNREAD_SUFFIXES:
            unread.append(path)
        elif is_video_file(path):
            videos.append(path)
        elif is_image_file(path) or is_misnamed_image(path):
            images.append(path)
    warn_of_skipped(hidden, "hidden files are not read; take the dot off the name")
    warn_of_skipped(unread, "the format is not read; convert to PNG, JPEG or TIFF")
    warn_of_skipped(videos, "a folder is searched for images only; give a video by its own name")
    return images


def warn_of_skipped(paths: Sequence[Path], reason: str) -> None:
    if paths:
        more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
        warnings.warn(f"skipped {', '.join(map(str, paths[:3]))}{more}: {reason}", stacklevel=3)


def natural_key(path: PathLike) -> tuple[list[int | str], str]:
    """Sorts "frame2" before "frame10"."""
    parts = re.split(r"([0-9]+)", os.fspath(path).casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], os.fspath(path)


def _walk(folder: Path) -> list[Path]:
    def report(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            warn_of_skipped([error.filename], error.strerror or "it cannot be listed")

    found: list[Path] = []
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=report, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:  # A link has led back to a folder that is already listed.
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(parent, name) for name in names]
    return sorted(found, key=natural_key)


def is_misnamed_image(path: Path) -> bool:
    """Downloads often have no ending, or one such as ".jpg_large"."""
    if path.suffix.lower() in _TEXT_SUFFIXES or not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return starts_as_image(file.read(SIGNATURE_BYTES))
