/* Asks the CPU, and the operating system, which instruction sets may be used. */
#include "kernels.h"

extern const bl_kernels bl_portable, bl_avx2, bl_avx512, bl_neon;

#if defined(BL_X86) && defined(_MSC_VER)
static int has(unsigned long long saved_registers, unsigned ebx_bits, unsigned ecx_bits)
{
    int words[4];
    __cpuid(words, 1);
    if (!(words[2] >> 27 & 1) || (_xgetbv(0) & saved_registers) != saved_registers)
        return 0;
    __cpuidex(words, 7, 0);
    return (words[1] & ebx_bits) == ebx_bits && (words[2] & ecx_bits) == ecx_bits;
}
#define HAS_AVX2 has(0x06, 1u << 5, 0)
#define HAS_AVX512 has(0xe6, 1u << 16 | 1u << 30 | 1u << 31, 1u << 1 | 1u << 11)
#elif defined(BL_X86)
#define HAS_AVX2 __builtin_cpu_supports("avx2")
#define HAS_AVX512                                                               \
    (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") && \
     __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vnni"))
#endif

int bl_supported_kernels(const bl_kernels *found[4])
{
    int count = 0;
    found[count++] = &bl_portable;
#if defined(BL_X86)
    if (HAS_AVX2)
        found[count++] = &bl_avx2;
    if (HAS_AVX512)
        found[count++] = &bl_avx512;
#elif defined(BL_ARM)
    found[count++] = &bl_neon;
#endif
    return count;
}
