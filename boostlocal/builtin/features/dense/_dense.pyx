"""Runs the descriptor kernels on a region of each window."""

from libc.stdint cimport int16_t, int32_t, uint8_t

from boostlocal.core._simd cimport active, bl_filters, bl_kernels, bl_patch


cdef void _pack(const int32_t *weights, bl_filters *filters) noexcept nogil:
    """Fill filters from 32 weights for each tap: 4 x 4 grey pixels, then 2 x 2 of each chroma."""
    cdef int number, cell, half, pair, first, second, total
    for number in range(32):
        total = 0
        for pair in range(12):
            cell = pair % 4
            if pair < 8:
                first = cell // 2 * 8 + pair // 4 * 4 + cell % 2 * 2
                second = first + 1
            else:
                first, second = 16 + cell, 20 + cell
                total += weights[32 * first + number] + weights[32 * second + number]
            for half in range(2):
                filters.weights[number][pair][2 * half] = weights[32 * first + number]
                filters.weights[number][pair][2 * half + 1] = weights[32 * second + number]
        filters.offsets[number][0] = filters.offsets[number][1] = <int16_t>(-128 * total)


def describe(
    const uint8_t[:, :, :, ::1] images,
    const int32_t[::1] index,
    const int32_t[::1] x,
    const int32_t[::1] y,
    const int32_t[:, ::1] regions,
    float[:, :, ::1] out,
):
    """Fill out[k, i] from region k of the window at (x[i], y[i]) in images[index[i]].

    A region is x, y, width, height and whether to read chroma, and then any filters' weights.
    Without those, it gives channel features.
    """
    cdef const bl_kernels *kernels = active()
    cdef const int32_t *region
    cdef bl_filters filters
    cdef Py_ssize_t i, k, c, count
    cdef bl_patch patch
    for k in range(regions.shape[0]):
        region = &regions[k, 0]
        count = 3 if region[4] else 1
        if count > images.shape[1]:
            raise ValueError("a feature reads colour, but the images are grey")
        if regions.shape[1] > 5:
            _pack(region + 5, &filters)
        patch.planes[1] = patch.planes[2] = NULL
        patch.stride, patch.width, patch.height = images.shape[3], region[2], region[3]
        with nogil:
            for i in range(index.shape[0]):
                for c in range(count):
                    patch.planes[c] = &images[index[i], c, y[i] + region[1], x[i] + region[0]]
                if regions.shape[1] > 5:
                    kernels.filter_features(&patch, &filters, &out[k, i, 0])
                else:
                    kernels.channel_features(&patch, &out[k, i, 0])
