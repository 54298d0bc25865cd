"""Colour conversion, resizing and warping. Callers size the outputs."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from boostlocal.core._simd cimport (
    BL_MOST_CHANNELS,
    BL_WIDEST_REGION,
    active,
    bl_image,
    bl_kernels,
    bl_phases,
    bl_region,
    bl_warp,
)


def to_channels(const uint8_t[:, :, ::1] rows, bint is_bgr, uint8_t[:, :, ::1] out, Py_ssize_t top):
    """Write the grey of rows into out from row top on, and its chroma if out has three planes."""
    cdef const bl_kernels *kernels = active()
    cdef Py_ssize_t count = rows.shape[0] * rows.shape[1]
    with nogil:
        kernels.to_grey(&rows[0, 0, 0], is_bgr, &out[0, top, 0], count)
        if out.shape[0] == 3:
            kernels.to_chroma(&rows[0, 0, 0], is_bgr, &out[1, top, 0], &out[2, top, 0], count)


def halve(const uint8_t[:, :, ::1] channels, uint8_t[:, :, ::1] out):
    """Fill out, half as large each way and rounded down, with the means of 2 x 2 blocks."""
    cdef const bl_kernels *kernels = active()
    cdef Py_ssize_t c, y
    with nogil:
        for c in range(out.shape[0]):
            for y in range(out.shape[1]):
                kernels.halve(
                    &channels[c, 2 * y, 0], &channels[c, 2 * y + 1, 0], &out[c, y, 0], out.shape[2]
                )


def resample(
    const uint8_t[:, :, ::1] channels,
    double ratio_x,
    double ratio_y,
    const int32_t[:, ::1] corners,
    uint8_t[:, :, :, ::1] out,
):
    """Fill out[i] with the part of the resized image whose top left is corners[i]."""
    cdef const bl_kernels *kernels = active()
    cdef Py_ssize_t i, done, width = out.shape[3]
    cdef bl_image image = bl_image(&channels[0, 0, 0], channels.shape[2], channels.shape[1])
    cdef bl_region region = bl_region(ratio_x, ratio_y, 0, 0, 0, out.shape[2])
    cdef bl_phases target = bl_phases(NULL, 1, width, width * out.shape[2])
    with nogil:
        for i in range(corners.shape[0]):
            done = 0
            while done < width:
                region.x, region.y = corners[i, 0] + done, corners[i, 1]
                region.width = min(width - done, <Py_ssize_t>BL_WIDEST_REGION)
                target.first = &out[i, 0, 0, done]
                kernels.resample(&image, out.shape[1], &region, &target)
                done += region.width


def combine(const uint8_t[::1] a, const uint8_t[::1] b, bint as_distance, uint8_t[::1] out):
    """Fill out with the mean of a and b, rounded up, or with their absolute difference."""
    cdef const bl_kernels *kernels = active()
    with nogil:
        (kernels.distance if as_distance else kernels.average)(
            &a[0], &b[0], &out[0], out.shape[0]
        )


cdef enum:
    ROWS_AT_ONCE = 4

ctypedef fused total_t:
    uint32_t
    uint64_t

ctypedef fused value_t:
    uint8_t
    uint32_t


cdef inline void _integrate_rows(
    const value_t *values, total_t *above, Py_ssize_t width, int rows
) noexcept nogil:
    """Fill the rows of a table that follow `above`. Several at once read and count less."""
    cdef Py_ssize_t x, row
    cdef total_t total
    cdef total_t row_sums[ROWS_AT_ONCE]
    for row in range(rows):
        row_sums[row] = above[(row + 1) * (width + 1)] = 0
    for x in range(width):
        total = above[x + 1]
        for row in range(rows):
            row_sums[row] += values[row * width + x]
            total += row_sums[row]
            above[(row + 1) * (width + 1) + x + 1] = total


def integrate(const value_t[:, :, ::1] images, total_t[:, :, ::1] tables):
    """Fill tables, each one larger than its image both ways. Wrapping cancels in block sums."""
    cdef Py_ssize_t i, y, x, width = images.shape[2]
    with nogil:
        for i in range(images.shape[0]):
            for x in range(width + 1):
                tables[i, 0, x] = 0
            y = 0
            while y + ROWS_AT_ONCE <= images.shape[1]:
                _integrate_rows(&images[i, y, 0], &tables[i, y, 0], width, ROWS_AT_ONCE)
                y += ROWS_AT_ONCE
            for y in range(y, images.shape[1]):
                _integrate_rows(&images[i, y, 0], &tables[i, y, 0], width, 1)


def warp(
    const uint8_t[::1] pixels,
    const int64_t[:, ::1] layouts,
    const int64_t[:, ::1] maps,
    bint reflect,
    uint8_t[:, :, :, :] out,
):
    """Fill out[i] from the planes at layouts[i] = (start in pixels, width, height).

    maps[i] is as in `bl_warp`. The rows of out may lie apart, but not the pixels of a row.
    """
    cdef const bl_kernels *kernels = active()
    cdef Py_ssize_t i
    cdef bl_image image
    cdef bl_warp job = bl_warp(
        NULL, out.shape[1], reflect, out.shape[3], out.shape[2], out.strides[2], out.strides[1]
    )
    if job.channels > BL_MOST_CHANNELS:
        raise ValueError(f"an image to warp has at most {BL_MOST_CHANNELS} channels")
    if not job.width or not job.height:
        return
    with nogil:
        for i in range(out.shape[0]):
            image = bl_image(&pixels[layouts[i, 0]], layouts[i, 1], layouts[i, 2])
            if not 0 < image.width * image.height < 1LL << 32:
                raise ValueError("an image to warp has from 1 to 2**32 - 1 pixels")
            job.map = &maps[i, 0]
            kernels.warp(&image, &job, &out[i, 0, 0, 0])
