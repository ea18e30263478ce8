/* Complex doubles with a fixed order of arithmetic, which C's own do not have. */
#ifndef PLAIT_DSP_IIR_PHASOR_H
#define PLAIT_DSP_IIR_PHASOR_H

typedef struct plait_phasor {
    double real, imaginary;
} plait_phasor;

/* factor x z + addend */
static inline plait_phasor plait_phasor_scale(plait_phasor z, double factor, double addend) {
    return (plait_phasor){factor * z.real + addend, factor * z.imaginary};
}

static inline double plait_phasor_norm(plait_phasor z) {
    return z.real * z.real + z.imaginary * z.imaginary;
}

static inline plait_phasor plait_phasor_conjugate(plait_phasor z) {
    return (plait_phasor){z.real, -z.imaginary};
}

static inline plait_phasor plait_phasor_subtract(plait_phasor a, plait_phasor b) {
    return (plait_phasor){a.real - b.real, a.imaginary - b.imaginary};
}

static inline plait_phasor plait_phasor_multiply(plait_phasor a, plait_phasor b) {
    return (plait_phasor){a.real * b.real - a.imaginary * b.imaginary,
                          a.real * b.imaginary + a.imaginary * b.real};
}

static inline plait_phasor plait_phasor_divide(plait_phasor a, plait_phasor b) {
    return plait_phasor_scale(plait_phasor_multiply(a, plait_phasor_conjugate(b)),
                              1 / plait_phasor_norm(b), 0);
}

#endif
