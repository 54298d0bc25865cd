"""Cython declarations of include/boostlocal.h, for compiled plugins."""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int32_t


cdef extern from "boostlocal.h" nogil:
    const char *BOOSTLOCAL_FEATURE_V1

    ctypedef struct boostlocal_plane:
        const void *data
        Py_ssize_t count, height, width, depth

    ctypedef struct boostlocal_windows:
        const int32_t *index
        const int32_t *x
        const int32_t *y
        Py_ssize_t count, width, height

    ctypedef struct boostlocal_feature_v1:
        void (*respond)(
            const void *, Py_ssize_t, const boostlocal_plane *, const boostlocal_windows *, void *
        ) noexcept nogil


cdef inline Py_ssize_t window_origin(
    const boostlocal_plane *plane, const boostlocal_windows *windows, Py_ssize_t n
) noexcept nogil:
    """Index in plane.data of the first value of window n's top left pixel."""
    return (
        (windows.index[n] * plane.height + windows.y[n]) * plane.width + windows.x[n]
    ) * plane.depth


cdef inline object feature_capsule(boostlocal_feature_v1 *functions):
    """Wrap a struct that lives as long as its module."""
    return PyCapsule_New(functions, BOOSTLOCAL_FEATURE_V1, NULL)
