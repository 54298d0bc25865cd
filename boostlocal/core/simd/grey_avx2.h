/* Conversion to grey and chroma with AVX2's byte shuffles. The compiler's own vectors spend most of
   their time on parting the three colours. The results are those of generic_pixels.h. */

#define GREY_BY_SHUFFLES

/* The grey of eight pixels, in 32 bits each. It reads four bytes beyond them. */
static inline __m256i grey_of_eight(const uint8_t *pixels, int is_bgr)
{
    const __m256i both = _mm256_loadu2_m128i((const void *)(pixels + 12), (const void *)pixels);
    const __m256i outer = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, -1, 2, -1, 3, -1, 5, -1, 6, -1, 8, -1, 9, -1, 11, -1));
    const __m256i middle = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(1, -1, -1, -1, 4, -1, -1, -1, 7, -1, -1, -1, 10, -1, -1, -1));
    const __m256i weights = _mm256_set1_epi32(is_bgr ? BL_RED_WEIGHT << 16 | BL_BLUE_WEIGHT
                                                     : BL_BLUE_WEIGHT << 16 | BL_RED_WEIGHT);
    const __m256i sums = _mm256_add_epi32(
        _mm256_madd_epi16(_mm256_shuffle_epi8(both, outer), weights),
        _mm256_madd_epi16(_mm256_shuffle_epi8(both, middle), _mm256_set1_epi32(BL_GREEN_WEIGHT)));
    return _mm256_srli_epi32(_mm256_add_epi32(sums, _mm256_set1_epi32(16384)), 15);
}

/* Converts all but the last few pixels, and returns how many that was. */
static inline ptrdiff_t grey_by_shuffles(const uint8_t *pixels, int is_bgr, uint8_t *grey,
                                         ptrdiff_t count)
{
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7); /* Undoes packing by halves. */
    ptrdiff_t done = 0;
    for (; done + 34 <= count; done += 32, pixels += 96) {
        const __m256i packed = _mm256_packus_epi16(
            _mm256_packs_epi32(grey_of_eight(pixels, is_bgr), grey_of_eight(pixels + 24, is_bgr)),
            _mm256_packs_epi32(grey_of_eight(pixels + 48, is_bgr), grey_of_eight(pixels + 72, is_bgr)));
        _mm256_storeu_si256((void *)(grey + done), _mm256_permutevar8x32_epi32(packed, order));
    }
    return done;
}

/* One chroma of sixteen pixels, in 16 bits each. The weights are negated, since 128 is no int8. */
static inline __m256i chroma_of_sixteen(__m256i outer, __m256i green, int is_bgr, char r, char g,
                                        char b)
{
    const __m256i weights =
        _mm256_unpacklo_epi8(_mm256_set1_epi8(is_bgr ? b : r), _mm256_set1_epi8(is_bgr ? r : b));
    const __m256i sums = _mm256_add_epi16(_mm256_maddubs_epi16(outer, weights),
                                          _mm256_maddubs_epi16(green, _mm256_set1_epi8(g)));
    return _mm256_srli_epi16(_mm256_sub_epi16(_mm256_set1_epi16(32895 - 65536), sums), 8);
}

/* Two bytes from each of sixteen pixels. Of every eight, the first four come from one load, and the
   others from one that starts eight bytes later. */
static inline __m256i pairs_of_sixteen(const uint8_t *pixels, __m128i picks)
{
    const __m256i both = _mm256_broadcastsi128_si256(picks);
    const __m256i early = _mm256_loadu2_m128i((const void *)(pixels + 24), (const void *)pixels);
    const __m256i late = _mm256_loadu2_m128i((const void *)(pixels + 32), (const void *)(pixels + 8));
    return _mm256_blend_epi32(_mm256_shuffle_epi8(early, both), _mm256_shuffle_epi8(late, both), 0xcc);
}

/* As grey_by_shuffles. */
static inline ptrdiff_t chroma_by_shuffles(const uint8_t *pixels, int is_bgr, uint8_t *blue,
                                           uint8_t *red, ptrdiff_t count)
{
    ptrdiff_t done = 0;
    for (; done + 16 <= count; done += 16, pixels += 48) {
        const __m256i outer = pairs_of_sixteen(
            pixels, _mm_setr_epi8(0, 2, 3, 5, 6, 8, 9, 11, 4, 6, 7, 9, 10, 12, 13, 15));
        const __m256i green = pairs_of_sixteen(
            pixels, _mm_setr_epi8(1, -1, 4, -1, 7, -1, 10, -1, 5, -1, 8, -1, 11, -1, 14, -1));
        const __m256i blues = chroma_of_sixteen(outer, green, is_bgr, 43, 85, -128);
        const __m256i reds = chroma_of_sixteen(outer, green, is_bgr, -128, 107, 21);
        _mm256_storeu2_m128i((void *)(red + done), (void *)(blue + done),
                             _mm256_permute4x64_epi64(_mm256_packus_epi16(blues, reds), 0xd8));
    }
    return done;
}
