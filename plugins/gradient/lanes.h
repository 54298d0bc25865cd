/* Loops over the eight orientations. They are in C because the compiler turns them into single
   vector operations only if it is told that the pointers do not overlap. */
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(__clang__)
#define KEEP_AS_LOOP _Pragma("GCC unroll 1") /* Unrolled first, it would stay scalar. */
#else
#define KEEP_AS_LOOP
#endif

static inline void add_votes(uint16_t *__restrict row_sum, const uint16_t *__restrict votes,
                             const uint16_t *__restrict above, uint16_t *__restrict out) {
    KEEP_AS_LOOP
    for (int b = 0; b < 8; b++) {
        row_sum[b] += votes[b];
        out[b] = above[b] + row_sum[b];
    }
}

static inline void add_block(int32_t *__restrict totals, const uint16_t *__restrict top,
                             const uint16_t *__restrict bottom, ptrdiff_t width) {
    KEEP_AS_LOOP
    for (int b = 0; b < 8; b++)
        totals[b] += (uint16_t)(bottom[width + b] - bottom[b] - top[width + b] + top[b]);
}
