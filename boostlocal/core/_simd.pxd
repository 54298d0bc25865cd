from libc.stdint cimport int8_t, int32_t, uint8_t


cdef extern from "simd/kernels.h" nogil:
    enum:
        BL_WIDEST_VECTOR
        BL_WIDEST_REGION

    ctypedef struct bl_image:
        const uint8_t *pixels
        Py_ssize_t width, height

    ctypedef struct bl_region:
        double ratio_x, ratio_y
        Py_ssize_t x, y, width, height

    ctypedef struct bl_phases:
        uint8_t *first
        Py_ssize_t step, stride, plane_size

    ctypedef struct bl_head:
        const int32_t *offsets
        const int8_t *tables
        const int32_t *thresholds
        Py_ssize_t length

    ctypedef struct bl_kernels:
        const char *name
        void to_grey(const uint8_t *, int, uint8_t *, Py_ssize_t) noexcept nogil
        void to_chroma(const uint8_t *, int, uint8_t *, uint8_t *, Py_ssize_t) noexcept nogil
        void halve(const uint8_t *, const uint8_t *, uint8_t *, Py_ssize_t) noexcept nogil
        void resample(const bl_image *, const bl_region *, const bl_phases *) noexcept nogil
        void average(const uint8_t *, const uint8_t *, uint8_t *, Py_ssize_t) noexcept nogil
        void distance(const uint8_t *, const uint8_t *, uint8_t *, Py_ssize_t) noexcept nogil
        void compare(const uint8_t **, uint8_t *, Py_ssize_t) noexcept nogil
        void locate(const int32_t *, Py_ssize_t, int32_t, int32_t, int32_t *) noexcept nogil
        Py_ssize_t scan(
            const uint8_t *, const bl_head *, Py_ssize_t, int32_t *, int32_t *
        ) noexcept nogil


cdef const bl_kernels *active() except NULL
