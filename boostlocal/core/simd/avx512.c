/* Vector primitives for AVX-512 with byte permutes (VBMI). */
#include "kernels.h"

#ifdef BL_X86
#include <immintrin.h>

BEGIN_TARGET("avx512f,avx512bw,avx512vl,avx512vbmi")

#define KERNELS bl_avx512
#define INTEGRAL_KERNELS bl_integral_avx512
#define NAME "avx512"
#define LANES 64
#define FEW_LANES 3
#define SHUFFLE_SPAN 64

typedef __m512i bytes;

typedef struct {
    __m512i low, high;
    __mmask32 low_alive, high_alive;
} accumulator;

static inline bytes load(const uint8_t *from) { return _mm512_loadu_si512(from); }
static inline void store(uint8_t *to, bytes values) { _mm512_storeu_si512(to, values); }
static inline bytes zeros(void) { return _mm512_setzero_si512(); }
static inline bytes mean(bytes a, bytes b) { return _mm512_avg_epu8(a, b); }

static inline bytes abs_diff(bytes a, bytes b)
{
    return _mm512_sub_epi8(_mm512_max_epu8(a, b), _mm512_min_epu8(a, b));
}

static inline bytes with_bit(bytes code, int bit, bytes neighbour, bytes centre)
{
    return _mm512_mask_add_epi8(code, _mm512_cmple_epu8_mask(centre, neighbour), code,
                                _mm512_set1_epi8((char)(1 << bit)));
}

static inline bytes look_up(const int8_t *table, bytes code)
{
    const uint8_t *entries = (const uint8_t *)table;
    return _mm512_mask_blend_epi8(
        _mm512_movepi8_mask(code),
        _mm512_permutex2var_epi8(load(entries), code, load(entries + 64)),
        _mm512_permutex2var_epi8(load(entries + 128), code, load(entries + 192)));
}

static inline bytes repeat_four(const void *from)
{
    int32_t four;
    memcpy(&four, from, 4);
    return _mm512_set1_epi32(four);
}

static inline bytes pair_products(bytes a, bytes b) { return _mm512_maddubs_epi16(a, b); }
static inline bytes add_words(bytes a, bytes b) { return _mm512_add_epi16(a, b); }

static inline bytes add_word_pairs(bytes sums, bytes words)
{
    return _mm512_add_epi32(sums, _mm512_madd_epi16(words, _mm512_set1_epi16(1)));
}

static inline accumulator start(void) { return (accumulator){zeros(), zeros(), 0xffffffff, 0xffffffff}; }

static inline accumulator add_and_prune(accumulator scores, bytes outputs, int16_t threshold)
{
    const __m512i bar = _mm512_set1_epi16(threshold);
    scores.low = _mm512_add_epi16(scores.low, _mm512_cvtepi8_epi16(_mm512_castsi512_si256(outputs)));
    scores.high =
        _mm512_add_epi16(scores.high, _mm512_cvtepi8_epi16(_mm512_extracti64x4_epi64(outputs, 1)));
    scores.low_alive = _mm512_mask_cmpge_epi16_mask(scores.low_alive, scores.low, bar);
    scores.high_alive = _mm512_mask_cmpge_epi16_mask(scores.high_alive, scores.high, bar);
    return scores;
}

static inline uint64_t live_lanes(accumulator scores)
{
    return (uint64_t)scores.high_alive << 32 | scores.low_alive;
}

static inline void read_scores(accumulator scores, int16_t *to)
{
    store((uint8_t *)to, scores.low);
    store((uint8_t *)(to + 32), scores.high);
}

/* The multiply takes signed pixels, so 128 is taken off them and 128 * 256 put back. */
static inline void mix_pairs(const uint8_t *row, const int32_t *bases, const uint8_t *picks,
                             const uint8_t *weights, uint16_t *out)
{
    const bytes pairs = _mm512_xor_si512(_mm512_permutexvar_epi8(load(picks), load(row + bases[0])),
                                         _mm512_set1_epi8(-128));
    store((uint8_t *)out,
          _mm512_xor_si512(_mm512_maddubs_epi16(load(weights), pairs), _mm512_set1_epi16(-32768)));
}

#include "grey_avx2.h"
#include "warp_avx2.h"
#include "generic.h"
END_TARGET
#endif
