/* Vector primitives for the integral-image scan on AVX2. */
#include "integral.h"

#ifdef BL_X86
#include <immintrin.h>

BEGIN_TARGET("avx2")

#define INTEGRAL_KERNELS bl_integral_avx2
#define LANES 8

typedef __m256i ints;
typedef __m256 floats;

typedef struct {
    __m256d low, high;
} totals;

static inline ints load(const uint32_t *from) { return _mm256_loadu_si256((const void *)from); }
static inline void store(uint32_t *to, ints values) { _mm256_storeu_si256((void *)to, values); }
static inline ints splat(int value) { return _mm256_set1_epi32(value); }
static inline ints add(ints a, ints b) { return _mm256_add_epi32(a, b); }
static inline ints subtract(ints a, ints b) { return _mm256_sub_epi32(a, b); }
static inline ints square(ints a) { return _mm256_mullo_epi16(a, a); }
static inline ints last(ints a) { return _mm256_permutevar8x32_epi32(a, splat(7)); }

static inline ints widen(const uint8_t *from)
{
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
}

static inline ints running(ints a)
{
    a = add(a, _mm256_slli_si256(a, 4));
    a = add(a, _mm256_slli_si256(a, 8));
    return add(a, _mm256_shuffle_epi32(_mm256_permute2x128_si256(a, a, 0x08), 0xff));
}

static inline ints without_bit(ints code, int bit, ints neighbour, ints centre)
{
    return add(code, _mm256_slli_epi32(_mm256_cmpgt_epi32(centre, neighbour), bit));
}

static inline floats to_floats(ints a) { return _mm256_cvtepi32_ps(a); }
static inline floats load_floats(const float *from) { return _mm256_loadu_ps(from); }
static inline floats splat_float(float value) { return _mm256_set1_ps(value); }
static inline floats add_floats(floats a, floats b) { return _mm256_add_ps(a, b); }
static inline floats multiply(floats a, floats b) { return _mm256_mul_ps(a, b); }

static inline uint32_t between(floats a, float low, float high)
{
    return (uint32_t)(_mm256_movemask_ps(_mm256_cmp_ps(splat_float(low), a, _CMP_LT_OQ)) &
                      _mm256_movemask_ps(_mm256_cmp_ps(a, splat_float(high), _CMP_LT_OQ)));
}

static inline floats choose_below(floats a, floats bar, floats yes, floats no)
{
    return _mm256_blendv_ps(no, yes, _mm256_cmp_ps(a, bar, _CMP_LT_OQ));
}

/* The code's bit is shifted to the sign, which the blend reads. */
static inline floats choose_member(ints code, const uint32_t *subset, floats yes, floats no)
{
    const ints words = _mm256_permutevar8x32_epi32(load(subset), _mm256_srli_epi32(code, 5));
    const ints signs = _mm256_sllv_epi32(words, _mm256_andnot_si256(code, splat(31)));
    return _mm256_blendv_ps(no, yes, _mm256_castsi256_ps(signs));
}

static inline totals no_totals(void) { return (totals){_mm256_setzero_pd(), _mm256_setzero_pd()}; }

static inline totals accumulate(totals scores, floats outputs)
{
    return (totals){_mm256_add_pd(scores.low, _mm256_cvtps_pd(_mm256_castps256_ps128(outputs))),
                    _mm256_add_pd(scores.high, _mm256_cvtps_pd(_mm256_extractf128_ps(outputs, 1)))};
}

static inline uint32_t reaching(totals scores, double threshold)
{
    const __m256d bar = _mm256_set1_pd(threshold);
    return (uint32_t)(_mm256_movemask_pd(_mm256_cmp_pd(scores.high, bar, _CMP_GE_OQ)) << 4 |
                      _mm256_movemask_pd(_mm256_cmp_pd(scores.low, bar, _CMP_GE_OQ)));
}

static inline void read_totals(totals scores, double *to)
{
    _mm256_storeu_pd(to, scores.low);
    _mm256_storeu_pd(to + 4, scores.high);
}

#include "integral_generic.h"
END_TARGET
#endif
