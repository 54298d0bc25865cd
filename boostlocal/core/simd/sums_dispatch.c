/* Pairs each instruction set with its kernels on block sums. */
#include <string.h>

#include "sums.h"

extern const bl_sum_kernels bl_sums_portable, bl_sums_avx2, bl_sums_avx512, bl_sums_neon;

const bl_sum_kernels *bl_sum_kernels_for(const char *name)
{
#if defined(BL_X86)
    if (!strcmp(name, "avx512"))
        return &bl_sums_avx512;
    if (!strcmp(name, "avx2"))
        return &bl_sums_avx2;
#elif defined(BL_ARM)
    if (!strcmp(name, "neon"))
        return &bl_sums_neon;
#endif
    return &bl_sums_portable;
}
