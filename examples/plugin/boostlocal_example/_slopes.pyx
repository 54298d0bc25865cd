# cython: language_level=3, cdivision=True
from libc.stdint cimport int32_t, uint8_t

from boostlocal.plugin.capi cimport (
    boostlocal_feature_v1,
    boostlocal_plane,
    boostlocal_windows,
    feature_capsule,
    window_origin,
)


cdef void respond(
    const void *parameters,
    Py_ssize_t _parameter_count,
    const boostlocal_plane *planes,
    const boostlocal_windows *windows,
    void *out,
) noexcept nogil:
    """planes[0] is the grey image, the default of FeatureType.planes."""
    cdef const int32_t *region = <const int32_t *>parameters
    cdef Py_ssize_t n, k
    cdef Py_ssize_t x[4]
    cdef Py_ssize_t y[4]
    cdef const uint8_t *window
    cdef uint8_t code
    for k in range(4):
        x[k] = region[0] + k * (region[2] - 1) // 3
        y[k] = (region[1] + k * (region[3] - 1) // 3) * planes.width
    for n in range(windows.count):
        window = <const uint8_t *>planes.data + window_origin(planes, windows, n)
        code = 0
        for k in range(3):
            code |= (window[y[k + 1] + x[k + 1]] > window[y[k] + x[k]]) << k
            code |= (window[y[k + 1] + x[2 - k]] > window[y[k] + x[3 - k]]) << (k + 3)
        (<uint8_t *>out)[n] = code


cdef boostlocal_feature_v1 functions
functions.respond = respond
capsule = feature_capsule(&functions)
