/* Transposing a square of floats in registers: for *_vector.c files only. */
#ifndef PLAIT_BASE_TRANSPOSE_VECTOR_H
#define PLAIT_BASE_TRANSPOSE_VECTOR_H

#include "base/vector.h"

/* Swaps the lanes of `a` whose numbers have that bit with those of `b` whose numbers lack it. */
PLAIT_INLINE void vexchange(vfloat *a, vfloat *b, int bit) {
    vfloat x = *a, y = *b;
#if defined(PLAIT_VECTOR_AVX512)
    const vint lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vint lower = (lanes & ~bit) + (lanes & bit) * (PLAIT_LANES / bit);
    *a = _mm512_permutex2var_ps(x, (__m512i)lower, y);
    *b = _mm512_permutex2var_ps(x, (__m512i)(lower + bit), y);
#elif defined(PLAIT_VECTOR_AVX2)
    *a = bit == 1   ? _mm256_blend_ps(x, _mm256_moveldup_ps(y), 0xAA)
         : bit == 2 ? _mm256_shuffle_ps(x, y, 0x44)
                    : _mm256_permute2f128_ps(x, y, 0x20);
    *b = bit == 1   ? _mm256_blend_ps(_mm256_movehdup_ps(x), y, 0xAA)
         : bit == 2 ? _mm256_shuffle_ps(x, y, 0xEE)
                    : _mm256_permute2f128_ps(x, y, 0x31);
#else
    *a = bit == 1 ? (vfloat){x[0], y[0], x[2], y[2]} : (vfloat){x[0], x[1], y[0], y[1]};
    *b = bit == 1 ? (vfloat){x[1], y[1], x[3], y[3]} : (vfloat){x[2], x[3], y[2], y[3]};
#endif
}

PLAIT_INLINE void vtranspose(vfloat square[PLAIT_LANES]) {
    PLAIT_UNROLL
    for (int level = 0; level < __builtin_ctz(PLAIT_LANES); level++) {
        PLAIT_UNROLL
        for (int row = 0; row < PLAIT_LANES; row++)
            if (!(row >> level & 1))
                vexchange(&square[row], &square[row | 1 << level], 1 << level);
    }
}

#endif
