/* Descriptors of a region.

   The compiler vectorises the plain loops. No float is summed across lanes, so every instruction
   set rounds alike. Sides are multiples of 8, up to BL_LONGEST_SIDE. */

#define PADDED (BL_LONGEST_SIDE + 2)
enum { WORDS = LANES / 2 };

static inline int16_t magnitude(int16_t value) { return (int16_t)abs(value); }

/* Copies a region into rows of width + 2, and repeats its edges all round. */
static inline void pad_region(const uint8_t *__restrict pixels, ptrdiff_t stride, ptrdiff_t width,
                              ptrdiff_t height, int16_t *__restrict out)
{
    for (ptrdiff_t y = -1; y <= height; y++, out += width + 2) {
        const uint8_t *row = pixels + (y < 0 ? 0 : y < height ? y : height - 1) * stride;
        for (ptrdiff_t x = 0; x < width; x++)
            out[x + 1] = row[x];
        out[0] = row[0];
        out[width + 1] = row[width - 1];
    }
}

enum { ORIENTATIONS = 8, GRADIENT = 8, GREY = 9, BLUE = 10, RED = 11, CELLS = BL_CELLS * BL_CELLS };

/* Adds one row of pixels to the column sums of each channel. Callers pass a constant for
   `colour`, so grey gets a loop of its own. */
static inline void add_channel_row(const int16_t *__restrict grey, const int16_t *__restrict blue,
                                   const int16_t *__restrict red, int colour, ptrdiff_t width,
                                   int16_t (*__restrict sums)[BL_LONGEST_SIDE])
{
    const ptrdiff_t down = width + 2;
    /* Whole vectors are quicker than a scalar tail. The sums of the spare columns are dropped. */
    for (ptrdiff_t x = 0; x < (width + WORDS - 1) / WORDS * WORDS; x++) {
        /* The gradient is that of the channel where it is strongest. Chroma counts double. */
        int16_t dx = (int16_t)(grey[x + 1] - grey[x - 1]);
        int16_t dy = (int16_t)(grey[x + down] - grey[x - down]);
        int16_t best = (int16_t)(magnitude(dx) + magnitude(dy));
#define CONSIDER(chroma)                                                           \
    {                                                                              \
        const int16_t cx = (int16_t)(2 * (chroma[x + 1] - chroma[x - 1]));         \
        const int16_t cy = (int16_t)(2 * (chroma[x + down] - chroma[x - down]));   \
        const int16_t strength = (int16_t)(magnitude(cx) + magnitude(cy));         \
        const int16_t wins = (int16_t)-(strength > best);                          \
        dx = (int16_t)((cx & wins) | (dx & ~wins));                                \
        dy = (int16_t)((cy & wins) | (dy & ~wins));                                \
        best = strength > best ? strength : best;                                  \
    }
        if (colour) {
            CONSIDER(blue)
            CONSIDER(red)
        }
#undef CONSIDER
        /* It is split into a part along an axis and a part along a diagonal. */
        const int16_t across = magnitude(dx), upright = magnitude(dy);
        const int16_t both = across < upright ? across : upright;
        const int16_t level = (int16_t)(across - both), plumb = (int16_t)(upright - both);
        const int16_t slant = (int16_t)(both + (both >> 1));
        const int16_t right = (int16_t)-(dx > 0), below = (int16_t)-(dy > 0);
        sums[0][x] += level & right;
        sums[1][x] += level & ~right;
        sums[2][x] += plumb & below;
        sums[3][x] += plumb & ~below;
        sums[4][x] += slant & right & below;
        sums[5][x] += slant & right & ~below;
        sums[6][x] += slant & ~right & below;
        sums[7][x] += slant & ~right & ~below;
        sums[GRADIENT][x] += (int16_t)(level + plumb + slant);
        sums[GREY][x] += grey[x];
        sums[BLUE][x] += colour ? blue[x] : 128;
        sums[RED][x] += colour ? red[x] : 128;
    }
}

enum { ALL_CELLS = BL_CHANNELS * CELLS };

/* Sums runs of `length` columns, which fit in 16 bits. Constant lengths let the compiler vectorise it. */
static inline void sum_runs(const uint16_t *__restrict columns, int length, uint16_t *__restrict out)
{
    for (ptrdiff_t cell = 0; cell < ALL_CELLS; cell++) {
        uint16_t total = 0;
        for (ptrdiff_t i = 0; i < length; i++)
            total = (uint16_t)(total + columns[cell * length + i]);
        out[cell] = total;
    }
}

