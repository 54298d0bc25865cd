/* Vector primitives for AVX-512 with byte permutes (VBMI) and dot products (VNNI). */
#include "kernels.h"

#ifdef BL_X86
#include <immintrin.h>

BEGIN_TARGET("avx512f,avx512bw,avx512vl,avx512vbmi,avx512vnni")

#define KERNELS bl_avx512
#define INTEGRAL_KERNELS bl_integral_avx512
#define NAME "avx512"
#define LANES 64
#define FEW_LANES 3

typedef __m512i bytes;

/* The even and the odd lanes. A window is dead once the top bit of its lane is set. Masks would be
   smaller, but compilers copy those through memory, which stalls. */
typedef struct {
    __m512i even, odd, even_dead, odd_dead;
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

static inline bytes add_dot_products(bytes sums, bytes a, bytes b)
{
    return _mm512_dpbusd_epi32(sums, a, b);
}

static inline accumulator start(void) { return (accumulator){zeros(), zeros(), zeros(), zeros()}; }

static inline accumulator add_and_prune(accumulator scores, bytes outputs, int16_t threshold)
{
    const __m512i bar = _mm512_set1_epi16(threshold);
    scores.even = _mm512_add_epi16(scores.even, _mm512_maddubs_epi16(_mm512_set1_epi16(1), outputs));
    scores.odd = _mm512_add_epi16(scores.odd, _mm512_srai_epi16(outputs, 8));
    scores.even_dead = _mm512_or_si512(scores.even_dead, _mm512_subs_epi16(scores.even, bar));
    scores.odd_dead = _mm512_or_si512(scores.odd_dead, _mm512_subs_epi16(scores.odd, bar));
    return scores;
}

static inline uint64_t live_lanes(accumulator scores)
{
    return ~_mm512_movepi8_mask(_mm512_mask_blend_epi8(0x5555555555555555u, scores.odd_dead,
                                                       _mm512_srli_epi16(scores.even_dead, 8)));
}

static inline void read_scores(accumulator scores, int16_t *to)
{
    const __m512i first = _mm512_unpacklo_epi16(scores.even, scores.odd);
    const __m512i second = _mm512_unpackhi_epi16(scores.even, scores.odd);
    store((uint8_t *)to,
          _mm512_permutex2var_epi64(first, _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11), second));
    store((uint8_t *)(to + 32),
          _mm512_permutex2var_epi64(first, _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15), second));
}

#include "grey_avx2.h"
#include "resample_avx2.h"
#include "warp_avx2.h"
#include "generic.h"
END_TARGET
#endif
