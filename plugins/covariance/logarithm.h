#ifndef BOOSTLOCAL_LOGARITHM_H
#define BOOSTLOCAL_LOGARITHM_H

enum { ORDER = 7, ENTRIES = ORDER * (ORDER + 1) / 2, LANES = 16 };

/* For each lane of the symmetric matrices C[ORDER][ORDER][LANES], which it overwrites, writes the
   upper triangle of log(W C W) to vectors[ENTRIES][LANES], times the root of 2 off the diagonal.
   whitening is the upper triangle of W. */
void tangent_vectors(float *matrices, const float *whitening, float *vectors);

#endif
