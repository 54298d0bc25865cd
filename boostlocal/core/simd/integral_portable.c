/* Vector primitives for the integral-image scan in plain C, which a compiler can vectorise. */
#include "integral.h"

#define INTEGRAL_KERNELS bl_integral_portable
#define LANES 4

typedef struct {
    uint32_t lane[LANES];
} ints;

typedef struct {
    float lane[LANES];
} floats;

typedef struct {
    double lane[LANES];
} totals;

#define EACH_OF(type, value)          \
    type result;                      \
    EACH_LANE result.lane[i] = value; \
    return result

static inline ints load(const uint32_t *from) { EACH_OF(ints, from[i]); }
static inline void store(uint32_t *to, ints values) { memcpy(to, &values, sizeof values); }
static inline ints widen(const uint8_t *from) { EACH_OF(ints, from[i]); }
static inline ints splat(int value) { EACH_OF(ints, (uint32_t)value); }
static inline ints add(ints a, ints b) { EACH_OF(ints, a.lane[i] + b.lane[i]); }
static inline ints subtract(ints a, ints b) { EACH_OF(ints, a.lane[i] - b.lane[i]); }
static inline ints square(ints a) { EACH_OF(ints, a.lane[i] * a.lane[i]); }
static inline ints last(ints a) { EACH_OF(ints, a.lane[LANES - 1]); }

static inline ints running(ints a)
{
    for (int i = 1; i < LANES; i++)
        a.lane[i] += a.lane[i - 1];
    return a;
}

static inline ints without_bit(ints code, int bit, ints neighbour, ints centre)
{
    EACH_OF(ints, code.lane[i] - ((neighbour.lane[i] - centre.lane[i]) >> 31 << bit));
}

static inline floats to_floats(ints a) { EACH_OF(floats, (float)(int32_t)a.lane[i]); }
static inline floats load_floats(const float *from) { EACH_OF(floats, from[i]); }
static inline floats splat_float(float value) { EACH_OF(floats, value); }
static inline floats add_floats(floats a, floats b) { EACH_OF(floats, a.lane[i] + b.lane[i]); }
static inline floats multiply(floats a, floats b) { EACH_OF(floats, a.lane[i] * b.lane[i]); }

static inline uint32_t between(floats a, float low, float high)
{
    uint32_t lanes = 0;
    for (int i = 0; i < LANES; i++)
        lanes |= (uint32_t)((low < a.lane[i]) & (a.lane[i] < high)) << i;
    return lanes;
}

static inline floats choose_below(floats a, floats bar, floats yes, floats no)
{
    EACH_LANE {
        const float first = yes.lane[i], second = no.lane[i];
        a.lane[i] = a.lane[i] < bar.lane[i] ? first : second;
    }
    return a;
}

static inline floats choose_member(ints code, const uint32_t *subset, floats yes, floats no)
{
    for (int i = 0; i < LANES; i++)
        code.lane[i] = ~subset[code.lane[i] >> 5] >> (code.lane[i] & 31) & 1;
    return choose_below(to_floats(code), splat_float(1), yes, no);
}

static inline totals no_totals(void) { return (totals){{0}}; }

static inline totals accumulate(totals scores, floats outputs)
{
    EACH_OF(totals, scores.lane[i] + outputs.lane[i]);
}

static inline uint32_t reaching(totals scores, double threshold)
{
    uint32_t lanes = 0;
    for (int i = 0; i < LANES; i++)
        lanes |= (uint32_t)(scores.lane[i] >= threshold) << i;
    return lanes;
}

static inline void read_totals(totals scores, double *to) { memcpy(to, &scores, sizeof scores); }

#include "integral_generic.h"
