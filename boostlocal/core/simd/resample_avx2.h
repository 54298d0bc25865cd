/* Resizing with AVX2's byte shuffles, in strips of 32 columns. A strip's shuffles and weights stay
   in registers from row to row. The results are those of generic_resample.h. */
#include "taps.h"

#define RESAMPLE_BY_STRIPS

enum { STRIP = 32, STRIP_ROWS = 16, SPAN = 16 };

/* Each eight columns pick their pairs of pixels from the SPAN bytes at bases[0]. In a wide strip,
   only the first four do, and the others from those at bases[1]. */
typedef struct {
    int32_t bases[2][STRIP / 8];
    uint8_t picks[2 * STRIP], weights[2 * STRIP];
    int32_t phase, lane; /* Of its first column; see bl_phases. */
} strip_plan;

typedef struct {
    ptrdiff_t top, bottom, target;
    uint32_t shares; /* The bottom's, out of 65536, in both halves. */
} row_plan;

static inline void plan_strip(strip_plan *plan, const bl_image *image, const bl_region *region,
                              int32_t start, int32_t step, int wide)
{
    const int32_t last_base = (int32_t)(image->width - SPAN);
    int32_t base = 0;
    for (int i = 0; i < STRIP; i++) {
        const tap t = tap_at(region->x + start + i, region->ratio_x, image->width);
        if (i % (wide ? 4 : 8) == 0)
            plan->bases[i / 4 % 2][i / 8] = base = t.first < last_base ? t.first : last_base;
        plan->picks[2 * i] = (uint8_t)(t.first - base);
        plan->picks[2 * i + 1] = (uint8_t)(t.second - base);
        plan->weights[2 * i] = (uint8_t)(256 - t.share);
        plan->weights[2 * i + 1] = (uint8_t)t.share;
    }
    plan->phase = start % step;
    plan->lane = start / step;
}

static inline __m256i picked(const uint8_t *row, const int32_t *bases, __m256i picks)
{
    return _mm256_shuffle_epi8(
        _mm256_loadu2_m128i((const void *)(row + bases[1]), (const void *)(row + bases[0])), picks);
}

/* Sixteen columns of a row, times 256. The multiply takes signed pixels, so they lack 128 * 256. */
static inline __m256i across_strip(const uint8_t *row, const strip_plan *plan, int half, int wide)
{
    const __m256i picks = _mm256_loadu_si256((const void *)(plan->picks + STRIP * half));
    __m256i pairs = picked(row, plan->bases[0] + 2 * half, picks);
    if (wide)
        pairs = _mm256_blend_epi32(pairs, picked(row, plan->bases[1] + 2 * half, picks), 0xcc);
    return _mm256_maddubs_epi16(_mm256_loadu_si256((const void *)(plan->weights + STRIP * half)),
                                _mm256_xor_si256(pairs, _mm256_set1_epi8(-128)));
}

/* top + (bottom - top) * share, rounded to a pixel. Where the difference wraps, its product is too
   large by exactly the share. */
static inline __m256i between_rows(__m256i top, __m256i bottom, __m256i share)
{
    const __m256i part = _mm256_sub_epi16(_mm256_mulhi_epu16(_mm256_sub_epi16(bottom, top), share),
                                          _mm256_and_si256(_mm256_cmpgt_epi16(top, bottom), share));
    return _mm256_srli_epi16(
        _mm256_add_epi16(_mm256_add_epi16(top, _mm256_set1_epi16(128 - 32768)), part), 8);
}

static inline __m256i strip_row(const uint8_t *pixels, const row_plan *row, const strip_plan *plan,
                                int wide)
{
    const __m256i share = _mm256_set1_epi32((int32_t)row->shares);
    __m256i halves[2];
    for (int half = 0; half < 2; half++)
        halves[half] = between_rows(across_strip(pixels + row->top, plan, half, wide),
                                across_strip(pixels + row->bottom, plan, half, wide), share);
    return _mm256_packus_epi16(halves[0], halves[1]); /* Columns 0, 16, 8 and 24 begin its quarters. */
}

/* Callers pass constants where they can, so that the usual cases get loops without branches. */
static inline void fill_strip(const uint8_t *pixels, const row_plan *rows, ptrdiff_t count,
                              const strip_plan plan, int wide, ptrdiff_t width, ptrdiff_t step,
                              const bl_phases out)
{
    const __m256i by_phase = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15));
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    for (const row_plan *row = rows; row < rows + count; row++) {
        const __m256i values = strip_row(pixels, row, &plan, wide);
        uint8_t *first = out.first + row->target + plan.lane;
        if (width == STRIP && step == 1) {
            _mm256_storeu_si256((void *)first, _mm256_permute4x64_epi64(values, 0xd8));
        } else if (width == STRIP && step == 2) {
            _mm256_storeu2_m128i(
                (void *)(first + out.plane_size), (void *)first,
                _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(values, by_phase), order));
        } else {
            uint8_t line[STRIP];
            _mm256_storeu_si256((void *)line, _mm256_permute4x64_epi64(values, 0xd8));
            for (ptrdiff_t column = 0; column < step; column++) {
                const ptrdiff_t carry = plan.phase + column >= step;
                uint8_t *next = first + (plan.phase + column - carry * step) * out.plane_size;
                next += carry;
                for (ptrdiff_t i = column; i < width; i += step)
                    *next++ = line[i];
            }
        }
    }
}

/* Returns whether it could do the job: four columns must read within SPAN bytes. */
static inline int resample_by_strips(const bl_image *image, ptrdiff_t channels,
                                     const bl_region *region, const bl_phases *out)
{
    if (image->width < SPAN || !(region->ratio_x > 0 && region->ratio_x <= 4.6))
        return 0;
    const int wide = region->ratio_x > 1.999;
    const ptrdiff_t step = out->step, count = (region->width + STRIP - 1) / STRIP;
    const ptrdiff_t width = region->width < STRIP ? region->width : STRIP;
    /* The last strip overlaps the one before. With a step of 2, it too starts on an even column. */
    const ptrdiff_t last = region->width - width + (step == 2 && (region->width - width) % 2);
    strip_plan strips[BL_WIDEST_REGION / STRIP + 1];
    for (ptrdiff_t i = 0; i < count; i++)
        plan_strip(strips + i, image, region, (int32_t)(i + 1 < count ? i * STRIP : last),
                   (int32_t)step, wide);

    ptrdiff_t phase = 0, line = 0;
    for (ptrdiff_t y = 0; y < region->height;) {
        row_plan rows[STRIP_ROWS];
        ptrdiff_t planned = 0;
        for (; planned < STRIP_ROWS && y < region->height; planned++, y++) {
            const tap t = tap_at(region->y + y, region->ratio_y, image->height);
            rows[planned] = (row_plan){t.first * image->width, t.second * image->width,
                                       phase * step * out->plane_size + line * out->stride,
                                       (uint32_t)t.share * 0x01000100u};
            if (++phase == step) {
                phase = 0;
                line++;
            }
        }
        bl_phases target = *out;
        for (ptrdiff_t c = 0; c < channels; c++, target.first += step * step * out->plane_size) {
            const uint8_t *pixels = image->pixels + c * image->width * image->height;
            for (ptrdiff_t i = 0; i < count; i++) {
                if (wide || width < STRIP || step > 2)
                    fill_strip(pixels, rows, planned, strips[i], wide, width, step, target);
                else if (step == 1)
                    fill_strip(pixels, rows, planned, strips[i], 0, STRIP, 1, target);
                else
                    fill_strip(pixels, rows, planned, strips[i], 0, STRIP, 2, target);
            }
        }
    }
    return 1;
}
