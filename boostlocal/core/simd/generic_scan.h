/* The soft cascade, on a batch of vectors of neighbouring windows.

   The whole batch takes a few weak classifiers at a time, in short loops without branches. Codes are
   always computed by vectors. So are outputs and scores while many windows live; after that they are
   looked up for the live windows alone. */

enum { WEAKS_PER_TURN = 4, VECTORS_PER_BATCH = 64 };
enum { MOST_WEAKS_IN_16_BITS = INT16_MAX / 128 };

typedef struct {
    uint64_t busy; /* A bit for each vector that has a live window. */
    int32_t firsts[VECTORS_PER_BATCH]; /* Each vector's first lane in the planes. */
    uint64_t alive[VECTORS_PER_BATCH];
    accumulator scores[VECTORS_PER_BATCH];
} vector_batch;

/* Some weak classifiers, and their codes for each lane of a batch. */
typedef struct {
    const int8_t *tables;
    int32_t thresholds[WEAKS_PER_TURN];
    bytes codes[WEAKS_PER_TURN][VECTORS_PER_BATCH];
    int8_t padded_tables[WEAKS_PER_TURN * 256];
} weak_turn;

/* Loops over the numbers of the bits that are set, lowest first. */
#define EACH_BIT(i, bits)                                                              \
    for (uint64_t left_##i = (bits), i = 0; left_##i && (i = lowest_bit(left_##i), 1); \
         left_##i &= left_##i - 1)

static void locate(const int32_t *__restrict reads, ptrdiff_t count, int32_t plane_size,
                   int32_t stride, int32_t *__restrict offsets)
{
    for (ptrdiff_t i = 0; i < count; i++)
        offsets[i] = reads[i] * plane_size + reads[count + i] + reads[2 * count + i] * stride;
}

static inline unsigned lowest_bit(uint64_t bits)
{
#ifdef _MSC_VER
    unsigned long bit;
    _BitScanForward64(&bit, bits);
    return bit;
#else
    return (unsigned)__builtin_ctzll(bits);
#endif
}

/* Compilers know this formula, and use an instruction for it where there is one. */
static inline int bit_count(uint64_t bits)
{
    bits -= bits >> 1 & 0x5555555555555555u;
    bits = (bits & 0x3333333333333333u) + (bits >> 2 & 0x3333333333333333u);
    return (int)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u >> 56);
}

static inline int16_t saturated(int32_t threshold)
{
    return (int16_t)(threshold < INT16_MIN ? INT16_MIN : threshold > INT16_MAX ? INT16_MAX : threshold);
}

/* Past the end of the cascade, its last weak classifier is repeated with a table of zeros. */
static inline void begin_turn(weak_turn *__restrict turn, const uint8_t *planes,
                              const bl_cascade *cascade, ptrdiff_t first_weak,
                              const vector_batch *__restrict batch)
{
    const ptrdiff_t left = cascade->length - first_weak;
    turn->tables = cascade->tables + 256 * first_weak;
    if (left < WEAKS_PER_TURN) {
        memset(turn->padded_tables, 0, sizeof turn->padded_tables);
        turn->tables = memcpy(turn->padded_tables, turn->tables, 256 * (size_t)left);
    }
    NO_UNROLL for (ptrdiff_t k = 0; k < WEAKS_PER_TURN; k++) {
        const ptrdiff_t weak = first_weak + (k < left ? k : left - 1);
        const uint8_t *rows[9];
        for (int i = 0; i < 9; i++)
            rows[i] = planes + cascade->offsets[9 * weak + i];
        turn->thresholds[k] = cascade->thresholds[weak];
        EACH_BIT(vector, batch->busy)
            turn->codes[k][vector] = code_at(rows, batch->firsts[vector]);
    }
}

/* Returns whether so many windows live that the next turn should go by vectors too. */
static inline int score_vectors(weak_turn *__restrict turn, vector_batch *__restrict batch)
{
    int16_t thresholds[WEAKS_PER_TURN];
    for (int k = 0; k < WEAKS_PER_TURN; k++) {
        thresholds[k] = saturated(turn->thresholds[k]);
        EACH_BIT(vector, batch->busy)
            turn->codes[k][vector] = look_up(turn->tables + 256 * k, turn->codes[k][vector]);
    }
    uint64_t busy = 0;
    int live = 0;
    EACH_BIT(vector, batch->busy) {
        accumulator scores = batch->scores[vector];
        for (int k = 0; k < WEAKS_PER_TURN; k++)
            scores = add_and_prune(scores, turn->codes[k][vector], thresholds[k]);
        batch->scores[vector] = scores;
        const uint64_t alive = batch->alive[vector] &= live_lanes(scores);
        busy |= (uint64_t)(alive != 0) << vector;
        live += bit_count(alive);
    }
    batch->busy = busy;
    return live > FEW_LANES * bit_count(busy);
}

