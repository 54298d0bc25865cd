/* Affine warping with bilinear interpolation. The output is made tile by tile, which keeps the
   reads of a rotation in the cache. Only fetching the pixels goes one by one: the compiler
   vectorises finding their places, which all channels share, and mixing them. */

enum { TILE_PIXELS = 1024, WIDEST_TILE = 64 };

/* One coordinate of the source, with 16 fractional bits. */
typedef struct {
    int64_t across, down; /* Its change from one output pixel to the next. */
    int64_t last;         /* Its value at the source's last pixel. */
    uint32_t steps[TILE_PIXELS]; /* From a tile's corner to each of its pixels, modulo 2^32. */
} warp_axis;

typedef struct {
    int width, height, count; /* The count of pixels is rounded up to whole vectors. */
    int reflect;
    warp_axis x, y;
} warp_tile;

/* Along one axis: the first of two neighbouring pixels, and the second's share out of 256. */
typedef struct {
    uint32_t first[TILE_PIXELS];
    uint16_t share[TILE_PIXELS];
} warp_taps;

static void plan_axis(warp_axis *axis, const warp_tile *tile, const int64_t *map, ptrdiff_t size)
{
    const uint32_t across = (uint32_t)map[0], down = (uint32_t)map[1];
    const int width = tile->width, count = tile->count;
    axis->across = map[0];
    axis->down = map[1];
    axis->last = (int64_t)(size - 1) << 16;
    for (int i = 0; i < width; i++)
        axis->steps[i] = (uint32_t)i * across;
    for (int done = width; done < count; done *= 2) {
        const uint32_t shift = (uint32_t)(done / width) * down;
        const int more = done < count - done ? done : count - done;
        for (int i = 0; i < more; i++)
            axis->steps[done + i] = axis->steps[i] + shift;
    }
}

/* For positions that overflow 32 bits, or that are mirrored more than once. */
static void find_distant_taps(const warp_axis *axis, const warp_tile *tile, int64_t corner,
                              warp_taps *taps)
{
    const int64_t last = axis->last, last_first = last ? (last >> 16) - 1 : 0;
    for (int i = 0; i < tile->count; i++) {
        int64_t at = corner + i % tile->width * axis->across + i / tile->width * axis->down;
        if (tile->reflect && last)
            at = last - llabs(last - llabs(at) % (2 * last));
        at = (at < 0 ? 0 : at > last ? last : at) >> 8;
        const int64_t first = at >> 8 < last_first ? at >> 8 : last_first;
        taps->first[i] = (uint32_t)first;
        taps->share[i] = (uint16_t)(at - (first << 8));
    }
}

/* The last pixel is the second of its pair, so that no pair leaves the image. */
static inline void find_near_taps(const uint32_t *__restrict steps, int count, uint32_t corner,
                                  int32_t last, int reflect, warp_taps *__restrict taps)
{
    const int32_t last_first = last ? (last >> 16) - 1 : 0;
    for (int i = 0; i < count; i++) {
        int32_t at = (int32_t)(corner + steps[i]);
        if (reflect)
            at = last - abs(last - abs(at));
        at = at < 0 ? 0 : at;
        at = (at > last ? last : at) >> 8;
        const int32_t first = at >> 8 < last_first ? at >> 8 : last_first;
        taps->first[i] = (uint32_t)first;
        taps->share[i] = (uint16_t)(at - (first << 8));
    }
}

static void find_taps(const warp_axis *axis, const warp_tile *tile, int64_t corner, warp_taps *taps)
{
    const int64_t across = axis->across * (tile->width - 1), down = axis->down * (tile->height - 1);
    const int64_t reach = llabs(across) + llabs(down), twice_middle = 2 * corner + across + down;
    const int64_t farthest = (llabs(twice_middle) + reach) / 2, last = axis->last;
    const int64_t rounded_up = llabs(axis->down) * BL_WIDEST_VECTOR; /* Covers all of `count`. */
    const int overflows = farthest + rounded_up > INT32_MAX || last > INT32_MAX;
    if (overflows || (tile->reflect && farthest > 2 * last))
        find_distant_taps(axis, tile, corner, taps);
    else if (tile->reflect)
        find_near_taps(axis->steps, tile->count, (uint32_t)corner, (int32_t)last, 1, taps);
    else
        find_near_taps(axis->steps, tile->count, (uint32_t)corner, (int32_t)last, 0, taps);
}

static inline uint64_t pair_at(const uint8_t *pixels)
{
    uint16_t pair;
    memcpy(&pair, pixels, sizeof pair);
    return pair;
}