static inline void sum_pairs(const uint16_t *__restrict columns, ptrdiff_t count,
                             uint16_t *__restrict out)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        uint32_t pair; /* Reading both at once spares the compiler its shuffles. */
        memcpy(&pair, columns + 2 * i, sizeof pair);
        out[i] = (uint16_t)((pair + (pair << 16)) >> 16);
    }
}

/* Each channel's sum in each cell. */
static inline void sum_channels(const bl_patch *patch, int32_t (*__restrict totals)[CELLS])
{
    const ptrdiff_t width = patch->width, height = patch->height, rows = height / BL_CELLS;
    const int colour = patch->planes[1] != NULL;
    int16_t padded[3][PADDED * PADDED], sums[BL_CHANNELS][BL_LONGEST_SIDE] = {{0}};
    uint16_t room[2][BL_CELLS * BL_CHANNELS * BL_LONGEST_SIDE], *columns = room[0];
    for (int channel = 0; channel < (colour ? 3 : 1); channel++)
        pad_region(patch->planes[channel], patch->stride, width, height, padded[channel]);
    for (ptrdiff_t line = 0; line < BL_CELLS; line++) {
        for (ptrdiff_t y = line * rows; y < (line + 1) * rows; y++) {
            const ptrdiff_t at = (y + 1) * (width + 2) + 1;
            if (colour)
                add_channel_row(padded[0] + at, padded[1] + at, padded[2] + at, 1, width, sums);
            else
                add_channel_row(padded[0] + at, NULL, NULL, 0, width, sums);
        }
        for (ptrdiff_t channel = 0; channel < BL_CHANNELS; channel++, columns += width)
            for (ptrdiff_t x = 0; x < width; x += WORDS) {
                store((uint8_t *)(columns + x), load((const uint8_t *)(sums[channel] + x)));
                store((uint8_t *)(sums[channel] + x), zeros());
            }
    }

    /* All the columns now lie end to end, so a few long loops reduce them to cells. */
    int length = (int)width / BL_CELLS, last = 0;
    for (; length % 2 == 0; length /= 2, last = !last)
        sum_pairs(room[last], ALL_CELLS * length / 2, room[!last]);
    if (length == 3)
        sum_runs(room[last], 3, room[!last]);
    else if (length == 5)
        sum_runs(room[last], 5, room[!last]);
    else if (length > 1)
        sum_runs(room[last], length, room[!last]);
    const uint16_t *cells = room[length > 1 ? !last : last];
    for (int line = 0; line < BL_CELLS; line++)
        for (int channel = 0; channel < BL_CHANNELS; channel++, cells += BL_CELLS)
            NO_UNROLL for (ptrdiff_t i = 0; i < BL_CELLS; i++)
                totals[channel][line * BL_CELLS + i] = cells[i];
}

static void channel_features(const bl_patch *patch, float *__restrict by_cell)
{
    int32_t totals[BL_CHANNELS][CELLS];
    sum_channels(patch, totals);
    const float to_mean = (float)CELLS / (float)(patch->width * patch->height);
    int32_t across[CELLS], brightness = 0;
    float out[ALL_CELLS];
    float contrast[CELLS]; /* The mean gradient of the 3 x 3 cells around each. */
    for (int i = 0; i < CELLS; i++) {
        const int32_t *cell = totals[GRADIENT] + i;
        across[i] = cell[-(i % BL_CELLS > 0)] + cell[0] + cell[i % BL_CELLS < BL_CELLS - 1];
        brightness += totals[GREY][i];
    }
    for (int i = 0; i < CELLS; i++) {
        const int above = i < BL_CELLS ? i : i - BL_CELLS;
        const int below = i < CELLS - BL_CELLS ? i + BL_CELLS : i;
        contrast[i] = (float)(across[above] + across[i] + across[below]) * (to_mean / 9) + 4;
    }
    for (int i = 0; i < CELLS; i++)
        contrast[i] = to_mean / contrast[i];
    for (int channel = 0; channel < ORIENTATIONS; channel++)
        for (int i = 0; i < CELLS; i++)
            out[channel * CELLS + i] = sqrtf((float)totals[channel][i] * contrast[i]);
    const float exposure = (float)brightness * (0.7f * to_mean / CELLS);
    for (int i = 0; i < CELLS; i++) {
        out[GRADIENT * CELLS + i] = sqrtf((float)totals[GRADIENT][i] * to_mean) / 10;
        out[GREY * CELLS + i] = ((float)totals[GREY][i] * to_mean - exposure) / 160;
    }
    for (int channel = BLUE; channel <= RED; channel++)
        for (int i = 0; i < CELLS; i++) {
            const float tint = (float)totals[channel][i] * to_mean - 128;
            out[channel * CELLS + i] = copysignf(sqrtf(fabsf(tint) + 4) - 2, tint) / 15;
        }
    for (int i = 0; i < CELLS; i++)
        for (int channel = 0; channel < BL_CHANNELS; channel++)
            by_cell[i * BL_CHANNELS + channel] = out[channel * CELLS + i];
}

