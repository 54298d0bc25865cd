/* The soft cascade, on a vector of neighbouring windows while enough of them live. */

#define WEAKS_PER_RUN 128 /* The most weak classifiers between two checks against overflow. */

static void locate(const int32_t *__restrict reads, ptrdiff_t count, int32_t plane_size,
                   int32_t stride, int32_t *__restrict offsets)
{
    for (ptrdiff_t i = 0; i < count; i++)
        offsets[i] = reads[i] * plane_size + reads[count + i] + reads[2 * count + i] * stride;
}

static inline int only_few(uint64_t lanes)
{
    for (int i = 0; i < FEW_LANES; i++)
        lanes &= lanes - 1;
    return !lanes;
}

static inline int lowest_lane(uint64_t lanes)
{
#ifdef _MSC_VER
    unsigned long lane;
    _BitScanForward64(&lane, lanes);
    return (int)lane;
#else
    return __builtin_ctzll(lanes);
#endif
}

/* Takes one window through the remaining weak classifiers, and returns whether it passes. */
static inline int finish_scalar(const uint8_t *window, const bl_cascade *cascade, ptrdiff_t weak,
                                int32_t *score)
{
    int32_t total = *score;
    for (; weak < cascade->length; weak++) {
        const int32_t *offsets = cascade->offsets + 9 * weak;
        const unsigned centre = window[offsets[0]];
        unsigned code = 0;
        for (int bit = 7; bit >= 0; bit--)
            code += code + (window[offsets[bit + 1]] >= centre);
        total += cascade->tables[256 * weak + code];
        if (total < cascade->thresholds[weak])
            return 0;
    }
    *score = total;
    return 1;
}

static inline int16_t saturated(int32_t threshold)
{
    return (int16_t)(threshold < INT16_MIN ? INT16_MIN : threshold > INT16_MAX ? INT16_MAX : threshold);
}

/* Whether another run of weak classifiers is sure to keep these lanes within 16 bits. */
static inline int cannot_overflow(const int16_t *scores, uint64_t alive)
{
    for (; alive; alive &= alive - 1) {
        const int score = scores[lowest_lane(alive)];
        if ((score < 0 ? -score : score) >= INT16_MAX - 128 * WEAKS_PER_RUN)
            return 0;
    }
    return 1;
}

/* Takes one vector of windows through a run of weak classifiers, or until few are left. */
static inline accumulator advance(accumulator scores, const uint8_t *windows,
                                  const bl_cascade *cascade, ptrdiff_t *next_weak)
{
    ptrdiff_t weak = *next_weak;
    const ptrdiff_t end = cascade->length - weak > WEAKS_PER_RUN ? weak + WEAKS_PER_RUN
                                                                 : cascade->length;
    do {
        const int32_t *offsets = cascade->offsets + 9 * weak;
        const bytes centre = load(windows + offsets[0]);
        bytes code = zeros();
        for (int bit = 0; bit < 8; bit++)
            code = with_bit(code, bit, load(windows + offsets[bit + 1]), centre);
        scores = add_and_prune(scores, look_up(cascade->tables + 256 * weak, code),
                               saturated(cascade->thresholds[weak]));
    } while (++weak < end && !only_few(live_lanes(scores)));
    *next_weak = weak;
    return scores;
}

static ptrdiff_t scan(const uint8_t *planes, const bl_cascade *cascade, ptrdiff_t count,
                      int32_t *hit_lanes, int32_t *hit_scores)
{
    ptrdiff_t hits = 0;
    for (ptrdiff_t first = 0; first < count; first += LANES) {
        accumulator scores = start();
        int16_t so_far[LANES];
        uint64_t alive;
        ptrdiff_t weak = 0;
        do {
            scores = advance(scores, planes + first, cascade, &weak);
            alive = live_lanes(scores);
            read_scores(scores, so_far);
        } while (weak < cascade->length && !only_few(alive) && cannot_overflow(so_far, alive));
        for (; alive; alive &= alive - 1) {
            const ptrdiff_t lane = first + lowest_lane(alive);
            int32_t score = so_far[lane - first];
            if (lane < count && finish_scalar(planes + lane, cascade, weak, &score)) {
                hit_lanes[hits] = (int32_t)lane;
                hit_scores[hits++] = score;
            }
        }
    }
    return hits;
}
