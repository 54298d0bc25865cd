/* Vector primitives for the integral-image scan on AVX-512. */
#include "integral.h"

#ifdef BL_X86
#include <immintrin.h>

BEGIN_TARGET("avx512f")

#define INTEGRAL_KERNELS bl_integral_avx512
#define LANES 16

typedef __m512i ints;
typedef __m512 floats;

typedef struct {
    __m512d low, high;
} totals;

static inline ints load(const uint32_t *from) { return _mm512_loadu_si512(from); }
static inline void store(uint32_t *to, ints values) { _mm512_storeu_si512(to, values); }
static inline ints splat(int value) { return _mm512_set1_epi32(value); }
static inline ints add(ints a, ints b) { return _mm512_add_epi32(a, b); }
static inline ints subtract(ints a, ints b) { return _mm512_sub_epi32(a, b); }
static inline ints square(ints a) { return _mm512_mullo_epi32(a, a); }
static inline ints last(ints a) { return _mm512_permutexvar_epi32(splat(15), a); }

static inline ints widen(const uint8_t *from)
{
    return _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
}

static inline ints running(ints a)
{
    a = add(a, _mm512_alignr_epi32(a, splat(0), 15));
    a = add(a, _mm512_alignr_epi32(a, splat(0), 14));
    a = add(a, _mm512_alignr_epi32(a, splat(0), 12));
    return add(a, _mm512_alignr_epi32(a, splat(0), 8));
}

static inline ints without_bit(ints code, int bit, ints neighbour, ints centre)
{
    return _mm512_mask_sub_epi32(code, _mm512_cmplt_epi32_mask(neighbour, centre), code,
                                 splat(1 << bit));
}

static inline floats to_floats(ints a) { return _mm512_cvtepi32_ps(a); }
static inline floats load_floats(const float *from) { return _mm512_loadu_ps(from); }
static inline floats splat_float(float value) { return _mm512_set1_ps(value); }
static inline floats add_floats(floats a, floats b) { return _mm512_add_ps(a, b); }
static inline floats multiply(floats a, floats b) { return _mm512_mul_ps(a, b); }

static inline uint32_t between(floats a, float low, float high)
{
    return _mm512_cmp_ps_mask(splat_float(low), a, _CMP_LT_OQ) &
           _mm512_cmp_ps_mask(a, splat_float(high), _CMP_LT_OQ);
}

static inline floats choose_below(floats a, floats bar, floats yes, floats no)
{
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, bar, _CMP_LT_OQ), no, yes);
}

static inline floats choose_member(ints code, const uint32_t *subset, floats yes, floats no)
{
    const ints all = _mm512_castsi256_si512(_mm256_loadu_si256((const void *)subset));
    const ints words = _mm512_permutexvar_epi32(_mm512_srli_epi32(code, 5), all);
    return _mm512_mask_blend_ps(_mm512_test_epi32_mask(words, _mm512_rolv_epi32(splat(1), code)),
                                no, yes);
}

static inline totals no_totals(void) { return (totals){_mm512_setzero_pd(), _mm512_setzero_pd()}; }

static inline totals accumulate(totals scores, floats outputs)
{
    const __m256 high = _mm256_castpd_ps(_mm512_extractf64x4_pd(_mm512_castps_pd(outputs), 1));
    return (totals){_mm512_add_pd(scores.low, _mm512_cvtps_pd(_mm512_castps512_ps256(outputs))),
                    _mm512_add_pd(scores.high, _mm512_cvtps_pd(high))};
}

static inline uint32_t reaching(totals scores, double threshold)
{
    const __m512d bar = _mm512_set1_pd(threshold);
    return (uint32_t)_mm512_cmp_pd_mask(scores.high, bar, _CMP_GE_OQ) << 8 |
           _mm512_cmp_pd_mask(scores.low, bar, _CMP_GE_OQ);
}

static inline void read_totals(totals scores, double *to)
{
    _mm512_storeu_pd(to, scores.low);
    _mm512_storeu_pd(to + 8, scores.high);
}

#include "integral_generic.h"
END_TARGET
#endif
