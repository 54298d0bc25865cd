"""The block-mean scan: resize a tile, derive its planes of block means, run the fused stages."""

from libc.stdint cimport int8_t, int32_t, uint8_t

from boostlocal.core._simd cimport (
    BL_WIDEST_REGION,
    BL_WIDEST_VECTOR,
    active,
    bl_cascade,
    bl_image,
    bl_kernels,
    bl_phases,
    bl_region,
)


cdef enum:
    MOST_OCTAVES = 32


cdef inline Py_ssize_t _whole_vectors(Py_ssize_t size) noexcept nogil:
    return (size + BL_WIDEST_VECTOR - 1) // BL_WIDEST_VECTOR * BL_WIDEST_VECTOR


cdef class Program:
    """Fused stages, compiled for one step. A plane has one byte, or lane, for each window.

    sources  the image's channels that are read, as a range; each fills step * step planes
    recipes  how each further plane is made; see `PlaneGraph`
    reads    planes, dx and dy of the nine reads of each weak classifier, shape (3, 9 * length)
    span     how many lanes a window and its halo reach beyond its own, across and down
    """

    cdef const int32_t[::1] thresholds
    cdef const int32_t[:, ::1] recipes, reads
    cdef const int8_t[:, ::1] tables
    cdef Py_ssize_t step, span_x, span_y, first_source, source_count, plane_count

    def __init__(self, step, span, sources, recipes, reads, tables, thresholds):
        self.step, (self.span_x, self.span_y) = step, span
        self.first_source, self.source_count = sources.start, len(sources)
        self.recipes, self.reads = recipes, reads
        self.tables, self.thresholds = tables, thresholds
        self.plane_count = len(sources) * step * step + len(recipes)

    cpdef Py_ssize_t room(self, Py_ssize_t columns, Py_ssize_t rows):
        """Bytes of workspace for a tile. Two spare planes absorb reads past either end."""
        return (self.plane_count + 2) * self._plane_size(columns, rows) + BL_WIDEST_VECTOR

    cdef inline Py_ssize_t _plane_size(self, Py_ssize_t columns, Py_ssize_t rows) noexcept nogil:
        # An odd number of cache lines spreads the planes over the cache's sets.
        return (
            _whole_vectors((columns + 1 + self.span_x) * (rows + 1 + self.span_y))
            + BL_WIDEST_VECTOR
        ) | BL_WIDEST_VECTOR

    def scan(
        self,
        octaves,
        const double[:, ::1] levels,
        const int32_t[:, ::1] tiles,
        uint8_t[::1] workspace,
        int32_t[::1] offsets,
        int32_t[:, ::1] hits,
    ):
        """Scan tiles (level, x, y, columns, rows) of levels (octave, ratio_x, ratio_y).

        The rows of hits get level, x, y and score. Stops before a tile whose hits might not
        fit, and returns the numbers of tiles done and of hits.
        """
        cdef const bl_kernels *kernels = active()
        cdef const uint8_t[:, :, ::1] octave
        cdef bl_image images[MOST_OCTAVES]
        cdef Py_ssize_t i, level, done = 0, count = 0
        for i in range(min(len(octaves), MOST_OCTAVES)):
            octave = octaves[i]
            images[i] = bl_image(&octave[0, 0, 0], octave.shape[2], octave.shape[1])
        for i in range(tiles.shape[0]):
            if (
                self.room(tiles[i, 3], tiles[i, 4]) > workspace.shape[0]
                or (tiles[i, 3] + 1 + self.span_x) * self.step > BL_WIDEST_REGION
            ):
                raise ValueError("a tile is too large for the workspace")
        cdef uint8_t *aligned = &workspace[(-<size_t>&workspace[0]) % BL_WIDEST_VECTOR]
        with nogil:
            while done < tiles.shape[0]:
                if count + tiles[done, 3] * tiles[done, 4] > hits.shape[1]:
                    break
                level = tiles[done, 0]
                count = self._scan_tile(
                    kernels, images[<Py_ssize_t>levels[level, 0]], &levels[level, 1],
                    &tiles[done, 0], aligned, &offsets[0], hits, count,
                )
                done += 1
        return done, count

    cdef Py_ssize_t _scan_tile(
        self,
        const bl_kernels *kernels,
        bl_image image,
        const double *ratios,
        const int32_t *tile,
        uint8_t *workspace,
        int32_t *offsets,
        int32_t[:, ::1] hits,
        Py_ssize_t count,
    ) noexcept nogil:
        # One lane above and to the left of the first window gives gradients their halo.
        cdef Py_ssize_t i, step = self.step, columns = tile[3], rows = tile[4]
        cdef int32_t stride = columns + 1 + self.span_x, lines = rows + 1 + self.span_y
        cdef int32_t size = self._plane_size(columns, rows)
        cdef uint8_t *planes = workspace + size
        cdef bl_region region = bl_region(
            ratios[0], ratios[1], tile[1] - step, tile[2] - step, stride * step, lines * step
        )
        cdef bl_phases target = bl_phases(planes, step, stride, size)
        image.pixels += self.first_source * image.width * image.height
        kernels.resample(&image, self.source_count, &region, &target)
        target.first += self.source_count * step * step * size

        cdef const int32_t *recipe
        for i in range(self.recipes.shape[0]):
            recipe = &self.recipes[i, 0]
            (kernels.distance if recipe[0] else kernels.average)(
                planes + recipe[1] * size + recipe[2] + recipe[3] * stride,
                planes + recipe[4] * size + recipe[5] + recipe[6] * stride,
                target.first + i * size,
                _whole_vectors(stride * lines),
            )

        kernels.locate(&self.reads[0, 0], self.reads.shape[1], size, stride, offsets)
        cdef bl_cascade cascade = bl_cascade(
            offsets, &self.tables[0, 0], &self.thresholds[0], self.tables.shape[0]
        )
        cdef Py_ssize_t end = count + kernels.scan(
            planes + stride + 1, &cascade, columns, rows, stride, &hits[1, count], &hits[3, count]
        )
        cdef int32_t lane
        for i in range(count, end):
            lane = hits[1, i]
            hits[0, i] = tile[0]
            hits[1, i] = tile[1] + lane % stride * step
            hits[2, i] = tile[2] + lane // stride * step
        return end
