from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint32_t


cdef extern from "simd/integral.h" nogil:  # It includes kernels.h.
    enum:
        BL_INTEGRAL_LANES
        BL_MOST_CHANNELS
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

    ctypedef struct bl_warp:
        const int64_t *map
        int channels, reflect
        Py_ssize_t width, height, stride, plane_size

    ctypedef struct bl_cascade:
        const int32_t *offsets
        const int8_t *tables
        const int32_t *thresholds
        Py_ssize_t length

    ctypedef struct bl_tables:
        uint32_t *first
        Py_ssize_t count, step, stride, size

    ctypedef struct bl_node:
        pass

    ctypedef struct bl_stage:
        pass

    ctypedef struct bl_trees:
        const bl_node *nodes
        const bl_stage *stages
        Py_ssize_t stage_count
        int32_t inner[4]
        double inner_area
        float factors[2]
        int skips

    ctypedef struct bl_integral_kernels:
        void integrate(const bl_phases *, Py_ssize_t, Py_ssize_t, const bl_tables *) noexcept nogil
        Py_ssize_t scan_row(
            const bl_tables *, const bl_trees *, Py_ssize_t, uint8_t *, int32_t *, double *
        ) noexcept nogil

    ctypedef struct bl_patch:
        const uint8_t *planes[3]
        Py_ssize_t stride, width, height

    ctypedef struct bl_filters:
        int8_t weights[32][12][4]
        int16_t offsets[32][2]

    ctypedef struct bl_layer:
        const int32_t *origins
        const int32_t *offsets
        const int8_t *weights
        const float *scales
        const float *biases
        Py_ssize_t places, reads, units, target

    ctypedef struct bl_kernels:
        const char *name
        const bl_integral_kernels *integral
        void to_grey(const uint8_t *, int, uint8_t *, Py_ssize_t) noexcept nogil
        void to_chroma(const uint8_t *, int, uint8_t *, uint8_t *, Py_ssize_t) noexcept nogil
        void halve(const uint8_t *, const uint8_t *, uint8_t *, Py_ssize_t) noexcept nogil
        void resample(
            const bl_image *, Py_ssize_t, const bl_region *, const bl_phases *
        ) noexcept nogil
        void warp(const bl_image *, const bl_warp *, uint8_t *) noexcept nogil
        void average(const uint8_t *, const uint8_t *, uint8_t *, Py_ssize_t) noexcept nogil
        void distance(const uint8_t *, const uint8_t *, uint8_t *, Py_ssize_t) noexcept nogil
        void compare(const uint8_t **, uint8_t *, Py_ssize_t) noexcept nogil
        void locate(const int32_t *, Py_ssize_t, int32_t, int32_t, int32_t *) noexcept nogil
        Py_ssize_t scan(
            const uint8_t *, const bl_cascade *, Py_ssize_t, Py_ssize_t, Py_ssize_t, int32_t *,
            int32_t *,
        ) noexcept nogil
        void channel_features(const bl_patch *, float *) noexcept nogil
        void filter_features(const bl_patch *, const bl_filters *, float *) noexcept nogil
        void quantise(const float *, float, float, uint8_t *, Py_ssize_t) noexcept nogil
        void run_layer(const bl_layer *, uint8_t *, Py_ssize_t, Py_ssize_t, float *) noexcept nogil


cdef const bl_kernels *active() except NULL
