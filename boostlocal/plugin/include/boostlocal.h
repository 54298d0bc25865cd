/* What a compiled feature type hands to boostlocal. A published layout never changes: a new one
   gets a new capsule name. */
#ifndef BOOSTLOCAL_H
#define BOOSTLOCAL_H

#include <stddef.h>
#include <stdint.h>

#define BOOSTLOCAL_FEATURE_V1 "boostlocal.feature.v1"

/* A C-contiguous array (count, height, width, depth) of the type that the plane computed. */
typedef struct {
    const void *data;
    ptrdiff_t count, height, width, depth;
} boostlocal_plane;

/* Window n has its top left corner at (x[n], y[n]) in image index[n] of every plane. */
typedef struct {
    const int32_t *index, *x, *y;
    ptrdiff_t count, width, height;
} boostlocal_windows;

typedef struct {
    /* Writes one feature's response on each window to out: a uint8 for a code, one float for a
       number, or a vector's floats. The parameters have passed the type's validate method.
       Called without the GIL, from several threads at once. */
    void (*respond)(const void *parameters, ptrdiff_t parameter_count,
                    const boostlocal_plane *planes, const boostlocal_windows *windows, void *out);
} boostlocal_feature_v1;

#endif
