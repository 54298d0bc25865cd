/* Kernels that go pixel by pixel. The compiler vectorises the plain loops. */

/* Red is byte 0 of each pixel, or byte 2. Callers pass a constant, so each order gets its own loop. */
static inline void grey_of(const uint8_t *__restrict pixels, int red_at, uint8_t *__restrict grey,
                           ptrdiff_t count)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        const int r = pixels[3 * i + red_at], g = pixels[3 * i + 1], b = pixels[3 * i + 2 - red_at];
        const int sum = BL_RED_WEIGHT * r + BL_GREEN_WEIGHT * g + BL_BLUE_WEIGHT * b;
        grey[i] = (uint8_t)((sum + 16384) >> 15);
    }
}

static inline void chroma_of(const uint8_t *__restrict pixels, int red_at, uint8_t *__restrict blue,
                             uint8_t *__restrict red, ptrdiff_t count)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        const int r = pixels[3 * i + red_at], g = pixels[3 * i + 1], b = pixels[3 * i + 2 - red_at];
        blue[i] = (uint8_t)((uint16_t)(128 * b - 43 * r - 85 * g + 32895) >> 8);
        red[i] = (uint8_t)((uint16_t)(128 * r - 107 * g - 21 * b + 32895) >> 8);
    }
}

static void to_grey(const uint8_t *pixels, int is_bgr, uint8_t *grey, ptrdiff_t count)
{
#ifdef GREY_BY_SHUFFLES
    const ptrdiff_t done = grey_by_shuffles(pixels, is_bgr, grey, count);
    pixels += 3 * done;
    grey += done;
    count -= done;
#endif
    if (is_bgr)
        grey_of(pixels, 2, grey, count);
    else
        grey_of(pixels, 0, grey, count);
}

static void to_chroma(const uint8_t *pixels, int is_bgr, uint8_t *blue, uint8_t *red,
                      ptrdiff_t count)
{
#ifdef GREY_BY_SHUFFLES
    const ptrdiff_t done = chroma_by_shuffles(pixels, is_bgr, blue, red, count);
    pixels += 3 * done;
    blue += done;
    red += done;
    count -= done;
#endif
    if (is_bgr)
        chroma_of(pixels, 2, blue, red, count);
    else
        chroma_of(pixels, 0, blue, red, count);
}

static void halve(const uint8_t *__restrict top, const uint8_t *__restrict bottom,
                  uint8_t *__restrict out, ptrdiff_t count)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        uint16_t above, below; /* Pairs are read as words, which spares the compiler its shuffles. */
        memcpy(&above, top + 2 * i, sizeof above);
        memcpy(&below, bottom + 2 * i, sizeof below);
        const uint16_t sum = (uint16_t)((above & 255) + (above >> 8) + (below & 255) + (below >> 8));
        out[i] = (uint8_t)((uint16_t)(sum + 2) >> 2);
    }
}

static void average(const uint8_t *a, const uint8_t *b, uint8_t *out, ptrdiff_t count)
{
    ptrdiff_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(out + i, mean(load(a + i), load(b + i)));
    for (; i < count; i++)
        out[i] = (uint8_t)((a[i] + b[i] + 1) >> 1);
}

static void distance(const uint8_t *a, const uint8_t *b, uint8_t *out, ptrdiff_t count)
{
    ptrdiff_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(out + i, abs_diff(load(a + i), load(b + i)));
    for (; i < count; i++)
        out[i] = (uint8_t)(a[i] > b[i] ? a[i] - b[i] : b[i] - a[i]);
}

/* Each lane's code: which of eight neighbours are at least the centre, whose row comes first. */
static inline bytes code_at(const uint8_t *const *nine_rows, ptrdiff_t first)
{
    const bytes centre = load(nine_rows[0] + first);
    bytes code = zeros();
    for (int bit = 0; bit < 8; bit++)
        code = with_bit(code, bit, load(nine_rows[bit + 1] + first), centre);
    return code;
}

static void compare(const uint8_t *const *nine_rows, uint8_t *codes, ptrdiff_t count)
{
    const uint8_t *rows[9]; /* A copy, which the stores below cannot alias. */
    memcpy(rows, nine_rows, sizeof rows);
    ptrdiff_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(codes + i, code_at(rows, i));
    for (; i < count; i++) {
        unsigned code = 0;
        for (int bit = 0; bit < 8; bit++)
            code |= (unsigned)(rows[bit + 1][i] >= rows[0][i]) << bit;
        codes[i] = (uint8_t)code;
    }
}
