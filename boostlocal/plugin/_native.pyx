"""Calls a compiled feature type through its capsule."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, uint8_t

from boostlocal.plugin.capi cimport (
    BOOSTLOCAL_FEATURE_V1,
    boostlocal_feature_v1,
    boostlocal_plane,
    boostlocal_windows,
)


cdef enum:
    MOST_PLANES = 16
    WINDOWS_AT_ONCE = 16  # Their planes stay in the cache while all features read them.


def respond(
    capsule,
    const uint8_t[:, ::1] parameters,
    planes,
    const int32_t[::1] index,
    const int32_t[::1] x,
    const int32_t[::1] y,
    window,
    uint8_t[:, :, ::1] out,
):
    """Fill out[feature, window]. Parameters and out come as bytes; a parameter has four."""
    cdef boostlocal_feature_v1 *functions = <boostlocal_feature_v1 *>PyCapsule_GetPointer(
        capsule, BOOSTLOCAL_FEATURE_V1
    )
    cdef boostlocal_plane described[MOST_PLANES]
    cdef Py_ssize_t i, start = 0
    if len(planes) > MOST_PLANES:
        raise ValueError(f"a compiled feature reads at most {MOST_PLANES} planes")
    cdef const uint8_t[::1] data
    for i, plane in enumerate(planes):
        data = plane.reshape(-1).view("u1")
        described[i] = boostlocal_plane(
            &data[0], plane.shape[0], plane.shape[1], plane.shape[2], plane[0, 0, 0].size
        )
    cdef boostlocal_windows windows = boostlocal_windows(NULL, NULL, NULL, 0, window[0], window[1])
    with nogil:
        while start < index.shape[0]:
            windows.index, windows.x, windows.y = &index[start], &x[start], &y[start]
            windows.count = min(index.shape[0] - start, <Py_ssize_t>WINDOWS_AT_ONCE)
            for i in range(parameters.shape[0]):
                functions.respond(
                    &parameters[i, 0], parameters.shape[1] // 4, described, &windows,
                    &out[i, start, 0],
                )
            start += windows.count
