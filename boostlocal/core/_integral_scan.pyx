"""The integral-image scan: resize a tile, integrate it, run trees on each row of windows."""

from libc.stdint cimport int32_t, uint8_t, uint32_t

from boostlocal.core._simd cimport (
    BL_INTEGRAL_LANES,
    BL_WIDEST_REGION,
    BL_WIDEST_VECTOR,
    active,
    bl_image,
    bl_kernels,
    bl_node,
    bl_phases,
    bl_region,
    bl_stage,
    bl_tables,
    bl_trees,
)


cdef class Program:
    """Trees compiled for one layout of the tables; see integral.h, and `Layout` in integral.py.

    nodes, stages  the bytes of bl_node and bl_stage records
    inner          the offsets of the corners of the window less its border
    """

    cdef const uint8_t[::1] nodes, stages
    cdef bl_trees trees
    cdef bl_tables tables
    cdef Py_ssize_t width, height, columns, rows, plane_size

    def __init__(self, layout, nodes, stages, inner, factors, skips):
        self.nodes, self.stages = nodes, stages
        (self.width, self.height), self.columns, self.rows = (
            layout.window, layout.columns, layout.rows
        )
        self.tables = bl_tables(NULL, layout.table_count, layout.step, layout.stride, layout.size)
        self.plane_size = (
            (self.rows + self.height // self.tables.step) * self.tables.stride + BL_WIDEST_VECTOR
        )
        if self.tables.stride * self.tables.step > BL_WIDEST_REGION:
            raise ValueError("the tables are too wide to resize")
        self.trees.nodes = <const bl_node *>&self.nodes[0]
        self.trees.stages = <const bl_stage *>&self.stages[0]
        self.trees.stage_count = self.stages.shape[0] // sizeof(bl_stage)
        self.trees.inner, self.trees.factors, self.trees.skips = inner, factors, skips
        self.trees.inner_area = (self.width - 2) * (self.height - 2)

    cpdef Py_ssize_t room(self):
        """Bytes of workspace: the tables, the pixels, and a flag for each row of windows."""
        return (
            2 * BL_WIDEST_VECTOR
            + self.tables.count * self.tables.size * sizeof(uint32_t)
            + self.tables.step * self.tables.step * self.plane_size
            + self.rows
        )

    def scan(
        self,
        const uint8_t[:, ::1] grey,
        double ratio_x,
        double ratio_y,
        const int32_t[::1] tile,
        uint8_t[::1] workspace,
        int32_t[:, ::1] corners,
        double[::1] scores,
    ):
        """Scan a tile (level, x, y, columns, rows) of any width, and return the number of hits.

        The rows of corners get their x and y.
        """
        cdef const bl_kernels *kernels = active()
        cdef Py_ssize_t step = self.tables.step, stride = self.tables.stride, rows = tile[4]
        if (
            rows > self.rows
            or workspace.shape[0] < self.room()
            or min(corners.shape[1], scores.shape[0]) < tile[3] * rows
        ):
            raise ValueError("a tile is too large for its buffers")
        cdef bl_image image = bl_image(&grey[0, 0], grey.shape[1], grey.shape[0])
        cdef bl_region region = bl_region(
            ratio_x, ratio_y, 0, tile[2], 0, (rows - 1) * step + self.height
        )
        cdef bl_tables tables = self.tables, line = self.tables
        cdef uint8_t *aligned = &workspace[(-<size_t>&workspace[0]) % BL_WIDEST_VECTOR]
        tables.first = <uint32_t *>(aligned + BL_WIDEST_VECTOR)  # Diagonals read one value back.
        cdef bl_phases pixels = bl_phases(
            <uint8_t *>(tables.first + tables.count * tables.size), step, stride, self.plane_size
        )
        cdef uint8_t *skips = pixels.first + step * step * self.plane_size
        cdef Py_ssize_t i, row, columns, lanes, end, done = 0, count = 0
        with nogil:
            for row in range(rows):
                skips[row] = 0
            while done < tile[3]:
                columns = min(tile[3] - done, self.columns)
                region.x, region.width = tile[1] + done * step, (columns - 1) * step + self.width
                kernels.resample(&image, 1, &region, &pixels)
                lanes = (region.width // step // BL_INTEGRAL_LANES + 1) * BL_INTEGRAL_LANES
                kernels.integral.integrate(&pixels, lanes, region.height, &tables)
                for row in range(rows):
                    line.first = tables.first + row * step * step * stride
                    end = count + kernels.integral.scan_row(
                        &line, &self.trees, columns, &skips[row], &corners[0, count], &scores[count]
                    )
                    for i in range(count, end):
                        corners[0, i] = region.x + corners[0, i] * step
                        corners[1, i] = region.y + row * step
                    count = end
                done += columns
        return count
