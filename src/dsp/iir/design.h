/* Designing recursive filters, as cascades of second-order sections in double precision.
 *
 * Only arithmetic and square roots are used, which every C library rounds alike. Frequencies are
 * in cycles per sample, above 0 and below 1/2. */
#ifndef PLAIT_DSP_IIR_DESIGN_H
#define PLAIT_DSP_IIR_DESIGN_H

enum {
    PLAIT_MAX_SECTIONS = 16
};

/* (b0 + b1/z + b2/z^2) / (1 + a1/z + a2/z^2) */
typedef struct plait_biquad {
    double b0, b1, b2, a1, a2;
} plait_biquad;

/* The sharpest resonance comes last, as in SciPy. Unlike there, the two sections that a band makes
 * of one pole stay together: the first may have a large gain that the second undoes. */
typedef struct plait_design {
    int count;
    plait_biquad sections[PLAIT_MAX_SECTIONS];
} plait_design;

typedef enum plait_band {
    PLAIT_LOWPASS,
    PLAIT_HIGHPASS,
    PLAIT_BANDPASS,
    PLAIT_BANDSTOP
} plait_band;

/* SciPy's butter, of order 1 to PLAIT_MAX_SECTIONS. Only the last two bands use `high`. */
plait_design plait_design_butterworth(plait_band band, int order, double low, double high);

/* SciPy's iirnotch. The width, frequency / quality, is below 1/2. */
plait_design plait_design_notch(double frequency, double quality);

#endif
