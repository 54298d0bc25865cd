/* Vector primitives in plain C: short loops that a compiler can map to any vector unit. */
#include "kernels.h"

#define KERNELS bl_portable
#define INTEGRAL_KERNELS bl_integral_portable
#define NAME "portable"
#define LANES 16
#define FEW_LANES 12

typedef union {
    uint8_t lane[LANES];
    uint16_t word[LANES / 2];
    uint32_t four[LANES / 4];
} bytes;

typedef struct {
    int16_t score[LANES];
    uint8_t alive[LANES];
} accumulator;

static inline bytes load(const uint8_t *from)
{
    bytes loaded;
    memcpy(loaded.lane, from, LANES);
    return loaded;
}

static inline void store(uint8_t *to, bytes values) { memcpy(to, values.lane, LANES); }

static inline bytes zeros(void) { return (bytes){{0}}; }

static inline bytes mean(bytes a, bytes b)
{
    EACH_LANE a.lane[i] = (uint8_t)((a.lane[i] + b.lane[i] + 1) >> 1);
    return a;
}

static inline bytes abs_diff(bytes a, bytes b)
{
    EACH_LANE {
        const uint8_t high = a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i];
        const uint8_t low = a.lane[i] > b.lane[i] ? b.lane[i] : a.lane[i];
        a.lane[i] = (uint8_t)(high - low);
    }
    return a;
}

static inline bytes with_bit(bytes code, int bit, bytes neighbour, bytes centre)
{
    const uint8_t value = (uint8_t)(1 << bit);
    EACH_LANE code.lane[i] |= (uint8_t)(-(neighbour.lane[i] >= centre.lane[i]) & value);
    return code;
}

static inline bytes look_up(const int8_t *table, bytes code)
{
    for (int i = 0; i < LANES; i++)
        code.lane[i] = (uint8_t)table[code.lane[i]];
    return code;
}

static inline bytes repeat_four(const void *from)
{
    bytes repeated;
    uint32_t four;
    memcpy(&four, from, 4);
    for (int i = 0; i < LANES / 4; i++)
        repeated.four[i] = four;
    return repeated;
}

/* Shifts take the lanes apart, since compilers vectorise those better than reads at a stride. */
static inline bytes pair_products(bytes a, bytes b)
{
    NO_UNROLL for (int i = 0; i < LANES / 2; i++)
        a.word[i] = (uint16_t)((a.word[i] & 255) * ((int16_t)(b.word[i] << 8) >> 8)
                               + (a.word[i] >> 8) * ((int16_t)b.word[i] >> 8));
    return a;
}

static inline bytes add_words(bytes a, bytes b)
{
    NO_UNROLL for (int i = 0; i < LANES / 2; i++)
        a.word[i] = (uint16_t)(a.word[i] + b.word[i]);
    return a;
}

static inline bytes add_dot_products(bytes sums, bytes a, bytes b)
{
    const bytes words = pair_products(a, b);
    NO_UNROLL for (int i = 0; i < LANES / 4; i++)
        sums.four[i] += (uint32_t)(((int32_t)(words.four[i] << 16) >> 16) + ((int32_t)words.four[i] >> 16));
    return sums;
}

static inline accumulator start(void)
{
    accumulator scores = {{0}, {0}};
    EACH_LANE scores.alive[i] = 1;
    return scores;
}

static inline accumulator add_and_prune(accumulator scores, bytes outputs, int16_t threshold)
{
    EACH_LANE {
        scores.score[i] = (int16_t)(scores.score[i] + (int8_t)outputs.lane[i]);
        scores.alive[i] &= (uint8_t)(scores.score[i] >= threshold);
    }
    return scores;
}

static inline uint64_t live_lanes(accumulator scores)
{
    /* Byte i of this constant is 2^(7 - i), so in either byte order the product gathers
       the eight flags of a word in its top byte, first flag lowest. */
    static const uint8_t gather[8] = {128, 64, 32, 16, 8, 4, 2, 1};
    uint64_t words[2], factor;
    memcpy(words, scores.alive, LANES);
    memcpy(&factor, gather, 8);
    return words[0] * factor >> 56 | words[1] * factor >> 56 << 8;
}

static inline void read_scores(accumulator scores, int16_t *to)
{
    memcpy(to, scores.score, sizeof scores.score);
}

#include "generic.h"
