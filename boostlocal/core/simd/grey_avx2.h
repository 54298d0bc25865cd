/* Conversion to grey with AVX2's byte shuffles. The compiler's own vectors spend most of their time
   on parting the three colours. The results are those of generic_pixels.h. */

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