/* Filters read pairs of bytes: two neighbours in an even row, two in an odd row, and both chromas
   at half size. Each plane of pairs is rearranged so that the same place in all pools lies side by
   side. A vector then serves many pools, and pooling is a plain sum of vectors. */
enum { POOLS = BL_POOLS * BL_POOLS, PAIR_PLANES = 3, GREY_TAPS = 8, PAIR_TAPS = 4 * PAIR_PLANES };
enum { LONGEST_POOL = BL_LONGEST_SIDE / 2 / BL_POOLS };
enum { POOLED_PAIRS = (LONGEST_POOL + 1) * (LONGEST_POOL + 1) * POOLS };

static inline void pad_bytes(const uint8_t *__restrict pixels, const bl_patch *patch,
                             uint8_t (*__restrict out)[PADDED])
{
    const ptrdiff_t width = patch->width, height = patch->height;
    for (ptrdiff_t y = -1; y <= height; y++) {
        const uint8_t *row = pixels + (y < 0 ? 0 : y < height ? y : height - 1) * patch->stride;
        for (ptrdiff_t x = 0; x < width; x += 8)
            memcpy(out[y + 1] + 1 + x, row + x, 8);
        out[y + 1][0] = row[0];
        out[y + 1][width + 1] = row[width - 1];
    }
}

/* Fills rows with pairs: the means of 2 x 2 pixels of each padded chroma. */
static inline void halve_chroma(const bl_patch *patch, uint8_t (*__restrict out)[PADDED])
{
    uint8_t blue[PADDED][PADDED], red[PADDED][PADDED];
    pad_bytes(patch->planes[1], patch, blue);
    pad_bytes(patch->planes[2], patch, red);
#define MEAN(p) (uint8_t)((p[y][x] + p[y][x + 1] + p[y + 1][x] + p[y + 1][x + 1] + 2) >> 2)
    for (ptrdiff_t y = 0; y <= patch->height; y += 2)
        for (ptrdiff_t x = 0; x <= patch->width; x += 2) {
            out[y / 2][x] = MEAN(blue);
            out[y / 2][x + 1] = MEAN(red);
        }
#undef MEAN
}

static inline void arrange_by_pool(const uint8_t *__restrict pairs, ptrdiff_t stride,
                                   ptrdiff_t across, ptrdiff_t down, uint16_t *__restrict out)
{
    for (ptrdiff_t y = 0; y <= down; y++)
        for (ptrdiff_t x = 0; x <= across; x++, out += POOLS)
            for (int pool = 0; pool < POOLS; pool++)
                memcpy(out + pool, pairs + (y + pool / BL_POOLS * down) * stride
                                       + 2 * (x + pool % BL_POOLS * across), 2);
    memset(out, 0, LANES); /* A wide vector reads past the end. */
}

/* Adds the products with the grey taps or, after those, with the chroma taps. Apart, each kind fits
   in the registers. Responses wrap around in 16 bits, but filters are scaled so that those to real
   images do not. */
static inline void respond(uint16_t (*__restrict planes)[POOLED_PAIRS + WORDS], ptrdiff_t first,
                           ptrdiff_t row, int chroma, const bl_filters *filters,
                           int16_t (*__restrict responses)[WORDS])
{
    const int start = chroma ? GREY_TAPS : 0, end = chroma ? PAIR_TAPS : GREY_TAPS;
    bytes taps[PAIR_TAPS];
    for (int tap = start; tap < end; tap++)
        taps[tap] =
            load((const uint8_t *)(planes[tap / 4] + first + tap / 2 % 2 * row + tap % 2 * POOLS));
    for (int filter = 0; filter < BL_FILTERS; filter++) {
        uint8_t *response = (uint8_t *)responses[filter];
        bytes sums = chroma ? add_words(load(response), repeat_four(filters->offsets[filter])) : zeros();
        for (int tap = start; tap < end; tap++)
            sums = add_words(sums, pair_products(taps[tap], repeat_four(filters->weights[filter][tap])));
        store(response, sums);
    }
}

