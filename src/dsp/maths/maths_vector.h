/* Reciprocal, square root and logarithm that every device rounds alike. A kernel gets the same
 * functions, named without the v, from maths.plk.
 *
 * Within its domain, none of them makes a subnormal. Outside it, the result has no meaning and may
 * differ between devices. Errors are in units of the result's last place. */
#ifndef PLAIT_DSP_MATHS_MATHS_VECTOR_H
#define PLAIT_DSP_MATHS_MATHS_VECTOR_H

#include "base/vector.h"

typedef uint32_t vbits __attribute__((vector_size(sizeof(vfloat))));

/* For 2^-125 <= |x| <= 2^125; error under 0.501. Negating the bits gives a guess within 6%, and
 * each of Newton's steps squares its error. */
PLAIT_INLINE vfloat vreciprocal(vfloat x) {
    vfloat y = (vfloat)(0x7ef311c7U - (vbits)x);
    PLAIT_UNROLL
    for (int step = 0; step < 3; step++)
        y = vfma(vfma(-x, y, vsplat(1)), y, y);
    return y;
}

/* For any finite x, and 0 below 2^-126; error under 0.501. With x = m 4^e and m in [1, 4), Newton's
 * steps find m's inverse root, and a last one corrects its root. */
PLAIT_INLINE vfloat vsquare_root(vfloat x) {
    vbits fraction = (((vbits)x + 0x00800000) & 0x00ffffff) + 0x3f800000;
    vfloat m = (vfloat)fraction, y = (vfloat)(0x5f375a86 - (fraction >> 1));
    PLAIT_UNROLL
    for (int step = 0; step < 2; step++)
        y = vfma(vfma(-m * y, y, vsplat(1)), 0.5F * y, y);
    vfloat root = m * y;
    root = vfma(vfma(-root, root, m), 0.5F * y, root);
    return (vfloat)(((vint)root + ((vint)((vbits)x - fraction) >> 1)) & (x >= 0x1p-126F));
}

/* The natural logarithm, for finite x >= 2^-126; error under 1. With x = (1 + f) 2^e and 1 + f
 * within a factor of the root of 2 from 1, it is e ln 2 + f + f^2 P(f). P is a Chebyshev fit, and
 * ln 2 comes in two parts, of which the first times e is exact. */
PLAIT_INLINE vfloat vlogarithm(vfloat x) {
    static const float terms[9] = {-0.07866668F, 0.12821749F, -0.13101634F,
                                   0.14189F,     -0.166276F,  0.20001969F,
                                   -0.25000772F, 0.33333322F, -0.49999997F};
    vint above = (vint)((vbits)x - 0x3f3504f3);
    vfloat f = (vfloat)((above & 0x007fffff) + 0x3f3504f3) - 1;
    vfloat e = __builtin_convertvector(above >> 23, vfloat), sum = vsplat(terms[0]);
    PLAIT_UNROLL
    for (int i = 1; i < 9; i++)
        sum = vfma(sum, f, vsplat(terms[i]));
    return vfma(e, vsplat(0x1.62e4p-1F), f + vfma(f * f, sum, e * 0x1.7f7d1cp-20F));
}

#endif
