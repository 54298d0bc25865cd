"""Runs the descriptor kernels on a region of each window."""

from libc.stdint cimport int16_t, int32_t, uint8_t

from boostlocal.core._simd cimport active, bl_kernels, bl_patch


def describe(
    const uint8_t[:, :, :, ::1] images,
    const int32_t[::1] index,
    const int32_t[::1] x,
    const int32_t[::1] y,
    const int32_t[::1] region,
    const int16_t[::1] filters,
    float[:, ::1] out,
):
    """Fill out[i] from a region of the window at (x[i], y[i]) in images[index[i]].

    region is x, y, width, height and whether to read chroma. If filters is None, it gives channel
    features.
    """
    cdef const bl_kernels *kernels = active()
    cdef const int16_t *weights = NULL
    cdef Py_ssize_t i, c, count = 3 if region[4] else 1
    cdef bl_patch patch
    if count > images.shape[1]:
        raise ValueError("a feature reads colour, but the images are grey")
    if filters is not None:
        weights = &filters[0]
    patch.planes[1] = patch.planes[2] = NULL
    patch.stride, patch.width, patch.height = images.shape[3], region[2], region[3]
    with nogil:
        for i in range(index.shape[0]):
            for c in range(count):
                patch.planes[c] = &images[index[i], c, y[i] + region[1], x[i] + region[0]]
            if weights:
                kernels.filter_features(&patch, weights, &out[i, 0])
            else:
                kernels.channel_features(&patch, &out[i, 0])
