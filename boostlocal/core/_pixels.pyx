"""Colour conversion, resizing and warping. Callers size the outputs."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from boostlocal.core._simd cimport (
    BL_WIDEST_REGION,
    active,
    bl_image,
    bl_kernels,
    bl_phases,
    bl_region,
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
    cdef Py_ssize_t i, c, done, width = out.shape[3]
    cdef bl_image image = bl_image(NULL, channels.shape[2], channels.shape[1])
    cdef bl_region region = bl_region(ratio_x, ratio_y, 0, 0, 0, out.shape[2])
    cdef bl_phases target = bl_phases(NULL, 1, width, 0)
    with nogil:
        for i in range(corners.shape[0]):
            for c in range(out.shape[1]):
                image.pixels = &channels[c, 0, 0]
                done = 0
                while done < width:
                    region.x, region.y = corners[i, 0] + done, corners[i, 1]
                    region.width = min(width - done, <Py_ssize_t>BL_WIDEST_REGION)
                    target.first = &out[i, c, 0, done]
                    kernels.resample(&image, &region, &target)
                    done += region.width


def resample_each(
    const uint8_t[:, :, ::1] channels,
    const double[:, ::1] regions,
    const int64_t[::1] rows,
    uint8_t[:, :, :, ::1] out,
):
    """As `resample` for each out[i] with i in rows, from regions[i] = (ratio_x, ratio_y, x, y)."""
    cdef const bl_kernels *kernels = active()
    cdef Py_ssize_t n, i, c
    cdef bl_image image = bl_image(NULL, channels.shape[2], channels.shape[1])
    cdef bl_region region = bl_region(0, 0, 0, 0, out.shape[3], out.shape[2])
    cdef bl_phases target = bl_phases(NULL, 1, out.shape[3], 0)
    if region.width > BL_WIDEST_REGION:
        raise ValueError("the patches are too wide to resize")
    with nogil:
        for n in range(rows.shape[0]):
            i = rows[n]
            region.ratio_x, region.ratio_y = regions[i, 0], regions[i, 1]
            region.x, region.y = <Py_ssize_t>regions[i, 2], <Py_ssize_t>regions[i, 3]
            for c in range(out.shape[1]):
                image.pixels, target.first = &channels[c, 0, 0], &out[i, c, 0, 0]
                kernels.resample(&image, &region, &target)


def combine(const uint8_t[::1] a, const uint8_t[::1] b, bint as_distance, uint8_t[::1] out):
    """Fill out with the mean of a and b, rounded up, or with their absolute difference."""
    cdef const bl_kernels *kernels = active()
    with nogil:
        (kernels.distance if as_distance else kernels.average)(
            &a[0], &b[0], &out[0], out.shape[0]
        )


ctypedef fused total_t:
    uint32_t
    uint64_t

ctypedef fused value_t:
    uint8_t
    uint32_t


def integrate(const value_t[:, :, ::1] images, total_t[:, :, ::1] tables):
    """Fill tables, each one larger than its image both ways. Wrapping cancels in block sums."""
    cdef Py_ssize_t i, y, x
    cdef total_t row_sum
    with nogil:
        for i in range(images.shape[0]):
            for x in range(tables.shape[2]):
                tables[i, 0, x] = 0
            for y in range(images.shape[1]):
                row_sum = 0
                tables[i, y + 1, 0] = 0
                for x in range(images.shape[2]):
                    row_sum += images[i, y, x]
                    tables[i, y + 1, x + 1] = tables[i, y, x + 1] + row_sum


cdef inline int64_t _inside(int64_t position, int64_t last, bint reflect) noexcept nogil:
    if <uint64_t>position <= <uint64_t>last:
        return position
    if reflect and last:
        position = (position if position > 0 else -position) % (2 * last)
        return position if position <= last else 2 * last - position
    return 0 if position < 0 else last


cdef inline uint32_t _bilinear(
    const uint8_t *pixels, int64_t width, int64_t height, int64_t x, int64_t y, bint reflect
) noexcept nogil:
    """The value at (x, y), which have 16 fractional bits, times 65536."""
    x = _inside(x, (width - 1) << 16, reflect) >> 8
    y = _inside(y, (height - 1) << 16, reflect) >> 8
    cdef uint32_t across = x & 255, down = y & 255
    cdef const uint8_t *top = pixels + (y >> 8) * width + (x >> 8)
    cdef const uint8_t *bottom = top + (width if down else 0)
    cdef int right = across != 0
    return (
        (top[0] * (256 - across) + top[right] * across) * (256 - down)
        + (bottom[0] * (256 - across) + bottom[right] * across) * down
    )


def warp(
    const uint8_t[::1] pixels,
    const int64_t[:, ::1] layouts,
    const int64_t[:, ::1] maps,
    bint reflect,
    uint8_t[:, :, :, ::1] out,
):
    """Fill out[i] from the planes at layouts[i] = (start in pixels, width, height).

    maps[i] = (a, b, c, d, e, f, spread) has 16 fractional bits. Output (x, y) is read at
    (a x + b y + c, d x + e y + f), as the mean of four taps that lie spread away each way.
    """
    cdef Py_ssize_t i, c, y, x
    cdef int64_t width, height, u, v, spread, du, dv
    cdef const uint8_t *plane
    cdef uint8_t *row
    with nogil:
        for i in range(out.shape[0]):
            width, height, spread = layouts[i, 1], layouts[i, 2], maps[i, 6]
            du, dv = maps[i, 0], maps[i, 3]
            for c in range(out.shape[1]):
                plane = &pixels[layouts[i, 0] + c * width * height]
                for y in range(out.shape[2]):
                    u, v = maps[i, 1] * y + maps[i, 2], maps[i, 4] * y + maps[i, 5]
                    row = &out[i, c, y, 0]
                    for x in range(out.shape[3]):
                        if spread:
                            row[x] = (
                                _bilinear(plane, width, height, u - spread, v - spread, reflect)
                                + _bilinear(plane, width, height, u + spread, v - spread, reflect)
                                + _bilinear(plane, width, height, u - spread, v + spread, reflect)
                                + _bilinear(plane, width, height, u + spread, v + spread, reflect)
                                + (1 << 17)
                            ) >> 18
                        else:
                            row[x] = (_bilinear(plane, width, height, u, v, reflect) + 32768) >> 16
                        u += du
                        v += dv
