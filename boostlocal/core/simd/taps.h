/* Where a resized pixel reads the image, along one axis. */
#ifndef BL_TAPS_H
#define BL_TAPS_H

/* Two source pixels and the share of the second, out of 256. */
typedef struct {
    int32_t first, second, share;
} tap;

static inline tap tap_at(ptrdiff_t index, double ratio, ptrdiff_t size)
{
    double position = ((double)index + 0.5) * ratio - 0.5;
    position = position < 0 ? 0 : position > (double)(size - 1) ? (double)(size - 1) : position;
    const int64_t fixed = llrint(position * 256);
    const int32_t first = (int32_t)(fixed >> 8), share = (int32_t)(fixed & 255);
    /* A weight of 256 is no byte, so a lone pixel is read twice at 128. */
    return (tap){first, first + (share != 0), share ? share : 128};
}

#endif
