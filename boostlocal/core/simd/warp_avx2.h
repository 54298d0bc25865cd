/* Warping with AVX2's byte shuffles, for maps that hardly shrink the image, such as a rotation.
   A block of 4 x 4 outputs then reads within 7 x 7 pixels, which a few registers hold, so no pixel
   is fetched alone. The results are those of generic_warp.h. */

#define WARP_BY_SHUFFLES

enum { BLOCK = 4, SHUFFLED_TILE = 32, COPY_SIDE = 64 };
enum { SHORTEST_SHUFFLED = 3 * SHUFFLED_TILE }; /* Below this, the tiles overlap too much. */

/* One coordinate of the source, with 16 fractional bits. Each output of a block lies `pixels` and
   `fractions` beyond the least of them. */
typedef struct {
    int32_t across, down; /* The change from one output to the next. */
    int32_t least;        /* The least change over one step each way: 0 or less. */
    __m256i pixels, fractions;
} block_axis;

static inline block_axis plan_block_axis(const int64_t *map)
{
    const int32_t across = (int32_t)map[0], down = (int32_t)map[1];
    const int32_t least = (across < 0 ? across : 0) + (down < 0 ? down : 0);
    uint16_t pixels[BLOCK * BLOCK], fractions[BLOCK * BLOCK];
    for (int i = 0; i < BLOCK * BLOCK; i++) {
        const int32_t step = i % BLOCK * across + i / BLOCK * down - (BLOCK - 1) * least;
        pixels[i] = (uint16_t)(step >> 16);
        fractions[i] = (uint16_t)step;
    }
    return (block_axis){across, down, least, _mm256_loadu_si256((const void *)pixels),
                        _mm256_loadu_si256((const void *)fractions)};
}

/* For a block whose least position is `at`: gives how many pixels beyond it each output's first
   tap lies, and sets the high bytes of `shares` to the second tap's share. The sign bit is
   flipped, so that a signed comparison finds the carries. */
static inline __m256i find_block_taps(const block_axis *axis, int32_t at, __m256i *shares)
{
    const __m256i sign = _mm256_set1_epi16(-32768);
    const __m256i start = _mm256_xor_si256(_mm256_set1_epi16((int16_t)at), sign);
    const __m256i sums = _mm256_add_epi16(start, axis->fractions);
    *shares = _mm256_and_si256(_mm256_xor_si256(sums, sign), _mm256_set1_epi16(-256));
    return _mm256_sub_epi16(axis->pixels, _mm256_cmpgt_epi16(start, sums));
}

static inline __m256i eight_at(const uint8_t *pixels)
{
    return _mm256_broadcastq_epi64(_mm_loadl_epi64((const void *)pixels));
}

/* Picks pairs of neighbours among six rows of eight pixels, and mixes each. */
static inline __m256i mix_picked(const __m256i *rows, __m256i picks, __m256i shares)
{
    const __m256i first = _mm256_shuffle_epi8(_mm256_blend_epi32(rows[0], rows[1], 0xcc), picks);
    const __m256i second = _mm256_shuffle_epi8(_mm256_blend_epi32(rows[2], rows[3], 0xcc), picks);
    const __m256i third = _mm256_shuffle_epi8(_mm256_blend_epi32(rows[4], rows[5], 0xcc), picks);
    const __m256i pairs = _mm256_blendv_epi8(
        _mm256_blendv_epi8(first, second, _mm256_slli_epi16(picks, 3)), third,
        _mm256_slli_epi16(picks, 2));
    const __m256i rises = _mm256_maddubs_epi16(pairs, _mm256_set1_epi16(0x01ff));
    return _mm256_add_epi16(_mm256_slli_epi16(pairs, 8),
                            _mm256_mullo_epi16(rises, _mm256_srli_epi16(shares, 8)));
}

/* The block whose least position in the copy is (x, y), with 16 bits for each output. */
static inline __m256i warp_block(const uint8_t *copy, const block_axis *axes, int32_t x, int32_t y)
{
    const uint8_t *corner = copy + (y >> 16) * COPY_SIDE + (x >> 16);
    __m256i rows[7], rights, downs;
    for (int i = 0; i < 7; i++)
        rows[i] = eight_at(corner + i * COPY_SIDE);
    const __m256i column = find_block_taps(axes, x, &rights);
    const __m256i row = find_block_taps(axes + 1, y, &downs);
    const __m256i firsts = _mm256_add_epi16(column, _mm256_slli_epi16(row, 3));
    const __m256i picks = _mm256_add_epi16(_mm256_mullo_epi16(firsts, _mm256_set1_epi16(0x0101)),
                                           _mm256_set1_epi16(0x0100));
    const __m256i top = mix_picked(rows, picks, rights);
    const __m256i bottom = mix_picked(rows + 1, picks, rights);
    /* A fall wraps round to 65536 more, which adds `downs` to the product. */
    const __m256i rising = _mm256_cmpeq_epi16(_mm256_max_epu16(top, bottom), bottom);
    const __m256i product = _mm256_mulhi_epu16(_mm256_sub_epi16(bottom, top), downs);
    const __m256i change = _mm256_sub_epi16(product, _mm256_andnot_si256(rising, downs));
    const __m256i mixed = _mm256_add_epi16(top, change);
    return _mm256_srli_epi16(_mm256_add_epi16(mixed, _mm256_set1_epi16(128)), 8);
}

