"""Sums over samples and over weak classifiers, each in one fixed order."""

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memset


def histograms(const uint8_t[:, ::1] bins, const uint64_t[::1] masses, double[:, :, ::1] out):
    """Sum masses by bin, for each row of bins. A mass packs two 32-bit counts, so one add
    serves both; neither total may overflow. out[f, bin] gets the high and the low total."""
    # Four copies keep a run of equal bins from waiting on one counter.
    cdef uint64_t copies[4][256]
    cdef uint64_t total
    cdef Py_ssize_t f, n, b, count = bins.shape[1]
    cdef const uint8_t *row
    cdef const uint64_t *mass = &masses[0]
    with nogil:
        for f in range(bins.shape[0]):
            memset(copies, 0, sizeof(copies))
            row = &bins[f, 0]
            for n in range(0, count - 3, 4):
                copies[0][row[n]] += mass[n]
                copies[1][row[n + 1]] += mass[n + 1]
                copies[2][row[n + 2]] += mass[n + 2]
                copies[3][row[n + 3]] += mass[n + 3]
            for n in range(count - count % 4, count):
                copies[0][row[n]] += mass[n]
            for b in range(out.shape[1]):
                total = copies[0][b] + copies[1][b] + copies[2][b] + copies[3][b]
                out[f, b, 0] = <int32_t>(total >> 32)
                out[f, b, 1] = <int32_t>(total & 0xffffffffU)


def project(const float[:, :, ::1] vectors, const float[:, ::1] weights, float[:, ::1] out):
    """Fill out[f, n] with the dot product of vectors[f, n] and weights[f]."""
    cdef Py_ssize_t f, n, d, k, size = vectors.shape[2]
    cdef float parts[4]
    cdef const float *vector
    cdef const float *weight
    with nogil:
        for f in range(vectors.shape[0]):
            weight = &weights[f, 0]
            for n in range(vectors.shape[1]):
                vector = &vectors[f, n, 0]
                parts[0] = parts[1] = parts[2] = parts[3] = 0
                for d in range(0, size - 3, 4):
                    for k in range(4):
                        parts[k] += vector[d + k] * weight[d + k]
                for d in range(size - size % 4, size):
                    parts[0] += vector[d] * weight[d]
                out[f, n] = (parts[0] + parts[1]) + (parts[2] + parts[3])


def advance(
    const float[:, ::1] outputs,
    const double[::1] thresholds,
    const uint8_t[::1] restarts,
    double[::1] scores,
    int32_t[::1] passed,
):
    """Add outputs[k] to scores, from zero where restarts[k], until one is below thresholds[k].
    passed gets the number of weak classifiers that each window survived."""
    cdef Py_ssize_t n, k
    with nogil:
        for n in range(scores.shape[0]):
            passed[n] = 0
            for k in range(outputs.shape[0]):
                scores[n] = (0.0 if restarts[k] else scores[n]) + outputs[k, n]
                if scores[n] < thresholds[k]:
                    break
                passed[n] += 1
