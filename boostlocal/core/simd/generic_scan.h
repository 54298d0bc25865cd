/* The soft cascade, on a vector of neighbouring windows while enough of them live. */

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

static inline int finish_alone(const uint8_t *window, const bl_head *head, ptrdiff_t weak,
                               int32_t *score)
{
    int32_t total = *score;
    for (; weak < head->length; weak++) {
        const int32_t *offsets = head->offsets + 9 * weak;
        const unsigned centre = window[offsets[0]];
        unsigned code = 0;
        for (int bit = 7; bit >= 0; bit--)
            code += code + (window[offsets[bit + 1]] >= centre);
        total += head->tables[256 * weak + code];
        if (total < head->thresholds[weak])
            return 0;
    }
    *score = total;
    return 1;
}

static ptrdiff_t scan(const uint8_t *planes, const bl_head *head, ptrdiff_t count,
                      int32_t *hit_lanes, int32_t *hit_scores)
{
    ptrdiff_t hits = 0;
    for (ptrdiff_t first = 0; first < count; first += LANES) {
        const uint8_t *windows = planes + first;
        tally scores = start();
        uint64_t alive = ~(uint64_t)0 >> (64 - LANES);
        ptrdiff_t weak = 0;
        for (; weak < head->narrow_length && !only_few(alive); weak++) {
            const int32_t *offsets = head->offsets + 9 * weak;
            const bytes centre = load(windows + offsets[0]);
            bytes code = zeros();
            for (int bit = 0; bit < 8; bit++)
                code = with_bit(code, bit, load(windows + offsets[bit + 1]), centre);
            scores = add_and_prune(scores, look_up(head->tables + 256 * weak, code),
                                   (int16_t)head->thresholds[weak]);
            alive = live_lanes(scores);
        }
        if (!alive)
            continue;
        int16_t so_far[LANES];
        read_scores(scores, so_far);
        for (; alive; alive &= alive - 1) {
            const int lane = lowest_lane(alive);
            int32_t score = so_far[lane];
            if (first + lane < count && finish_alone(windows + lane, head, weak, &score)) {
                hit_lanes[hits] = (int32_t)(first + lane);
                hit_scores[hits++] = score;
            }
        }
    }
    return hits;
}
