/* One layer of a network, on bytes. Sums are exact, so every instruction set gives the same. */

/* At least eight vectors of sums grow side by side, since each addition waits for the last one. */
enum { ROWS_AT_ONCE = 4, BLOCK_VECTORS = 4 * BL_UNITS_AT_ONCE / LANES };
enum { BLOCKS_AT_ONCE = BLOCK_VECTORS > 1 ? 1 : 2, UNIT_VECTORS = BLOCKS_AT_ONCE * BLOCK_VECTORS };

/* The weighted sums of a few places, for the blocks of units from `unit` on. The layer's last block
   fills the spare ones. */
static inline void weighted_sums(const uint8_t *const *places, const bl_layer *layer, ptrdiff_t unit,
                                 int32_t (*out)[ROWS_AT_ONCE][BL_UNITS_AT_ONCE])
{
    const uint8_t *weights[UNIT_VECTORS];
    bytes sums[ROWS_AT_ONCE][UNIT_VECTORS];
    for (int i = 0; i < UNIT_VECTORS; i++) {
        const ptrdiff_t own = unit + i / BLOCK_VECTORS * BL_UNITS_AT_ONCE;
        weights[i] = (const uint8_t *)layer->weights + i % BLOCK_VECTORS * LANES
                     + (i < BLOCK_VECTORS || own < layer->units ? own : unit) * 4 * layer->reads;
        for (int row = 0; row < ROWS_AT_ONCE; row++)
            sums[row][i] = zeros();
    }
    for (ptrdiff_t read = 0; read < layer->reads; read++) {
        const ptrdiff_t offset = layer->offsets[read];
        for (int row = 0; row < ROWS_AT_ONCE; row++) {
            const bytes inputs = repeat_four(places[row] + offset);
            for (int i = 0; i < UNIT_VECTORS; i++)
                sums[row][i] = add_dot_products(sums[row][i], inputs,
                                                load(weights[i] + read * 4 * BL_UNITS_AT_ONCE));
        }
    }
    for (int row = 0; row < ROWS_AT_ONCE; row++)
        for (int i = 0; i < UNIT_VECTORS; i++)
            store((uint8_t *)out[i / BLOCK_VECTORS][row] + i % BLOCK_VECTORS * LANES, sums[row][i]);
}

static inline void scale_sums(const int32_t *__restrict sums, const float *__restrict scales,
                              const float *__restrict biases, float *__restrict out)
{
    NO_UNROLL for (int i = 0; i < BL_UNITS_AT_ONCE; i++)
        out[i] = (float)sums[i] * scales[i] + biases[i];
}

/* Rounds down and clips; NaN gives 0. Compilers turn a choice between floats into a branch, so the
   choice is made between their bits, which are in the same order. */
static inline uint8_t clipped_byte(float value)
{
    enum { BITS_OF_255 = 0x437f0000 };
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits &= -(value > 0);
    bits = bits < BITS_OF_255 ? bits : BITS_OF_255;
    memcpy(&value, &bits, sizeof bits);
    return (uint8_t)(int32_t)value;
}

static void quantise(const float *__restrict values, float low, float factor,
                     uint8_t *__restrict out, ptrdiff_t count)
{
    for (ptrdiff_t i = 0; i < count; i++)
        out[i] = clipped_byte((values[i] - low) * factor);
}

static void run_layer(const bl_layer *layer, uint8_t *values, ptrdiff_t stride, ptrdiff_t count,
                      float *outputs)
{
    const ptrdiff_t total = count * layer->places;
    ptrdiff_t sample = 0, place = 0;
    for (ptrdiff_t first = 0; first < total; first += ROWS_AT_ONCE) {
        const uint8_t *places[ROWS_AT_ONCE];
        ptrdiff_t targets[ROWS_AT_ONCE];
        for (int row = 0; row < ROWS_AT_ONCE; row++) { /* The last place fills the spare rows. */
            places[row] = values + sample * stride + layer->origins[place];
            targets[row] = outputs ? (sample * layer->places + place) * layer->units
                                   : sample * stride + layer->target + place * layer->units;
            if (first + row + 1 < total && ++place == layer->places) {
                place = 0;
                sample++;
            }
        }
        int32_t sums[BLOCKS_AT_ONCE][ROWS_AT_ONCE][BL_UNITS_AT_ONCE];
        for (ptrdiff_t unit = 0; unit < layer->units; unit += BL_UNITS_AT_ONCE) {
            const size_t block = (size_t)unit / BL_UNITS_AT_ONCE % BLOCKS_AT_ONCE;
            if (!block)
                weighted_sums(places, layer, unit, sums);
            float scaled[ROWS_AT_ONCE * BL_UNITS_AT_ONCE];
            uint8_t rectified[ROWS_AT_ONCE * BL_UNITS_AT_ONCE];
            for (int row = 0; row < ROWS_AT_ONCE; row++)
                scale_sums(sums[block][row], layer->scales + unit, layer->biases + unit,
                           scaled + row * BL_UNITS_AT_ONCE);
            for (int i = 0; i < ROWS_AT_ONCE * BL_UNITS_AT_ONCE; i++)
                rectified[i] = clipped_byte(scaled[i]);
            for (int row = 0; row < ROWS_AT_ONCE; row++) {
                const ptrdiff_t from = row * BL_UNITS_AT_ONCE, to = targets[row] + unit;
                if (outputs)
                    memcpy(outputs + to, scaled + from, BL_UNITS_AT_ONCE * sizeof *scaled);
                else
                    memcpy(values + to, rectified + from, BL_UNITS_AT_ONCE);
            }
        }
    }
}
