/* Complex doubles. Unlike C's own complex type, these have a fixed order of arithmetic. */
#ifndef PLAIT_DSP_MATHS_COMPLEX_H
#define PLAIT_DSP_MATHS_COMPLEX_H

typedef struct plait_complex {
    double real, imaginary;
} plait_complex;

/* factor x z + addend */
static inline plait_complex plait_complex_scale(plait_complex z, double factor, double addend) {
    return (plait_complex){factor * z.real + addend, factor * z.imaginary};
}

static inline double plait_complex_norm(plait_complex z) {
    return z.real * z.real + z.imaginary * z.imaginary;
}

static inline plait_complex plait_complex_conjugate(plait_complex z) {
    return (plait_complex){z.real, -z.imaginary};
}

static inline plait_complex plait_complex_subtract(plait_complex a, plait_complex b) {
    return (plait_complex){a.real - b.real, a.imaginary - b.imaginary};
}

static inline plait_complex plait_complex_multiply(plait_complex a, plait_complex b) {
    return (plait_complex){a.real * b.real - a.imaginary * b.imaginary,
                           a.real * b.imaginary + a.imaginary * b.real};
}

static inline plait_complex plait_complex_divide(plait_complex a, plait_complex b) {
    return plait_complex_scale(plait_complex_multiply(a, plait_complex_conjugate(b)),
                               1 / plait_complex_norm(b), 0);
}

#endif
