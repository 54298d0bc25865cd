/* Vector primitives for the integral-image scan on 64-bit Arm. */
#include "integral.h"

#ifdef BL_ARM
#include <arm_neon.h>

#define INTEGRAL_KERNELS bl_integral_neon
#define LANES 4

typedef uint32x4_t ints;
typedef float32x4_t floats;

typedef struct {
    float64x2_t low, high;
} totals;

static inline ints load(const uint32_t *from) { return vld1q_u32(from); }
static inline void store(uint32_t *to, ints values) { vst1q_u32(to, values); }
static inline ints splat(int value) { return vdupq_n_u32((uint32_t)value); }
static inline ints add(ints a, ints b) { return vaddq_u32(a, b); }
static inline ints subtract(ints a, ints b) { return vsubq_u32(a, b); }
static inline ints square(ints a) { return vmulq_u32(a, a); }
static inline ints last(ints a) { return vdupq_laneq_u32(a, 3); }

static inline ints widen(const uint8_t *from)
{
    uint32_t four;
    memcpy(&four, from, sizeof four);
    return vmovl_u16(vget_low_u16(vmovl_u8(vreinterpret_u8_u32(vdup_n_u32(four)))));
}

static inline ints running(ints a)
{
    a = add(a, vextq_u32(splat(0), a, 3));
    return add(a, vextq_u32(splat(0), a, 2));
}

static inline ints without_bit(ints code, int bit, ints neighbour, ints centre)
{
    return vbslq_u32(splat(1 << bit), vcgeq_u32(neighbour, centre), code);
}

static inline floats to_floats(ints a) { return vcvtq_f32_s32(vreinterpretq_s32_u32(a)); }
static inline floats load_floats(const float *from) { return vld1q_f32(from); }
static inline floats splat_float(float value) { return vdupq_n_f32(value); }
static inline floats add_floats(floats a, floats b) { return vaddq_f32(a, b); }
static inline floats multiply(floats a, floats b) { return vmulq_f32(a, b); }

static inline uint32_t lanes_of(ints mask)
{
    static const uint32_t bits[LANES] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(mask, load(bits)));
}

static inline uint32_t between(floats a, float low, float high)
{
    return lanes_of(vandq_u32(vcltq_f32(splat_float(low), a), vcltq_f32(a, splat_float(high))));
}

static inline floats choose_below(floats a, floats bar, floats yes, floats no)
{
    return vbslq_f32(vcltq_f32(a, bar), yes, no);
}

/* Each lane's lowest byte gets the byte of the subset that holds its code's bit. */
static inline floats choose_member(ints code, const uint32_t *subset, floats yes, floats no)
{
    const uint8x16_t places = vreinterpretq_u8_u32(vshrq_n_u32(code, 3));
    const ints held = vreinterpretq_u32_u8(vqtbl2q_u8(vld1q_u8_x2((const uint8_t *)subset), places));
    const ints bits = vshlq_u32(splat(1), vreinterpretq_s32_u32(vandq_u32(code, splat(7))));
    return vbslq_f32(vtstq_u32(held, bits), yes, no);
}

static inline totals no_totals(void) { return (totals){vdupq_n_f64(0), vdupq_n_f64(0)}; }

static inline totals accumulate(totals scores, floats outputs)
{
    return (totals){vaddq_f64(scores.low, vcvt_f64_f32(vget_low_f32(outputs))),
                    vaddq_f64(scores.high, vcvt_high_f64_f32(outputs))};
}

static inline uint32_t reaching(totals scores, double threshold)
{
    const float64x2_t bar = vdupq_n_f64(threshold);
    return lanes_of(vmovn_high_u64(vmovn_u64(vcgeq_f64(scores.low, bar)),
                                   vcgeq_f64(scores.high, bar)));
}

static inline void read_totals(totals scores, double *to)
{
    vst1q_f64(to, scores.low);
    vst1q_f64(to + 2, scores.high);
}

#include "integral_generic.h"
#endif
