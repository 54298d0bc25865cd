/* The matrix logarithm by Jacobi rotations, on many matrices side by side. It takes a fixed number
   of steps and calls no library function but the square root, so every CPU gives the same bits. */
#include "logarithm.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { SWEEPS = 5 };

typedef float Lanes[LANES];
typedef Lanes Matrix[ORDER][ORDER];

#define EACH(i, count) for (int i = 0; i < (count); i++)

/* out = (a w) transposed. Twice over, that is w a w for a symmetric w. */
static void multiply(Matrix a, float w[ORDER][ORDER], Matrix out) {
    EACH(i, ORDER) EACH(j, ORDER) {
        Lanes sum = {0};
        EACH(k, ORDER) EACH(n, LANES) sum[n] += a[i][k][n] * w[k][j];
        memcpy(out[j][i], sum, sizeof sum);
    }
}

static inline void rotate(float *__restrict u, float *__restrict v, const Lanes c, const Lanes s) {
    EACH(n, LANES) {
        float first = u[n], second = v[n];
        u[n] = c[n] * first - s[n] * second;
        v[n] = s[n] * first + c[n] * second;
    }
}

/* Zeroes a[p][q], using only the upper triangle, and turns the eigenvectors alike. */
static void eliminate(Matrix a, Matrix axes, int p, int q) {
    Lanes c, s, off, shift;
    /* Rounding the tiniest entries to zero keeps slow subnormal numbers from arising. */
    EACH(n, LANES) off[n] = (a[p][q][n] + 1e-3f) - 1e-3f;
    EACH(n, LANES) {
        float half = 0.5f * (a[q][q][n] - a[p][p][n]);
        float radius = sqrtf(half * half + off[n] * off[n]) + 1e-30f;
        float tangent = off[n] / (half + copysignf(radius, half));
        c[n] = 1 / sqrtf(1 + tangent * tangent);
        s[n] = tangent * c[n];
        shift[n] = tangent * off[n];
    }
    EACH(n, LANES) a[p][p][n] -= shift[n];
    EACH(n, LANES) a[q][q][n] += shift[n];
    memset(a[p][q], 0, sizeof(Lanes));
    EACH(k, ORDER) {
        if (k != p && k != q) rotate(k < p ? a[k][p] : a[p][k], k < q ? a[k][q] : a[q][k], c, s);
        rotate(axes[k][p], axes[k][q], c, s);
    }
}

/* Of the absolute value plus 1e-12, since rounding can leave an eigenvalue at or below zero. */
static inline float logarithm(float value) {
    uint32_t bits;
    value = fabsf(value) + 1e-12f;
    memcpy(&bits, &value, sizeof bits);
    float exponent = (float)((int32_t)(bits >> 23) - 127) + 0.5f;
    bits = (bits & 0x7fffff) | 0x3f800000;
    memcpy(&value, &bits, sizeof bits);
    float z = (value - 1.41421356f) / (value + 1.41421356f), zz = z * z;
    return exponent * 0.69314718f + 2 * z * (1 + zz * (1.f / 3 + zz * (1.f / 5 + zz * (1.f / 7))));
}

void tangent_vectors(float *matrices, const float *whitening, float *vectors) {
    Lanes(*a)[ORDER] = (Lanes(*)[ORDER])matrices;
    Matrix axes;
    Lanes logs[ORDER];
    float w[ORDER][ORDER];
    EACH(i, ORDER) for (int j = i; j < ORDER; j++) w[i][j] = w[j][i] = *whitening++;
    multiply(a, w, axes);
    multiply(axes, w, a);
    EACH(i, ORDER) EACH(j, ORDER) EACH(n, LANES) axes[i][j][n] = (float)(i == j);
    EACH(sweep, SWEEPS) EACH(q, ORDER) EACH(p, q) eliminate(a, axes, p, q);
    EACH(k, ORDER) EACH(n, LANES) logs[k][n] = logarithm(a[k][k][n]);
    EACH(i, ORDER) for (int j = i; j < ORDER; j++, vectors += LANES) {
        Lanes sum = {0};
        EACH(k, ORDER) EACH(n, LANES) sum[n] += axes[i][k][n] * axes[j][k][n] * logs[k][n];
        EACH(n, LANES) vectors[n] = sum[n] * (i == j ? 1 : 1.41421356f);
    }
}
