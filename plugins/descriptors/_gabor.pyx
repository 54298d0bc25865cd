"""Applies a bank of complex Gabor filters at a few points, in integers."""

from libc.math cimport M_PI, cos, exp, floor, sin, sqrtf
from libc.stdint cimport int16_t, int32_t, uint8_t

from boostlocal.plugin.capi cimport (
    boostlocal_feature_v1,
    boostlocal_plane,
    boostlocal_windows,
    feature_capsule,
    window_origin,
)


cdef enum:
    SIDE = 8
    TAPS = SIDE * SIDE
    HALF = TAPS // 2
    ORIENTATIONS = 8
    GRID = 3
    LENGTH = GRID * GRID * ORIENTATIONS
    PEAK = 1024
    NOISE = 2 * PEAK  # Added to each magnitude in the sum, so that a flat region stays faint.

# The real filters are even and the imaginary ones odd, so half of the taps say it all.
cdef int16_t EVEN[ORIENTATIONS][HALF]
cdef int16_t ODD[ORIENTATIONS][HALF]


cdef void fill_filters() noexcept:
    cdef double[HALF] envelope, phase
    cdef double x, y, angle, mass, bias
    cdef int orientation, tap, residue
    for orientation in range(ORIENTATIONS):
        angle, mass, bias, residue = orientation * M_PI / ORIENTATIONS, 0, 0, 0
        for tap in range(HALF):
            x, y = tap % SIDE - 3.5, tap // SIDE - 3.5
            envelope[tap] = PEAK * exp(-(x * x + y * y) / 8)
            phase[tap] = M_PI / 2 * (x * cos(angle) + y * sin(angle))
            mass += envelope[tap]
            bias += envelope[tap] * cos(phase[tap])
        for tap in range(HALF):
            ODD[orientation][tap] = rounded(envelope[tap] * sin(phase[tap]))
            EVEN[orientation][tap] = rounded(envelope[tap] * (cos(phase[tap]) - bias / mass))
            residue += EVEN[orientation][tap]
        EVEN[orientation][HALF - SIDE // 2] -= residue  # So that brightness cancels exactly.


cdef int16_t rounded(double value) noexcept:
    return <int16_t>floor(value + 0.5)


fill_filters()


cdef inline void read_taps(
    const uint8_t *corner, Py_ssize_t step, Py_ssize_t row_step, uint8_t *taps
) noexcept nogil:
    """The first half of a filter's taps, then the opposite of each."""
    cdef Py_ssize_t x, y, tap
    cdef const uint8_t *opposite = corner + (SIDE - 1) * (step + row_step)
    for y in range(SIDE // 2):
        for x in range(SIDE):
            tap = y * row_step + x * step
            taps[y * SIDE + x] = corner[tap]
            taps[HALF + y * SIDE + x] = opposite[-tap]


cdef inline void jet(const uint8_t *taps, int32_t *reals, int32_t *imaginaries) noexcept nogil:
    cdef int16_t[HALF] sums, differences
    cdef int32_t real, imaginary
    cdef Py_ssize_t tap, orientation
    for tap in range(HALF):
        sums[tap], differences[tap] = taps[tap] + taps[HALF + tap], taps[tap] - taps[HALF + tap]
    for orientation in range(ORIENTATIONS):
        real = imaginary = 0
        for tap in range(HALF):
            real += sums[tap] * EVEN[orientation][tap]
            imaginary += differences[tap] * ODD[orientation][tap]
        reals[orientation], imaginaries[orientation] = real, imaginary


cdef void respond(
    const void *parameters, Py_ssize_t parameter_count, const boostlocal_plane *planes,
    const boostlocal_windows *windows, void *out,
) noexcept nogil:
    cdef const int32_t *region = <const int32_t *>parameters
    cdef Py_ssize_t n, i, x, y, step = region[4]
    cdef Py_ssize_t corners[GRID * GRID]
    cdef const uint8_t *origin
    cdef float *vector
    cdef uint8_t taps[GRID * GRID][TAPS]
    cdef int32_t[LENGTH] reals, imaginaries
    cdef float real, imaginary, total, scale
    for i in range(GRID * GRID):
        x = region[0] + (region[2] - SIDE * step) * (i % GRID) // (GRID - 1)
        y = region[1] + (region[3] - SIDE * step) * (i // GRID) // (GRID - 1)
        corners[i] = y * planes.width + x
    for n in range(windows.count):
        origin = <const uint8_t *>planes.data + window_origin(planes, windows, n)
        vector = <float *>out + n * LENGTH
        # All taps are read first, since a vector load stalls on bytes that were just stored.
        for i in range(GRID * GRID):
            read_taps(origin + corners[i], step, step * planes.width, taps[i])
        for i in range(GRID * GRID):
            jet(taps[i], &reals[i * ORIENTATIONS], &imaginaries[i * ORIENTATIONS])
        for i in range(LENGTH):
            real, imaginary = <float>reals[i], <float>imaginaries[i]
            vector[i] = sqrtf(real * real + imaginary * imaginary)
        total = LENGTH * NOISE
        for i in range(LENGTH):
            total += vector[i]
        scale = <float>1 / total
        for i in range(LENGTH):
            vector[i] = sqrtf(vector[i] * scale)


cdef boostlocal_feature_v1 functions = boostlocal_feature_v1(respond)
capsule = feature_capsule(&functions)
