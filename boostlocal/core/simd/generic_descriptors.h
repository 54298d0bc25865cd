/* Descriptors of a region, and the products that a network forms of them.

   The compiler vectorises the plain loops. No float is summed across lanes, so every instruction
   set rounds alike. Sides are multiples of 8, up to BL_LONGEST_SIDE. */

#define PADDED (BL_LONGEST_SIDE + 2)

static inline int16_t magnitude(int16_t value) { return (int16_t)(value < 0 ? -value : value); }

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

/* Adds one row of pixels to the column sums of each channel. */
static inline void add_channel_row(const int16_t *__restrict grey, const int16_t *__restrict blue,
                                   const int16_t *__restrict red, ptrdiff_t width,
                                   int16_t (*__restrict sums)[BL_LONGEST_SIDE])
{
    const ptrdiff_t down = width + 2;
    for (ptrdiff_t x = 0; x < width; x++) {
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
        CONSIDER(blue)
        CONSIDER(red)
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
        sums[BLUE][x] += blue[x];
        sums[RED][x] += red[x];
    }
}

/* Sums runs of `length` columns. Constant lengths let the compiler vectorise it. */
static inline void sum_runs(const int16_t *__restrict columns, int length, int32_t *__restrict out)
{
    for (int cell = 0; cell < BL_CELLS; cell++) {
        int32_t total = 0;
        for (int i = 0; i < length; i++)
            total += columns[cell * length + i];
        out[cell] = total;
    }
}

static void channel_features(const bl_patch *patch, float *__restrict out)
{
    const ptrdiff_t width = patch->width, height = patch->height, rows = height / BL_CELLS;
    int16_t padded[3][PADDED * PADDED];
    int32_t totals[BL_CHANNELS][CELLS];
    for (int channel = 0; channel < 3; channel++) {
        if (patch->planes[channel])
            pad_region(patch->planes[channel], patch->stride, width, height, padded[channel]);
        else
            for (ptrdiff_t i = 0; i < (width + 2) * (height + 2); i++)
                padded[channel][i] = 128;
    }
    for (ptrdiff_t line = 0; line < BL_CELLS; line++) {
        int16_t sums[BL_CHANNELS][BL_LONGEST_SIDE] = {{0}};
        for (ptrdiff_t y = line * rows; y < (line + 1) * rows; y++) {
            const ptrdiff_t first = (y + 1) * (width + 2) + 1;
            add_channel_row(padded[0] + first, padded[1] + first, padded[2] + first, width, sums);
        }
        for (int channel = 0; channel < BL_CHANNELS; channel++) {
            if (width == 4 * BL_CELLS)
                sum_runs(sums[channel], 4, totals[channel] + line * BL_CELLS);
            else
                sum_runs(sums[channel], (int)width / BL_CELLS, totals[channel] + line * BL_CELLS);
        }
    }

    const float to_mean = (float)CELLS / (float)(width * height);
    int32_t across[CELLS], brightness = 0;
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
}

/* Fills rows of width + 1 with the means of 2 x 2 pixels of a padded region, less 128. */
static inline void halve_padded(const int16_t *__restrict padded, ptrdiff_t width, ptrdiff_t height,
                                int16_t *__restrict out)
{
    for (ptrdiff_t y = 0; y <= height; y++, out += width + 1) {
        const int16_t *top = padded + 2 * y * (2 * width + 2), *bottom = top + 2 * width + 2;
        for (ptrdiff_t x = 0; x <= width; x++)
            out[x] = (int16_t)(
                ((top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1] + 2) >> 2) - 128);
    }
}

/* Responses wrap around in 16 bits. Filters are scaled so that real images stay within them. */
static inline void add_taps(const int16_t *pixels, ptrdiff_t stride, int side,
                            const int16_t *__restrict weights, int16_t *__restrict responses)
{
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++, weights += BL_FILTERS) {
            const int16_t pixel = pixels[y * stride + x];
            NO_UNROLL for (int i = 0; i < BL_FILTERS; i++)
                responses[i] = (int16_t)(responses[i] + pixel * weights[i]);
        }
}

