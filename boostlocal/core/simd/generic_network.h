/* One layer of a network, on bytes. Sums are exact, so every instruction set gives the same. */

enum { ROWS_AT_ONCE = 4, UNIT_VECTORS = 4 * BL_UNITS_AT_ONCE / LANES };

/* The weighted sums of a few places, each for one block of units. */
static inline void weighted_sums(const uint8_t *const *places, const bl_layer *layer,
                                 const int8_t *weights, int32_t (*out)[BL_UNITS_AT_ONCE])
{
    bytes sums[ROWS_AT_ONCE][UNIT_VECTORS];
    for (int row = 0; row < ROWS_AT_ONCE; row++)
        for (int i = 0; i < UNIT_VECTORS; i++)
            sums[row][i] = zeros();
    for (ptrdiff_t read = 0; read < layer->reads; read++, weights += 4 * BL_UNITS_AT_ONCE) {
        const ptrdiff_t offset = layer->offsets[read];
        for (int row = 0; row < ROWS_AT_ONCE; row++) {
            const bytes inputs = repeat_four(places[row] + offset);
            for (int i = 0; i < UNIT_VECTORS; i++) {
                const bytes pairs = pair_products(inputs, load((const uint8_t *)weights + i * LANES));
                sums[row][i] = add_word_pairs(sums[row][i], pairs);
            }
        }
    }
    for (int row = 0; row < ROWS_AT_ONCE; row++)
        for (int i = 0; i < UNIT_VECTORS; i++)
            store((uint8_t *)out[row] + i * LANES, sums[row][i]);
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
        for (ptrdiff_t unit = 0; unit < layer->units; unit += BL_UNITS_AT_ONCE) {
            int32_t sums[ROWS_AT_ONCE][BL_UNITS_AT_ONCE];
            weighted_sums(places, layer, layer->weights + unit * 4 * layer->reads, sums);
            float scaled[ROWS_AT_ONCE * BL_UNITS_AT_ONCE];
            uint8_t rectified[ROWS_AT_ONCE * BL_UNITS_AT_ONCE];
            for (int row = 0; row < ROWS_AT_ONCE; row++)
                scale_sums(sums[row], layer->scales + unit, layer->biases + unit,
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