/* Lists the live windows by their places, which count through the lanes of the batch. */
static inline ptrdiff_t list_windows(const vector_batch *batch, int32_t *__restrict places,
                                     int32_t *__restrict scores)
{
    ptrdiff_t count = 0;
    EACH_BIT(vector, batch->busy) {
        int16_t so_far[LANES];
        read_scores(batch->scores[vector], so_far);
        EACH_BIT(lane, batch->alive[vector]) {
            places[count] = (int32_t)(vector * LANES + lane);
            scores[count++] = so_far[lane];
        }
    }
    return count;
}

/* Drops the windows that fail from the list, and returns how many are left. */
static inline ptrdiff_t score_windows(const weak_turn *__restrict turn, vector_batch *__restrict batch,
                                      int32_t *__restrict places, int32_t *__restrict scores,
                                      ptrdiff_t count)
{
    ptrdiff_t kept = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        const int32_t place = places[i];
        const uint8_t *codes = (const uint8_t *)turn->codes + place;
        int32_t score = scores[i], margins = 0; /* Negative if any of them is. */
        for (ptrdiff_t k = 0; k < WEAKS_PER_TURN; k++) {
            score += (turn->tables + 256 * k)[codes[k * VECTORS_PER_BATCH * LANES]];
            margins |= score - turn->thresholds[k];
        }
        places[kept] = place;
        scores[kept] = score;
        kept += margins >= 0;
    }
    batch->busy = 0;
    for (ptrdiff_t i = 0; i < kept; i++)
        batch->busy |= (uint64_t)1 << ((uint32_t)places[i] / LANES);
    return kept;
}

static inline ptrdiff_t scan_batch(const uint8_t *planes, const bl_cascade *cascade,
                                   vector_batch *batch, int32_t *hit_lanes, int32_t *hit_scores)
{
    weak_turn turn;
    ptrdiff_t weak = 0;
    for (int many = 1; many && weak < cascade->length; weak += WEAKS_PER_TURN) {
        begin_turn(&turn, planes, cascade, weak, batch);
        many = score_vectors(&turn, batch) && weak + 2 * WEAKS_PER_TURN <= MOST_WEAKS_IN_16_BITS;
    }
    ptrdiff_t count = list_windows(batch, hit_lanes, hit_scores);
    for (; count && weak < cascade->length; weak += WEAKS_PER_TURN) {
        begin_turn(&turn, planes, cascade, weak, batch);
        count = score_windows(&turn, batch, hit_lanes, hit_scores, count);
    }
    for (ptrdiff_t i = 0; i < count; i++)
        hit_lanes[i] = batch->firsts[hit_lanes[i] / LANES] + hit_lanes[i] % LANES;
    return count;
}

/* Which lanes of a vector are windows, if its first is in column x. The others lie between rows. */
static inline uint64_t window_lanes(ptrdiff_t x, ptrdiff_t columns, ptrdiff_t rows, ptrdiff_t stride)
{
    uint64_t lanes = 0;
    for (ptrdiff_t start = -x; start < LANES && rows--; start += stride) {
        const ptrdiff_t end = start + columns < LANES ? start + columns : LANES;
        lanes |= (UINT64_MAX >> (64 - end)) & (UINT64_MAX << (start > 0 ? start : 0));
    }
    return lanes;
}

static ptrdiff_t scan(const uint8_t *planes, const bl_cascade *cascade, ptrdiff_t columns,
                      ptrdiff_t rows, ptrdiff_t stride, int32_t *hit_lanes, int32_t *hit_scores)
{
    ptrdiff_t hits = 0, x = 0, y = 0;
    while (y < rows && columns) {
        vector_batch batch;
        batch.busy = 0;
        for (int vector = 0; vector < VECTORS_PER_BATCH && y < rows; vector++) {
            batch.busy |= (uint64_t)1 << vector;
            batch.firsts[vector] = (int32_t)(y * stride + x);
            batch.alive[vector] = window_lanes(x, columns, rows - y, stride);
            batch.scores[vector] = start();
            for (x += LANES; x >= columns; y++) /* The next vector starts on a window. */
                x = x > stride ? x - stride : 0;
        }
        hits += scan_batch(planes, cascade, &batch, hit_lanes + hits, hit_scores + hits);
    }
    return hits;
}
