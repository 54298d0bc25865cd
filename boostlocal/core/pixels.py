"""Operations on channels: uint8 arrays of shape (1 or 3, height, width), grey first."""

import numpy as np

from boostlocal.core import _pixels
from boostlocal.core.arrays import Array, Bytes, Size
from boostlocal.parallel.threads import even_runs, map_threads

NEUTRAL_CHROMA = 128
_FROM_RGB = np.array([(76.5, 150.3, 29.2), (-43, -85, 128), (128, -107, -21)]) / 256
# What reading BGR as RGB does to grey and to both chromas, measured from neutral.
SWAP_RED_AND_BLUE = _FROM_RGB[:, ::-1] @ np.linalg.inv(_FROM_RGB)
_ROWS_AT_ONCE = 256  # Bounds the copy that a strided image needs.
_PIXELS_FOR_A_THREAD = 1 << 19


def to_channels(pixels: Bytes, colour: bool, threads: int = 1) -> Bytes:
    """Turn (height, width) grey or (height, width, 3) RGB into grey, and Cb and Cr if colour."""
    if pixels.ndim == 2 and not colour:
        return np.ascontiguousarray(pixels)[None]
    channels = np.empty((3 if colour else 1, *pixels.shape[:2]), np.uint8)
    if pixels.ndim == 2:
        channels[0], channels[1:] = pixels, NEUTRAL_CHROMA
    elif pixels.size:
        # `bgr[..., ::-1]` is read in the order of its memory, since copying it would be slow.
        is_bgr = pixels.strides[2] < 0
        stored = pixels[..., ::-1] if is_bgr else pixels

        def convert(rows: slice) -> None:
            _pixels.to_channels(np.ascontiguousarray(stored[rows]), is_bgr, channels, rows.start)

        sharing = min(threads, 1 + channels[0].size // _PIXELS_FOR_A_THREAD)
        map_threads(convert, even_runs(len(pixels), sharing, 1, _ROWS_AT_ONCE), sharing)
    return channels


def halve(channels: Bytes) -> Bytes:
    """Average 2 x 2 blocks. An odd last row or column is dropped."""
    count, height, width = channels.shape
    half = np.empty((count, height // 2, width // 2), np.uint8)
    _pixels.halve(channels, half)
    return half


def octaves_of(channels: Bytes, last: int) -> list[Bytes]:
    """The image, then halved again and again, `last` times."""
    octaves = [channels]
    for _ in range(last):
        octaves.append(halve(octaves[-1]))
    return octaves


def resample(channels: Bytes, ratios: tuple[float, float], corners: Array, size: Size) -> Bytes:
    """Cut patches (count, channels, height, width) from the image shrunk by `ratios`.

    `corners` holds their top left (x, y) in the shrunk image, whose edges repeat outwards.
    """
    patches = np.empty((len(corners), len(channels), size[1], size[0]), np.uint8)
    _pixels.resample(channels, *ratios, np.ascontiguousarray(corners, np.int32), patches)
    return patches


def stretched(patches: Bytes, size: Size) -> Bytes:
    """Patches (..., height, width) at another size, by bilinear interpolation without smoothing."""
    *counts, height, width = patches.shape
    planes = np.ascontiguousarray(patches).reshape(-1, height, width)
    resized = resample(planes, (width / size[0], height / size[1]), np.zeros((1, 2)), size)
    return resized.reshape(*counts, size[1], size[0])


def warp_many(
    pixels: Bytes,
    layouts: Array,
    matrices: Array,
    shape: tuple[int, int, int],
    spreads: Array | float = 0.0,
    reflect: bool = False,
) -> Bytes:
    """Make one patch of `shape` (channels, height, width) for each affine map.

    Parameters
    ----------
    pixels, layouts
        Images end to end, and for each patch its image's (start, width, height).
    matrices : shape (count, 2, 3)
        Take a patch's (x, y, 1) to the image, both measured from the top left corner.
    spreads
        Blur: four taps lie this many source pixels from each position, both ways.
    reflect
        Mirror the image beyond its edges, instead of repeating them.
    """
    patches = np.empty((len(matrices), *shape), np.uint8)
    maps = _fixed_point(matrices, spreads)
    _pixels.warp(pixels, np.ascontiguousarray(layouts, np.int64), maps, reflect, patches)
    return patches


def warp(
    channels: Bytes,
    matrices: Array,
    size: Size,
    spreads: Array | float = 0.0,
    reflect: bool = False,
) -> Bytes:
    """As `warp_many`, with every patch from one image."""
    count, height, width = channels.shape
    layouts = np.tile([0, width, height], (len(matrices), 1))
    shape = (count, size[1], size[0])
    return warp_many(channels.reshape(-1), layouts, matrices, shape, spreads, reflect)


def warp_rows(channels: Bytes, matrix: Array, rows: slice, reflect: bool, out: Bytes) -> None:
    """Fill some rows of one patch, exactly as `warp` would, so that threads can share the patch."""
    maps = _fixed_point(matrix[None], 0.0)
    maps[0, 2:6:3] += rows.start * maps[0, 1:6:3]
    layouts = np.array([[0, channels.shape[2], channels.shape[1]]], np.int64)
    _pixels.warp(channels.reshape(-1), layouts, maps, reflect, out[None, :, rows])


def cut_boxes(channels: Bytes, xyxy: Array, size: Size, margin: int = 0) -> Bytes:
    """Stretch each box to `size`, with `margin` pixels more on each side, as a scan would."""
    ratios = (xyxy[:, 2:] - xyxy[:, :2]) / size
    deepest = min(channels.shape[1:]).bit_length() - 1
    depths = np.clip(np.floor(np.log2(ratios.min(axis=1))), 0, deepest).astype(int)
    matrices = np.zeros((len(xyxy), 2, 3))
    matrices[:, 0, 0], matrices[:, 1, 1] = ratios.T
    matrices[:, :, 2] = xyxy[:, :2] - margin * ratios
    outer = (size[0] + 2 * margin, size[1] + 2 * margin)
    patches = np.empty((len(xyxy), len(channels), outer[1], outer[0]), np.uint8)
    for depth, octave in enumerate(octaves_of(channels, depths.max(initial=0))):
        chosen = depths == depth
        patches[chosen] = warp(octave, matrices[chosen] / 2**depth, outer)
    return patches


def _fixed_point(matrices: Array, spreads: Array | float) -> Array:
    """Affine maps as the kernel takes them."""
    maps = np.empty((len(matrices), 7))
    maps[:, :6] = matrices.reshape(-1, 6)
    maps[:, 2::3] += (matrices[:, :, 0] + matrices[:, :, 1] - 1) / 2  # To pixel centres.
    maps[:, 6] = spreads
    return np.rint(maps * 65536).astype(np.int64)
