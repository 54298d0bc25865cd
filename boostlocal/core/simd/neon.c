/* Vector primitives for 64-bit Arm. */
#include "kernels.h"

#ifdef BL_ARM
#include <arm_neon.h>

#define KERNELS bl_neon
#define INTEGRAL_KERNELS bl_integral_neon
#define NAME "neon"
#define LANES 16
#define FEW_LANES 4
#define SHUFFLE_SPAN 16

typedef uint8x16_t bytes;

typedef struct {
    int16x8_t low, high;
    uint8x16_t alive;
} accumulator;

static inline bytes load(const uint8_t *from) { return vld1q_u8(from); }
static inline void store(uint8_t *to, bytes values) { vst1q_u8(to, values); }
static inline bytes zeros(void) { return vdupq_n_u8(0); }
static inline bytes mean(bytes a, bytes b) { return vrhaddq_u8(a, b); }
static inline bytes abs_diff(bytes a, bytes b) { return vabdq_u8(a, b); }

static inline bytes with_bit(bytes code, int bit, bytes neighbour, bytes centre)
{
    return vbslq_u8(vdupq_n_u8((uint8_t)(1 << bit)), vcgeq_u8(neighbour, centre), code);
}

static inline bytes look_up(const int8_t *table, bytes code)
{
    bytes outputs = zeros();
    for (int start = 0; start < 256; start += 64)
        outputs = vqtbx4q_u8(outputs, vld1q_u8_x4((const uint8_t *)table + start),
                             vsubq_u8(code, vdupq_n_u8((uint8_t)start)));
    return outputs;
}

static inline bytes repeat_four(const void *from)
{
    uint32_t four;
    memcpy(&four, from, 4);
    return vreinterpretq_u8_u32(vdupq_n_u32(four));
}

static inline bytes pair_products(bytes a, bytes b)
{
    /* The bytes at even places are the low halves of 16-bit lanes, and the others the high ones. */
    const uint16x8_t values = vreinterpretq_u16_u8(a);
    const int16x8_t weights = vreinterpretq_s16_u8(b);
    const int16x8_t even = vmulq_s16(vreinterpretq_s16_u16(vandq_u16(values, vdupq_n_u16(255))),
                                     vshrq_n_s16(vshlq_n_s16(weights, 8), 8));
    return vreinterpretq_u8_s16(
        vmlaq_s16(even, vreinterpretq_s16_u16(vshrq_n_u16(values, 8)), vshrq_n_s16(weights, 8)));
}

static inline bytes add_words(bytes a, bytes b)
{
    return vreinterpretq_u8_u16(vaddq_u16(vreinterpretq_u16_u8(a), vreinterpretq_u16_u8(b)));
}

static inline bytes add_dot_products(bytes sums, bytes a, bytes b)
{
    const int16x8_t pairs = vreinterpretq_s16_u8(pair_products(a, b));
    return vreinterpretq_u8_s32(vpadalq_s16(vreinterpretq_s32_u8(sums), pairs));
}

static inline accumulator start(void) { return (accumulator){vdupq_n_s16(0), vdupq_n_s16(0), vdupq_n_u8(255)}; }

static inline accumulator add_and_prune(accumulator scores, bytes outputs, int16_t threshold)
{
    const int8x16_t values = vreinterpretq_s8_u8(outputs);
    const int16x8_t bar = vdupq_n_s16(threshold);
    scores.low = vaddw_s8(scores.low, vget_low_s8(values));
    scores.high = vaddw_high_s8(scores.high, values);
    scores.alive = vandq_u8(scores.alive, vcombine_u8(vmovn_u16(vcgeq_s16(scores.low, bar)),
                                                      vmovn_u16(vcgeq_s16(scores.high, bar))));
    return scores;
}

static inline uint64_t live_lanes(accumulator scores)
{
    static const uint8_t bits[16] = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const bytes marked = vandq_u8(scores.alive, load(bits));
    return (uint64_t)vaddv_u8(vget_high_u8(marked)) << 8 | vaddv_u8(vget_low_u8(marked));
}

static inline void read_scores(accumulator scores, int16_t *to)
{
    vst1q_s16(to, scores.low);
    vst1q_s16(to + 8, scores.high);
}

static inline void mix_pairs(const uint8_t *row, const int32_t *bases, const uint8_t *picks,
                             const uint8_t *weights, uint16_t *out)
{
    const bytes pairs = vqtbl1q_u8(load(row + bases[0]), load(picks)), shares = load(weights);
    vst1q_u16(out, vpaddq_u16(vmull_u8(vget_low_u8(pairs), vget_low_u8(shares)),
                              vmull_high_u8(pairs, shares)));
}

#include "generic.h"
#endif
