"""Rows of block means, each made from two rows of a smaller block when it is first read."""

from libc.stdint cimport int32_t, uint8_t

from boostlocal.core._simd cimport active, bl_kernels


cdef enum:
    NO_ROOM = 0  # No address is this low.
    NO_PIXEL = 1


cdef struct RowCache:
    const bl_kernels *kernels
    const int32_t *recipes
    size_t *addresses
    Py_ssize_t width, height, row_length, spare
    uint8_t *next_row


cdef size_t _row_of(RowCache *cache, Py_ssize_t plane, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
    if not (plane >= 0 and 0 <= x < cache.width and 0 <= y < cache.height):
        return NO_PIXEL
    cdef size_t *known = cache.addresses + (plane * cache.height + y) * cache.width + x
    if known[0]:
        return known[0]
    cdef const int32_t *recipe = cache.recipes + 7 * plane
    cdef size_t first = _row_of(cache, recipe[1], x + recipe[2], y + recipe[3])
    cdef size_t second = _row_of(cache, recipe[4], x + recipe[5], y + recipe[6])
    if first <= NO_PIXEL or second <= NO_PIXEL:
        return min(first, second)
    if not cache.spare:
        return NO_ROOM
    (cache.kernels.distance if recipe[0] else cache.kernels.average)(
        <const uint8_t *>first, <const uint8_t *>second, cache.next_row, cache.row_length
    )
    known[0] = <size_t>cache.next_row
    cache.next_row += cache.row_length
    cache.spare -= 1
    return known[0]


def find_rows(
    const int32_t[::1] planes,
    const int32_t[:, :, ::1] corners,
    const int32_t[:, ::1] recipes,
    size_t[:, :, ::1] addresses,
    uint8_t[:, ::1] spare,
    size_t[:, ::1] found,
):
    """Fill found[f] with the addresses of planes[f] at its nine corners, making rows in `spare`.

    addresses[plane, y, x] is 0 until that row exists. Recipes are those of `PlaneGraph`, with a
    row of -1 for each source. Returns the number of spare rows used. An address is left NO_ROOM
    if they ran out, and NO_PIXEL if it needs a pixel that is not there.
    """
    cdef RowCache cache = RowCache(
        active(), &recipes[0, 0], &addresses[0, 0, 0], addresses.shape[2], addresses.shape[1],
        spare.shape[1], spare.shape[0], &spare[0, 0],
    )
    cdef Py_ssize_t f, i
    with nogil:
        for f in range(planes.shape[0]):
            for i in range(9):
                found[f, i] = _row_of(&cache, planes[f], corners[f, i, 0], corners[f, i, 1])
    return spare.shape[0] - cache.spare


def compare_rows(const size_t[:, ::1] addresses, uint8_t[:, ::1] codes):
    """Fill codes[f] from the rows at the nine addresses[f], centre first."""
    cdef const bl_kernels *kernels = active()
    cdef Py_ssize_t f
    with nogil:
        for f in range(codes.shape[0]):
            kernels.compare(<const uint8_t **>&addresses[f, 0], &codes[f, 0], codes.shape[1])
