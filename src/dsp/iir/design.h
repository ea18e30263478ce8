/* Designing recursive filters, as cascades of second-order sections in double precision.
 *
 * Only arithmetic and square roots are used, which every C library rounds alike. Frequencies are
 * in cycles per sample, above 0 and below 1/2. */
#ifndef PLAIT_DSP_IIR_DESIGN_H
#define PLAIT_DSP_IIR_DESIGN_H

#include "dsp/iir/prototype.h"

#define PLAIT_RING_ADVICE "widen the band, move it away from 0 Hz and Nyquist, or lower the order"

enum {
    PLAIT_MAX_SECTIONS = PLAIT_MAX_ORDER,
    PLAIT_SECTION_VALUES = 6 /* in SciPy's layout */
};

/* (b0 + b1/z + b2/z^2) / (1 + a1/z + a2/z^2) */
typedef struct plait_biquad {
    double b0, b1, b2, a1, a2;
} plait_biquad;

void plait_biquad_scale(plait_biquad *biquad, double gain);
bool plait_biquad_is_stable(plait_biquad biquad);

/* The sharpest resonance comes last, as in SciPy. Unlike there, the two sections that a band makes
 * of one pole stay together: the first may have a large gain that the second undoes. */
typedef struct plait_design {
    int count;
    plait_biquad sections[PLAIT_MAX_SECTIONS];
} plait_design;

static inline int plait_band_corners(plait_iir_band band) {
    return band == PLAIT_IIR_LOWPASS || band == PLAIT_IIR_HIGHPASS ? 1 : 2;
}

/* SciPy's iirfilter. Only a band with two corners uses `high`. */
plait_design plait_design_band(plait_iir_band band, const plait_prototype *prototype, double low,
                               double high);

/* SciPy's iirnotch. The width, frequency / quality, is below 1/2. */
plait_design plait_design_notch(double frequency, double quality);

/* The frames by which sosfiltfilt extends each end. */
int plait_design_padding(const plait_design *design);

#endif
