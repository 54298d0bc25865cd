/* Integral images: of pixels, of their squares, and of tilted triangles. */

static inline ints values_at(const uint8_t *pixels, int squared)
{
    return squared ? square(widen(pixels)) : widen(pixels);
}

/* Makes the row below `above`. Each lane covers `step` pixels, one from each phase. */
static inline void add_row(const uint8_t *row, ptrdiff_t plane_size, ptrdiff_t lanes, int squared,
                           ptrdiff_t step, ptrdiff_t stride, uint32_t *above)
{
    uint32_t *below = above + step * stride;
    ints before = splat(0);
    for (ptrdiff_t i = 0; i < lanes; i += LANES) {
        ints own = values_at(row + i, squared);
        for (ptrdiff_t phase = 1; phase < step; phase++)
            own = add(own, values_at(row + phase * plane_size + i, squared));
        const ints through = running(own);
        ints sum = add(before, subtract(through, own));
        before = add(before, last(through));
        for (ptrdiff_t phase = 0; phase < step; phase++) {
            store(below + phase * stride + i, add(load(above + phase * stride + i), sum));
            sum = add(sum, values_at(row + phase * plane_size + i, squared));
        }
    }
}

/* A triangle's sum is the rows' running sums added up along its right side, less those along its
   left. Whatever a diagonal starts from cancels in every tilted rectangle. Both directions are
   kept for the last two rows. */
static void add_tilted_row(const bl_tables *tables, ptrdiff_t lanes, ptrdiff_t y)
{
    const ptrdiff_t stride = tables->stride, width = tables->step * stride;
    const uint32_t *above = tables->first + y * width, *below = above + width;
    uint32_t *tilted = tables->first + BL_TILTED * tables->size + (y + 1) * width;
    uint32_t *diagonals = tables->first + BL_DIAGONALS * tables->size;
    const uint32_t *old_rising = diagonals + (y & 1) * 2 * width, *old_falling = old_rising + width;
    uint32_t *new_rising = diagonals + (~y & 1) * 2 * width, *new_falling = new_rising + width;
    for (ptrdiff_t run = 0; run < width; run += stride) {
        const ptrdiff_t right = run + stride < width ? run + stride : 1;
        const ptrdiff_t left = run ? run - stride : width - stride - 1;
        for (ptrdiff_t i = 0; i < lanes; i += LANES) {
            const ints here = subtract(load(below + run + i), load(above + run + i));
            const ints before = subtract(load(below + left + i), load(above + left + i));
            const ints rising = add(load(old_rising + right + i), here);
            const ints falling = add(load(old_falling + left + i), before);
            store(tilted + run + i, subtract(rising, falling));
            store(new_rising + run + i, rising);
            store(new_falling + run + i, falling);
        }
    }
}

static void integrate(const bl_phases *pixels, ptrdiff_t lanes, ptrdiff_t height,
                      const bl_tables *tables)
{
    const ptrdiff_t step = tables->step, stride = tables->stride, size = pixels->plane_size;
    for (ptrdiff_t table = 0; table < tables->count; table++)
        memset(tables->first + table * tables->size, 0, 2 * step * stride * sizeof(uint32_t));
    for (ptrdiff_t y = 0; y < height; y++) {
        const uint8_t *row = pixels->first + y % step * step * size + y / step * pixels->stride;
        for (int squared = 0; squared < 2 && squared < tables->count; squared++) {
            uint32_t *above = tables->first + squared * tables->size + y * step * stride;
            /* With a constant step, the loops over phases unroll. */
            if (step == 1)
                add_row(row, size, lanes, squared, 1, stride, above);
            else if (step == 2)
                add_row(row, size, lanes, squared, 2, stride, above);
            else
                add_row(row, size, lanes, squared, step, stride, above);
        }
        if (tables->count > BL_TILTED)
            add_tilted_row(tables, lanes, y);
    }
}