/* Mix the two pixels at each offset, and the two below them. */
static inline void mix_across(const bl_image *image, const uint32_t *__restrict offsets,
                              const uint16_t *__restrict shares, int count,
                              uint16_t *__restrict tops, uint16_t *__restrict bottoms)
{
    const uint8_t *top = image->pixels, *bottom = top + (image->height > 1 ? image->width : 0);
    if (image->width == 1) {
        for (int i = 0; i < count; i++) {
            tops[i] = (uint16_t)(top[offsets[i]] << 8);
            bottoms[i] = (uint16_t)(bottom[offsets[i]] << 8);
        }
        return;
    }
    /* Four pairs are joined in a register, since narrow stores are slow. */
    const uint16_t one = 1;
    const int little_endian = *(const uint8_t *)&one;
    for (ptrdiff_t start = 0; start < count; start += 4) {
        uint64_t above = 0, below = 0;
        for (int i = 0; i < 4; i++) {
            const int shift = 16 * (little_endian ? i : 3 - i);
            above |= pair_at(top + offsets[start + i]) << shift;
            below |= pair_at(bottom + offsets[start + i]) << shift;
        }
        memcpy(tops + start, &above, sizeof above);
        memcpy(bottoms + start, &below, sizeof below);
    }
    const int left = little_endian ? 0 : 8, right = 8 - left;
    for (int i = 0; i < count; i++) {
        const uint16_t share = shares[i], rest = (uint16_t)(256 - share);
        tops[i] = (uint16_t)((tops[i] >> left & 255) * rest + (tops[i] >> right & 255) * share);
        bottoms[i] =
            (uint16_t)((bottoms[i] >> left & 255) * rest + (bottoms[i] >> right & 255) * share);
    }
}

/* Fills a tile of each channel, whose corner is read at (x, y). */
static void warp_one_tile(const bl_image *image, const bl_warp *job, const warp_tile *tile,
                          int64_t x, int64_t y, uint8_t (*__restrict out)[TILE_PIXELS])
{
    const int64_t spread = job->map[6];
    const int count = tile->count, sides = spread ? 2 : 1;
    const uint32_t stride = (uint32_t)image->width;
    warp_taps columns[2], rows[2];
    uint32_t offsets[TILE_PIXELS], totals[BL_MOST_CHANNELS][TILE_PIXELS];
    uint16_t tops[TILE_PIXELS], bottoms[TILE_PIXELS];
    for (int side = 0; side < sides; side++) {
        find_taps(&tile->x, tile, side ? x + spread : x - spread, columns + side);
        find_taps(&tile->y, tile, side ? y + spread : y - spread, rows + side);
    }
    for (int tap = 0; tap < sides * sides; tap++) {
        const warp_taps *column = columns + tap % 2, *row = rows + tap / 2;
        for (int i = 0; i < count; i++)
            offsets[i] = row->first[i] * stride + column->first[i];
        bl_image plane = *image;
        for (int c = 0; c < job->channels; c++, plane.pixels += plane.width * plane.height) {
            mix_across(&plane, offsets, column->share, count, tops, bottoms);
            if (!spread) {
                for (int i = 0; i < count; i++)
                    out[c][i] = mix_rows(tops[i], bottoms[i], row->share[i]);
                continue;
            }
            if (tap == 0)
                memset(totals[c], 0, (size_t)count * sizeof(uint32_t));
            for (int i = 0; i < count; i++)
                totals[c][i] += (uint32_t)tops[i] * (uint16_t)(256 - row->share[i]) +
                                (uint32_t)bottoms[i] * row->share[i];
            if (tap == 3)
                for (int i = 0; i < count; i++)
                    out[c][i] = (uint8_t)((totals[c][i] + (1 << 17)) >> 18);
        }
    }
}

/* For a short row of unknown length, GCC makes memcpy a string instruction, which starts slowly. */
static inline void copy_row(uint8_t *to, const uint8_t *from, ptrdiff_t count)
{
    if (count < 16) {
        memcpy(to, from, (size_t)count);
        return;
    }
    for (ptrdiff_t done = 0; done < count; done += 16) {
        const ptrdiff_t start = done < count - 16 ? done : count - 16;
        memcpy(to + start, from + start, 16);
    }
}

/* The size of the fewest equal parts, of at most `most`, that cover `total`. */
static inline int even_part(ptrdiff_t total, int most)
{
    const ptrdiff_t parts = (total + most - 1) / most;
    return (int)((total + parts - 1) / parts);
}

static void warp(const bl_image *image, const bl_warp *job, uint8_t *out)
{
#ifdef WARP_BY_SHUFFLES
    if (warp_by_shuffles(image, job, out))
        return;
#endif
    const int64_t *map = job->map;
    uint8_t made[BL_MOST_CHANNELS][TILE_PIXELS];
    warp_tile tile;
    tile.width = even_part(job->width, WIDEST_TILE);
    tile.height = even_part(job->height, TILE_PIXELS / tile.width);
    tile.count = (tile.width * tile.height + LANES - 1) / LANES * LANES;
    tile.reflect = job->reflect;
    plan_axis(&tile.x, &tile, map, image->width);
    plan_axis(&tile.y, &tile, map + 3, image->height);
    for (ptrdiff_t top = 0; top < job->height; top += tile.height) {
        for (ptrdiff_t left = 0; left < job->width; left += tile.width) {
            warp_one_tile(image, job, &tile, map[0] * left + map[1] * top + map[2],
                          map[3] * left + map[4] * top + map[5], made);
            const ptrdiff_t width = job->width - left < tile.width ? job->width - left : tile.width;
            for (int c = 0; c < job->channels; c++)
                for (int y = 0; y < tile.height && top + y < job->height; y++)
                    copy_row(out + c * job->plane_size + (top + y) * job->stride + left,
                             made[c] + y * tile.width, width);
        }
    }
}
