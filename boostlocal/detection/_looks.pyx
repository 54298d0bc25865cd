"""The arithmetic around a look: crops, inputs and corrected boxes."""

from libc.math cimport exp, fabs, log, log2, rint
from libc.stdint cimport int64_t, uint8_t

from boostlocal.core._simd cimport active, bl_image, bl_kernels, bl_phases, bl_region


cdef enum:
    MOST_OCTAVES = 32


cdef inline double _clipped(double value, double low, double high) noexcept nogil:
    """NaN gives low, so the result is always safe as an index."""
    return min(value, high) if value > low else low


cdef inline Py_ssize_t _octave(double area, Py_ssize_t count, double blur) noexcept nogil:
    return <Py_ssize_t>_clipped(log2(area) / 2 + 0.25 + blur, 0, count - 1)


def choose_octaves(
    const double[:, ::1] ratios, Py_ssize_t count, const double[::1] blurs, int64_t[::1] out
):
    """Which of count octaves to cut from, given the image's pixels for each pixel of a crop."""
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = _octave(ratios[i, 0] * ratios[i, 1], count, blurs[i])


def cut(
    octaves,
    const double[:, :] xyxy,
    double factor,
    double box_width,
    double box_height,
    uint8_t[:, :, :, ::1] crops,
    double[:, ::1] seen,
):
    """Fill crops, in whose middle each box has this width and height.

    octaves[0] is the image scaled by factor. A crop starts on a whole pixel of the resized image,
    which shifts its box a little: seen gets the boxes as they were cut.
    """
    cdef const bl_kernels *kernels = active()
    cdef const uint8_t[:, :, ::1] octave
    cdef bl_image images[MOST_OCTAVES]
    cdef bl_region region = bl_region(0, 0, 0, 0, crops.shape[3], crops.shape[2])
    cdef bl_phases target = bl_phases(NULL, 1, crops.shape[3], crops.shape[2] * crops.shape[3])
    cdef Py_ssize_t i, k, depth, count = min(len(octaves), MOST_OCTAVES)
    cdef double side, centre
    cdef double ratios[2]
    cdef double corner[2]
    cdef double inner[2]
    inner[0], inner[1] = box_width, box_height
    for i in range(count):
        octave = octaves[i]
        images[i] = bl_image(&octave[0, 0, 0], octave.shape[2], octave.shape[1])
    with nogil:
        for i in range(xyxy.shape[0]):
            for k in range(2):
                side, centre = xyxy[i, k + 2] - xyxy[i, k], (xyxy[i, k] + xyxy[i, k + 2]) / 2
                ratios[k] = side * factor / inner[k]
                corner[k] = rint(centre * factor / ratios[k] - crops.shape[3 - k] / 2.0)
                centre = (corner[k] + crops.shape[3 - k] / 2.0) * ratios[k] / factor
                seen[i, k], seen[i, k + 2] = centre - side / 2, centre + side / 2
            depth = _octave(ratios[0] * ratios[1], count, 0)
            region.ratio_x, region.ratio_y = ratios[0] / (1 << depth), ratios[1] / (1 << depth)
            region.x, region.y = <Py_ssize_t>corner[0], <Py_ssize_t>corner[1]
            target.first = &crops[i, 0, 0, 0]
            kernels.resample(&images[depth], crops.shape[1], &region, &target)


def quantise(
    const float[:, :, ::1] values,
    const float[:, ::1] scalings,
    const int64_t[::1] firsts,
    uint8_t[:, ::1] out,
):
    """Write each feature's (values - low) * factor, clipped to a byte, into its columns of out.

    A feature has a row of scalings, with its low and its factor, and its first column in firsts.
    """
    cdef const bl_kernels *kernels = active()
    cdef Py_ssize_t i, k
    cdef float low, factor
    with nogil:
        for k in range(values.shape[0]):
            low, factor = scalings[k, 0], scalings[k, 1]
            for i in range(values.shape[1]):
                kernels.quantise(&values[k, i, 0], low, factor, &out[i, firsts[k]], values.shape[2])


def bin_shapes(
    const double[:, :] box_sides,
    double least_log_size,
    double most_log_size,
    double widest_log_aspect,
    uint8_t[:, :] sizes,
    uint8_t[:, :] aspects,
):
    """Fill a row of sizes and of aspects with how near the box is to evenly spaced knots."""
    cdef Py_ssize_t i
    cdef double across, down, size
    for i in range(box_sides.shape[0]):
        across, down = log(box_sides[i, 0]), log(box_sides[i, 1])
        size = ((across + down) / 2 - least_log_size) / (most_log_size - least_log_size)
        _soft_bins(size, sizes, i)
        _soft_bins(0.5 + (across - down) / (2 * widest_log_aspect), aspects, i)


cdef inline void _soft_bins(double share, uint8_t[:, :] out, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t knot
    cdef double place = _clipped(share, 0, 1) * (out.shape[1] - 1)
    for knot in range(out.shape[1]):
        out[row, knot] = <uint8_t>max(255.5 - 85 * fabs(place - knot), 0)


def shift(
    const double[:, :] xyxy,
    const double[:, :] offsets,
    const double[::1] scales,
    double[:, ::1] out,
):
    """Move each centre by offsets / scales of the sides, and the log sides too, by 1 at most."""
    cdef Py_ssize_t i, k
    cdef double side, centre
    for i in range(xyxy.shape[0]):
        for k in range(2):
            side, centre = xyxy[i, k + 2] - xyxy[i, k], (xyxy[i, k] + xyxy[i, k + 2]) / 2
            centre += side * _clipped(offsets[i, k] / scales[k], -1, 1)
            side *= exp(_clipped(offsets[i, k + 2] / scales[k + 2], -1, 1))
            out[i, k], out[i, k + 2] = centre - side / 2, centre + side / 2


def clip(const double[:, :] xyxy, double width, double height, double least, double[:, ::1] out):
    """Clip boxes to an image, but leave each side at least `least` long."""
    cdef Py_ssize_t i, k
    cdef double end
    for i in range(xyxy.shape[0]):
        for k in range(2):
            end = height if k else width
            out[i, k] = max(min(xyxy[i, k], end - least), 0)
            out[i, k + 2] = max(min(xyxy[i, k + 2], end), out[i, k] + least)