/* Only a response well above the mean size of all filters' counts. The sums are in 32nds. */
static inline void pool_responses(int16_t (*__restrict responses)[WORDS],
                                  uint16_t (*__restrict all)[WORDS],
                                  uint16_t (*__restrict positive)[WORDS])
{
#define EACH_WORD NO_UNROLL for (int i = 0; i < WORDS; i++)
    uint16_t means[WORDS], gains[WORDS], bars[WORDS];
    EACH_WORD means[i] = 76; /* Keeps noise in a flat region from counting. */
    for (int filter = 0; filter < BL_FILTERS; filter++)
        EACH_WORD means[i] += (uint16_t)magnitude(responses[filter][i]) / BL_FILTERS;
    EACH_WORD gains[i] = (uint16_t)(int32_t)((float)(1 << 21) / (float)means[i]);
    EACH_WORD bars[i] = (uint16_t)((uint32_t)means[i] * 45875 >> 16); /* 0.7 of the mean. */
    for (int filter = 0; filter < BL_FILTERS; filter++)
        EACH_WORD {
            const uint16_t size = (uint16_t)magnitude(responses[filter][i]);
            const uint16_t excess = (uint16_t)((size > bars[i] ? size : bars[i]) - bars[i]);
            const uint16_t part = (uint16_t)((uint32_t)excess * gains[i] >> 16);
            all[filter][i] += part;
            positive[filter][i] += part & (uint16_t)-(responses[filter][i] > 0);
        }
#undef EACH_WORD
}

static void filter_features(const bl_patch *patch, const bl_filters *filters, float *__restrict out)
{
    const ptrdiff_t across = patch->width / 2 / BL_POOLS, down = patch->height / 2 / BL_POOLS;
    const int colour = patch->planes[1] != NULL;
    uint8_t padded[PADDED][PADDED];
    uint16_t planes[PAIR_PLANES][POOLED_PAIRS + WORDS];
    pad_bytes(patch->planes[0], patch, padded);
    arrange_by_pool(padded[0], 2 * PADDED, across, down, planes[0]);
    arrange_by_pool(padded[1], 2 * PADDED, across, down, planes[1]);
    if (colour) {
        halve_chroma(patch, padded);
        arrange_by_pool(padded[0], PADDED, across, down, planes[2]);
    }

    /* A vector holds some of the pools, all of them, or all of them at two places. */
    enum { PARTS = (POOLS + WORDS - 1) / WORDS };
    uint16_t all[PARTS][BL_FILTERS][WORDS] = {{{0}}}, positive[PARTS][BL_FILTERS][WORDS] = {{{0}}};
    const ptrdiff_t row = (across + 1) * POOLS;
    for (ptrdiff_t y = 0; y < down; y++)
        for (ptrdiff_t first = 0; first < across * POOLS; first += WORDS) {
            int16_t responses[BL_FILTERS][WORDS];
            respond(planes, y * row + first, row, 0, filters, responses);
            if (colour)
                respond(planes, y * row + first, row, 1, filters, responses);
            if ((int)WORDS > POOLS && first + WORDS > across * POOLS)
                for (int filter = 0; filter < BL_FILTERS; filter++)
                    memset(responses[filter] + WORDS / 2, 0, WORDS);
            const ptrdiff_t part = first / WORDS % PARTS;
            pool_responses(responses, all[part], positive[part]);
        }

    int32_t sums[POOLS][2 * BL_FILTERS];
    for (int filter = 0; filter < BL_FILTERS; filter++)
        for (int pool = 0; pool < POOLS; pool++) {
            int32_t total = 0, above = 0;
            for (int i = pool; i < PARTS * WORDS; i += POOLS) {
                total += all[i / WORDS][filter][i % WORDS];
                above += positive[i / WORDS][filter][i % WORDS];
            }
            sums[pool][filter] = above;
            sums[pool][BL_FILTERS + filter] = total - above;
        }
    const float to_mean = 1 / (float)(32 * across * down);
    for (int pool = 0; pool < POOLS; pool++)
        for (int i = 0; i < 2 * BL_FILTERS; i++)
            out[pool * 2 * BL_FILTERS + i] = sqrtf((float)sums[pool][i] * to_mean);
}
