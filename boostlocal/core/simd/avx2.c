/* Vector primitives for AVX2. */
#include "kernels.h"

#ifdef BL_X86
#include <immintrin.h>

BEGIN_TARGET("avx2")

#define KERNELS bl_avx2
#define INTEGRAL_KERNELS bl_integral_avx2
#define NAME "avx2"
#define LANES 32
#define FEW_LANES 6

typedef __m256i bytes;

/* Unpacking and packing both work within 128-bit halves, so `dead` keeps the lanes in order. */
typedef struct {
    __m256i low, high, dead;
} accumulator;

static inline bytes load(const uint8_t *from) { return _mm256_loadu_si256((const void *)from); }
static inline void store(uint8_t *to, bytes values) { _mm256_storeu_si256((void *)to, values); }
static inline bytes zeros(void) { return _mm256_setzero_si256(); }
static inline bytes mean(bytes a, bytes b) { return _mm256_avg_epu8(a, b); }

static inline bytes abs_diff(bytes a, bytes b)
{
    return _mm256_sub_epi8(_mm256_max_epu8(a, b), _mm256_min_epu8(a, b));
}

/* Bits must come in rising order: the rounding average shifts each in from the top. */
static inline bytes with_bit(bytes code, int bit, bytes neighbour, bytes centre)
{
    (void)bit;
    return _mm256_avg_epu8(code, _mm256_cmpeq_epi8(_mm256_min_epu8(neighbour, centre), centre));
}

static inline bytes look_up_16(const int8_t *table, bytes low_bits)
{
    const bytes entries = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table));
    return _mm256_shuffle_epi8(entries, low_bits);
}

/* A shuffle gives zero where an index has its top bit set, so that bit needs no blend. */
static inline bytes look_up_32(const int8_t *table, bytes lower, bytes upper)
{
    return _mm256_or_si256(look_up_16(table, lower), look_up_16(table + 128, upper));
}

static inline bytes look_up_128(const int8_t *table, bytes lower, bytes upper, bytes bit4, bytes bit5)
{
    return _mm256_blendv_epi8(_mm256_blendv_epi8(look_up_32(table, lower, upper),
                                                 look_up_32(table + 16, lower, upper), bit4),
                              _mm256_blendv_epi8(look_up_32(table + 32, lower, upper),
                                                 look_up_32(table + 48, lower, upper), bit4),
                              bit5);
}

static inline bytes look_up(const int8_t *table, bytes code)
{
    const bytes upper = _mm256_xor_si256(code, _mm256_set1_epi8(-128));
    const bytes bit4 = _mm256_slli_epi16(code, 3), bit5 = _mm256_slli_epi16(code, 2);
    return _mm256_blendv_epi8(look_up_128(table, code, upper, bit4, bit5),
                              look_up_128(table + 64, code, upper, bit4, bit5),
                              _mm256_add_epi8(code, code));
}

static inline bytes repeat_four(const void *from)
{
    int32_t four;
    memcpy(&four, from, 4);
    return _mm256_set1_epi32(four);
}

static inline bytes pair_products(bytes a, bytes b) { return _mm256_maddubs_epi16(a, b); }
static inline bytes add_words(bytes a, bytes b) { return _mm256_add_epi16(a, b); }

static inline bytes add_dot_products(bytes sums, bytes a, bytes b)
{
    return _mm256_add_epi32(sums, _mm256_madd_epi16(pair_products(a, b), _mm256_set1_epi16(1)));
}

static inline accumulator start(void) { return (accumulator){zeros(), zeros(), zeros()}; }

static inline accumulator add_and_prune(accumulator scores, bytes outputs, int16_t threshold)
{
    const __m256i signs = _mm256_cmpgt_epi8(zeros(), outputs), bar = _mm256_set1_epi16(threshold);
    scores.low = _mm256_add_epi16(scores.low, _mm256_unpacklo_epi8(outputs, signs));
    scores.high = _mm256_add_epi16(scores.high, _mm256_unpackhi_epi8(outputs, signs));
    scores.dead = _mm256_or_si256(scores.dead,
                                  _mm256_packs_epi16(_mm256_cmpgt_epi16(bar, scores.low),
                                                     _mm256_cmpgt_epi16(bar, scores.high)));
    return scores;
}

static inline uint64_t live_lanes(accumulator scores)
{
    return ~(uint32_t)_mm256_movemask_epi8(scores.dead);
}

static inline void read_scores(accumulator scores, int16_t *to)
{
    store((uint8_t *)to, _mm256_permute2x128_si256(scores.low, scores.high, 0x20));
    store((uint8_t *)(to + 16), _mm256_permute2x128_si256(scores.low, scores.high, 0x31));
}

#include "grey_avx2.h"
#include "resample_avx2.h"
#include "warp_avx2.h"
#include "generic.h"
END_TARGET
#endif