static void filter_features(const bl_patch *patch, const int16_t *__restrict weights,
                            float *__restrict out)
{
    enum { POOLS = BL_POOLS * BL_POOLS, SIZE = 2 * BL_FILTERS };
    const ptrdiff_t width = patch->width, columns = width / 2, rows = patch->height / 2;
    const int colour = patch->planes[1] != NULL;
    int16_t grey[PADDED * PADDED], chroma[2][PADDED * PADDED / 4];
    for (int channel = 1; channel < 3 && colour; channel++) {
        pad_region(patch->planes[channel], patch->stride, width, patch->height, grey);
        halve_padded(grey, columns, rows, chroma[channel - 1]);
    }
    pad_region(patch->planes[0], patch->stride, width, patch->height, grey);

    const ptrdiff_t across = columns / BL_POOLS, down = rows / BL_POOLS;
    float *whole = out + POOLS * SIZE;
    memset(whole, 0, SIZE * sizeof(float));
    for (ptrdiff_t pool = 0; pool < POOLS; pool++) {
        const ptrdiff_t left = pool % BL_POOLS * across, top = pool / BL_POOLS * down;
        int16_t responses[BL_LONGEST_SIDE * BL_LONGEST_SIDE / 4 / POOLS][BL_FILTERS];
        float gains[BL_LONGEST_SIDE * BL_LONGEST_SIDE / 4 / POOLS], sums[SIZE] = {0};
        ptrdiff_t count = 0;
        for (ptrdiff_t y = top; y < top + down; y++)
            for (ptrdiff_t x = left; x < left + across; x++, count++) {
                int16_t own[BL_FILTERS] = {0};
                add_taps(grey + 2 * (y * (width + 2) + x), width + 2, 4, weights, own);
                for (int channel = 0; channel < 2 && colour; channel++)
                    add_taps(chroma[channel] + y * (columns + 1) + x, columns + 1, 2,
                             weights + (16 + 4 * channel) * BL_FILTERS, own);
                int32_t energy = 0;
                NO_UNROLL for (int i = 0; i < BL_FILTERS; i++)
                    energy += (uint16_t)magnitude(own[i]);
                gains[count] = BL_FILTERS / (float)(energy + 60 * BL_FILTERS);
                memcpy(responses[count], own, sizeof own);
            }
        /* Only a response well above the mean size of its neighbours counts, with its sign. */
        for (ptrdiff_t position = 0; position < count; position++)
            NO_UNROLL for (int i = 0; i < BL_FILTERS; i++) {
                const float value = (float)responses[position][i] * gains[position];
                const float above = value - 0.7f, below = -0.7f - value;
                sums[i] += above + fabsf(above);
                sums[BL_FILTERS + i] += below + fabsf(below);
            }
        for (int i = 0; i < SIZE; i++) {
            const float mean = sums[i] * (0.5f / (float)count);
            out[pool * SIZE + i] = sqrtf(mean);
            whole[i] += mean;
        }
    }
    for (int i = 0; i < SIZE; i++)
        whole[i] = sqrtf(whole[i] / POOLS);
}

static void dot_products(const int16_t *__restrict first, const int16_t *__restrict second,
                         const int16_t *__restrict weights, ptrdiff_t size, int32_t *out)
{
    const int16_t *a = weights, *b = a + size, *c = b + size, *d = c + size;
    int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        s0 += first[i] * a[i], s1 += first[i] * b[i], s2 += first[i] * c[i], s3 += first[i] * d[i];
        s4 += second[i] * a[i], s5 += second[i] * b[i], s6 += second[i] * c[i], s7 += second[i] * d[i];
    }
    out[0] = s0, out[1] = s1, out[2] = s2, out[3] = s3;
    out[4] = s4, out[5] = s5, out[6] = s6, out[7] = s7;
}
