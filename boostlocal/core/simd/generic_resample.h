/* Bilinear resizing with 8-bit weights and a single rounding, as OpenCV's INTER_LINEAR_EXACT. */
#include "taps.h"

#define ROW_ROOM (BL_WIDEST_REGION + 2 * BL_WIDEST_VECTOR)

typedef struct {
    ptrdiff_t count; /* Rounded up to whole pairs of vectors. */
    tap taps[ROW_ROOM];
#ifdef SHUFFLE_SPAN
    int shuffles; /* Whether every SHUFFLE_SPAN / 2 outputs read within SHUFFLE_SPAN bytes. */
    int32_t bases[2 * ROW_ROOM / SHUFFLE_SPAN];
    uint8_t picks[2 * ROW_ROOM], weights[2 * ROW_ROOM];
#endif
} column_plan;

static void plan_columns(column_plan *plan, const bl_image *image, const bl_region *region)
{
    plan->count = (region->width + 2 * LANES - 1) / (2 * LANES) * (2 * LANES);
    for (ptrdiff_t i = 0; i < plan->count; i++)
        plan->taps[i] = i < region->width ? tap_at(region->x + i, region->ratio_x, image->width)
                                          : plan->taps[i - 1];
#ifdef SHUFFLE_SPAN
    const int32_t last_base = (int32_t)(image->width - SHUFFLE_SPAN);
    plan->shuffles = last_base >= 0;
    for (ptrdiff_t start = 0; start < plan->count && plan->shuffles; start += SHUFFLE_SPAN / 2) {
        const tap *taps = plan->taps + start;
        const int32_t base = taps[0].first < last_base ? taps[0].first : last_base;
        plan->bases[start / (SHUFFLE_SPAN / 2)] = base;
        plan->shuffles = taps[SHUFFLE_SPAN / 2 - 1].second - base < SHUFFLE_SPAN;
        for (ptrdiff_t i = 0; i < SHUFFLE_SPAN / 2; i++) {
            plan->picks[2 * (start + i)] = (uint8_t)(taps[i].first - base);
            plan->picks[2 * (start + i) + 1] = (uint8_t)(taps[i].second - base);
            plan->weights[2 * (start + i)] = (uint8_t)(256 - taps[i].share);
            plan->weights[2 * (start + i) + 1] = (uint8_t)taps[i].share;
        }
    }
#endif
}

static inline void mix_columns(const uint8_t *row, const column_plan *plan, ptrdiff_t width,
                               uint16_t *__restrict out)
{
#ifdef SHUFFLE_SPAN
    if (plan->shuffles) {
        const int32_t *bases = plan->bases;
        for (ptrdiff_t i = 0; i < width; i += LANES / 2, bases += LANES / SHUFFLE_SPAN)
            mix_pairs(row, bases, plan->picks + 2 * i, plan->weights + 2 * i, out + i);
        return;
    }
#endif
    for (ptrdiff_t i = 0; i < width; i++) {
        const tap t = plan->taps[i];
        out[i] = (uint16_t)(row[t.first] * (256 - t.share) + row[t.second] * t.share);
    }
}

/* (top * (256 - share) + bottom * share + 32768) >> 16, with no value wider than 16 bits. */
static inline uint8_t mix_rows(uint16_t top, uint16_t bottom, uint16_t share)
{
    const uint16_t rest = (uint16_t)(256 - share);
    const uint16_t high = (uint16_t)((top >> 8) * rest + (bottom >> 8) * share);
    const uint16_t low = (uint16_t)((top & 255) * rest + (bottom & 255) * share);
    return (uint8_t)((uint16_t)(high + (low >> 8) + 128) >> 8);
}

static inline void write_row(const uint16_t *__restrict top, const uint16_t *__restrict bottom,
                             uint16_t share, ptrdiff_t width, const bl_phases *out, uint8_t *first)
{
    uint8_t row[ROW_ROOM];
    for (ptrdiff_t start = 0; start < width; start += LANES)
        for (ptrdiff_t i = start; i < start + LANES; i++)
            row[i] = mix_rows(top[i], bottom[i], share);
    if (out->step == 1) {
        memcpy(first, row, (size_t)width);
    } else if (out->step == 2) {
        for (ptrdiff_t start = 0; 2 * start < width; start += LANES) {
            uint8_t even[LANES], odd[LANES];
            for (ptrdiff_t i = 0; i < LANES; i++) {
                even[i] = row[2 * (start + i)];
                odd[i] = row[2 * (start + i) + 1];
            }
            memcpy(first + start, even, LANES);
            memcpy(first + out->plane_size + start, odd, LANES);
        }
    } else {
        for (ptrdiff_t phase = 0; phase < out->step; phase++) {
            uint8_t *next = first + phase * out->plane_size;
            for (ptrdiff_t i = phase; i < width; i += out->step)
                *next++ = row[i];
        }
    }
}

static inline void resample_plane(const bl_image *image, const column_plan *plan,
                                  const bl_region *region, const bl_phases *out)
{
    uint16_t mixed[2][ROW_ROOM]; /* The last even and the last odd source row. */
    int32_t held[2] = {-1, -1};
    ptrdiff_t phase = 0, line = 0;
    for (int parity = 0; parity < 2; parity++)
        memset(mixed[parity], 0, (size_t)plan->count * sizeof(uint16_t));
    for (ptrdiff_t y = 0; y < region->height; y++) {
        const tap t = tap_at(region->y + y, region->ratio_y, image->height);
        for (int32_t source = t.first; source <= t.second; source++) {
            if (held[source & 1] != source)
                mix_columns(image->pixels + source * image->width, plan, region->width,
                            mixed[source & 1]);
            held[source & 1] = source;
        }
        write_row(mixed[t.first & 1], mixed[t.second & 1], (uint16_t)t.share, region->width, out,
                  out->first + phase * out->step * out->plane_size + line * out->stride);
        if (++phase == out->step) {
            phase = 0;
            line++;
        }
    }
}

static void resample(const bl_image *image, ptrdiff_t channels, const bl_region *region,
                     const bl_phases *out)
{
#ifdef RESAMPLE_BY_STRIPS
    if (resample_by_strips(image, channels, region, out))
        return;
#endif
    column_plan plan;
    bl_image plane = *image;
    bl_phases target = *out;
    plan_columns(&plan, image, region);
    for (ptrdiff_t channel = 0; channel < channels; channel++) {
        resample_plane(&plane, &plan, region, &target);
        plane.pixels += image->width * image->height;
        target.first += out->step * out->step * out->plane_size;
    }
}