/* Stores eight blocks that lie side by side. Each half of a register holds two rows of a block. */
static inline void store_blocks(const __m256i *blocks, uint8_t *out, ptrdiff_t stride)
{
    __m256i halves[2][2]; /* The even and the odd rows, of the left and the right four blocks. */
    for (int side = 0; side < 2; side++, blocks += 4) {
        const __m256i a = _mm256_shuffle_epi32(_mm256_packus_epi16(blocks[0], blocks[1]), 0xd8);
        const __m256i b = _mm256_shuffle_epi32(_mm256_packus_epi16(blocks[2], blocks[3]), 0xd8);
        halves[0][side] = _mm256_unpacklo_epi64(a, b);
        halves[1][side] = _mm256_unpackhi_epi64(a, b);
    }
    for (int odd = 0; odd < 2; odd++, out += stride) {
        const __m256i left = halves[odd][0], right = halves[odd][1];
        _mm256_storeu_si256((void *)out, _mm256_permute2x128_si256(left, right, 0x20));
        _mm256_storeu_si256((void *)(out + 2 * stride), _mm256_permute2x128_si256(left, right, 0x31));
    }
}

/* Copies rows from (left, top) on. They may leave the image, whose edges then repeat. */
static inline void copy_around(const bl_image *image, int64_t left, int64_t top, int rows,
                               uint8_t *copy)
{
    const int64_t width = image->width, last = image->height - 1;
    for (int64_t y = top; y < top + rows; y++, copy += COPY_SIDE) {
        const uint8_t *row = image->pixels + (y < 0 ? 0 : y < last ? y : last) * width;
        if (left >= 0 && left + COPY_SIDE <= width) {
            memcpy(copy, row + left, COPY_SIDE);
        } else if (left + COPY_SIDE <= 0 || left >= width) {
            memset(copy, row[left < 0 ? 0 : width - 1], COPY_SIDE);
        } else {
            const int64_t start = left < 0 ? -left : 0;
            const int64_t stop = width - left < COPY_SIDE ? width - left : COPY_SIDE;
            memset(copy, row[0], (size_t)start);
            memcpy(copy + start, row + (left + start), (size_t)(stop - start));
            memset(copy + stop, row[width - 1], (size_t)(COPY_SIDE - stop));
        }
    }
}

/* Fills the square tile whose corner is read at (x, y). */
static inline void shuffle_tile(const bl_image *image, const block_axis *axes, int64_t x, int64_t y,
                                uint8_t *out, ptrdiff_t stride)
{
    uint8_t copy[COPY_SIDE * COPY_SIDE];
    const int64_t left = (x + (SHUFFLED_TILE - 1) * axes[0].least) >> 16;
    const int64_t top = (y + (SHUFFLED_TILE - 1) * axes[1].least) >> 16;
    const int32_t reach = (SHUFFLED_TILE - BLOCK) * (abs(axes[1].across) + abs(axes[1].down));
    copy_around(image, left, top, (reach >> 16) + 8, copy);
    const int32_t first_x = (int32_t)(x - left * 65536) + (BLOCK - 1) * axes[0].least;
    const int32_t first_y = (int32_t)(y - top * 65536) + (BLOCK - 1) * axes[1].least;
    for (int row = 0; row < SHUFFLED_TILE; row += BLOCK) {
        __m256i blocks[SHUFFLED_TILE / BLOCK];
        int32_t u = first_x + row * axes[0].down, v = first_y + row * axes[1].down;
        for (int i = 0; i < SHUFFLED_TILE / BLOCK; i++) {
            blocks[i] = warp_block(copy, axes, u, v);
            u += BLOCK * axes[0].across;
            v += BLOCK * axes[1].across;
        }
        store_blocks(blocks, out + row * stride, stride);
    }
}

/* Does the job and returns 1, or returns 0 if it is not of the kind that shuffles can do. */
static int warp_by_shuffles(const bl_image *image, const bl_warp *job, uint8_t *out)
{
    const int64_t *map = job->map;
    const int64_t longest = 5 * 65536 / (BLOCK - 1); /* Keeps the first taps within six pixels. */
    if (job->reflect || map[6] || job->width < SHORTEST_SHUFFLED ||
        job->height < SHORTEST_SHUFFLED || llabs(map[0]) + llabs(map[1]) > longest ||
        llabs(map[3]) + llabs(map[4]) > longest)
        return 0;
    const block_axis axes[2] = {plan_block_axis(map), plan_block_axis(map + 3)};
    const ptrdiff_t last_left = job->width - SHUFFLED_TILE, last_top = job->height - SHUFFLED_TILE;
    bl_image plane = *image;
    for (int c = 0; c < job->channels; c++, plane.pixels += plane.width * plane.height) {
        for (ptrdiff_t row = 0; row < job->height; row += SHUFFLED_TILE) {
            for (ptrdiff_t column = 0; column < job->width; column += SHUFFLED_TILE) {
                /* The last tiles overlap their neighbours, so that all are whole. */
                const ptrdiff_t left = column < last_left ? column : last_left;
                const ptrdiff_t top = row < last_top ? row : last_top;
                shuffle_tile(&plane, axes, map[0] * left + map[1] * top + map[2],
                             map[3] * left + map[4] * top + map[5],
                             out + c * job->plane_size + top * job->stride + left, job->stride);
            }
        }
    }
    return 1;
}
