"""Colour histograms of patches, and sums of a table of them. Callers check bounds."""

from libc.stdint cimport int32_t, uint8_t, uint16_t


cdef inline uint8_t _chroma_bin(uint8_t chroma) noexcept nogil:
    # Real colours seldom leave the middle half of the range.
    return <uint8_t>(min(max(chroma, <uint8_t>64), <uint8_t>191) - 64) >> 3


def bin_colours(const uint8_t[:, ::1] planes, uint16_t[::1] bins):
    """Give each pixel one of 32 grey levels, or of 8 grey levels by 16 by 16 of chroma."""
    cdef Py_ssize_t i, pitch = planes.shape[1]
    cdef const uint8_t *grey = &planes[0, 0]
    cdef uint16_t *out = &bins[0]
    with nogil:
        if planes.shape[0] == 1:
            for i in range(bins.shape[0]):
                out[i] = grey[i] >> 3
        else:
            for i in range(bins.shape[0]):
                out[i] = (
                    grey[i] >> 5 << 8
                    | _chroma_bin(grey[pitch + i]) << 4
                    | _chroma_bin(grey[2 * pitch + i])
                )


def count(const uint16_t[:, :] bins, int32_t step, int32_t[::1] counts):
    """Add step to counts at each pixel's bin."""
    cdef Py_ssize_t y, x
    with nogil:
        for y in range(bins.shape[0]):
            for x in range(bins.shape[1]):
                counts[bins[y, x]] += step


def box_means(
    const uint16_t[:, :] bins,
    const uint8_t[::1] table,
    Py_ssize_t row_step,
    int32_t[::1] columns,
    double[:, ::1] means,
):
    """Fill means[y, x] with the mean of table[bins] / 255 in the box at (x, y * row_step).

    The boxes are so large that the last ends where bins does. columns starts as a row of zeros.
    """
    cdef Py_ssize_t width = bins.shape[1] - means.shape[1] + 1
    cdef Py_ssize_t height = bins.shape[0] - (means.shape[0] - 1) * row_step
    cdef Py_ssize_t y, x, top
    cdef double share = 1.0 / (255 * width * height)
    cdef int32_t total
    with nogil:
        for y in range(bins.shape[0]):
            for x in range(bins.shape[1]):
                columns[x] += table[bins[y, x]]
            top = y - height + 1
            if top < 0:
                continue
            if top % row_step == 0:
                total = 0
                for x in range(width - 1):
                    total += columns[x]
                for x in range(means.shape[1]):
                    total += columns[x + width - 1]
                    means[top // row_step, x] = total * share
                    total -= columns[x]
            for x in range(bins.shape[1]):
                columns[x] -= table[bins[top, x]]
