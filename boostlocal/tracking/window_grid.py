"""A grid of windows in one or more patches, scored all at once by the detector's vector kernel."""

from collections.abc import Sequence

import numpy as np

from boostlocal.core import _codes
from boostlocal.core.arrays import CACHE_LINE, Array, Bytes, Floats, Size, aligned_zeros
from boostlocal.tracking import _colours, _patches, _tables
from boostlocal.tracking.appearance import Classifier
from boostlocal.tracking.feature_pool import FeaturePool
from boostlocal.tracking.poses import Pose, SearchRegion


class WindowGrid:
    """Holds the block means that some comparisons read, for `layers` patches of one size.

    Windows lie up to `reach` pixels from the middle of a patch, in rows `row_step` apart.

    The patches are interleaved pixel by pixel, so that even a small grid fills the vectors.

    Attributes
    ----------
    size
        Of a patch: the windows and a pixel more all round, for gradients.
    across, down
        How far each column and row of windows is from the middle, in pixels.
    """

    def __init__(
        self, pool: FeaturePool, reach: Size = (0, 0), row_step: int = 1, layers: int = 1
    ) -> None:
        (reads, recipes), window, channels = pool.reads_and_recipes, pool.window, pool.channel_count
        self.size = width, height = window[0] + 2 * reach[0] + 2, window[1] + 2 * reach[1] + 2
        self.across = np.arange(-reach[0], reach[0] + 1.0)
        self.down = np.arange(-reach[1], reach[1] + 1.0, row_step)
        self._object_size, self._row_step = pool.object_size, row_step
        self._layers, self._stride = layers, row_step * width * layers
        self._pixel_count = width * height * layers
        # An odd number of cache lines spreads the planes over the cache's sets.
        pitch = (self._pixel_count // CACHE_LINE + 1 | 1) * CACHE_LINE
        strides = np.array([pitch, layers, width * layers])  # Of a read's plane, dx and dy.
        # A spare plane at each end absorbs the reads that run off the others. So the first window
        # starts one plane in, and one pixel across and down.
        self._offsets = (reads + 1) @ strides
        self._offsets_int32 = self._offsets.astype(np.int32)
        targets = pitch * (1 + channels + np.arange(len(recipes)))
        parts = pitch + recipes[:, 1:].reshape(-1, 2, 3) @ strides
        self._recipes = np.column_stack([targets, parts, recipes[:, 0]])
        self._planes = aligned_zeros((channels + len(recipes) + 2) * pitch)
        self._channels = self._planes.reshape(-1, pitch)[1 : 1 + channels]

    def load(self, region: SearchRegion, poses: Sequence[Pose]) -> None:
        """Cut a patch for each layer, centred on its pose."""
        if len(poses) != self._layers:
            raise ValueError(f"the grid needs {self._layers} poses, got {len(poses)}")
        region.cut(poses, self.size, self._channels)
        _patches.derive_planes(self._planes, self._recipes, self._pixel_count)

    def colour_bins(self) -> Array:
        """The colour of each pixel as a number below 2048, shape (height, width * layers)."""
        bins = np.empty(self._pixel_count, np.uint16)
        _colours.bin_colours(self._channels, bins)
        return bins.reshape(self.size[1], -1)

    def scores(self, classifier: Classifier) -> Floats:
        """The score of each window, shape (rows, columns, layers)."""
        totals = np.zeros((len(self.down), len(self.across) * self._layers), np.int32)
        offsets = self._offsets_int32.take(classifier.features, axis=0)
        _tables.scan_rows(self._planes, offsets, classifier.tables, self._stride, totals)
        return classifier.normalise(totals).reshape(len(self.down), -1, self._layers)

    def peaks_off_object(
        self, scores: Floats, offset: tuple[float, float], iou: float, count: int, gap: int
    ) -> Array:
        """Flat indices of the best windows of one layer, more than `gap` pixels apart.

        None has more than this intersection over union with the object, which lies at `offset`.
        """
        overlap_x = np.maximum(1 - np.abs(self.across - offset[0]) / self._object_size[0], 0)
        overlap_y = np.maximum(1 - np.abs(self.down - offset[1]) / self._object_size[1], 0)
        on_object = overlap_y[:, None] * overlap_x > 2 * iou / (1 + iou)
        picks = np.empty(count, np.int64)
        _tables.pick_peaks(np.where(on_object, -np.inf, scores), gap, gap // self._row_step, picks)
        return picks

    def codes(self, windows: Array) -> Bytes:
        """The codes (windows, features) at these flat indices into `scores`."""
        rows, lanes = np.divmod(windows, len(self.across) * self._layers, dtype=np.int64)
        codes = np.empty((len(self._offsets), len(windows)), np.uint8)
        _codes.compare_means(self._planes, rows * self._stride + lanes, self._offsets, codes)
        return codes.T
