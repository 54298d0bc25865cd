"""Runs the descriptor kernels on a region of each window."""

from libc.stdint cimport int16_t, int64_t, uint8_t

from boostlocal.core._simd cimport active, bl_kernels, bl_patch


def describe(
    planes,
    const int64_t[::1] corners,
    Py_ssize_t width,
    Py_ssize_t height,
    const int16_t[::1] filters,
    float[:, ::1] out,
):
    """Fill out[i] from the region whose top left pixel is at the flat index corners[i].

    planes are grey, or grey and both chromas, each (images, height, width). If filters is None,
    it gives channel features.
    """
    cdef const bl_kernels *kernels = active()
    cdef const uint8_t[:, :, ::1] plane
    cdef const uint8_t *starts[3]
    cdef const int16_t *weights = NULL
    cdef Py_ssize_t i, c, count = len(planes)
    cdef bl_patch patch
    if filters is not None:
        weights = &filters[0]
    patch.planes[1] = patch.planes[2] = NULL
    for c in range(count):
        plane = planes[c]
        starts[c] = &plane[0, 0, 0]
        patch.stride, patch.width, patch.height = plane.shape[2], width, height
    with nogil:
        for i in range(corners.shape[0]):
            for c in range(count):
                patch.planes[c] = starts[c] + corners[i]
            if weights:
                kernels.filter_features(&patch, weights, &out[i, 0])
            else:
                kernels.channel_features(&patch, &out[i, 0])
