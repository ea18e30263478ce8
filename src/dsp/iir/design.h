/* Designing recursive filters, as cascades of second-order sections in double precision.
 *
 * Only arithmetic and square roots are used, which every C library rounds alike. Frequencies are
 * in cycles per sample, above 0 and below 1/2. */
#ifndef PLAIT_DSP_IIR_DESIGN_H
#define PLAIT_DSP_IIR_DESIGN_H

#include <plait/iir.h>

/* Prototypes: analogue low-pass filters with a corner at 1, from which digital ones are made. */

enum {
    PLAIT_MAX_ORDER = 16
};

/* (1 + notch s^2) / (1 + 2 damping s / radius + s^2 / radius^2), or if `single`,
 * 1 / (1 + s / radius). */
typedef struct plait_resonance {
    double radius, damping, notch;
    bool single;
} plait_resonance;

/* The product of `gain` and of resonances, of which the sharpest comes last. */
typedef struct plait_prototype {
    double gain;
    int count;
    plait_resonance resonances[PLAIT_MAX_ORDER / 2];
} plait_prototype;

/* The caller has checked the order and the options. */
plait_prototype plait_prototype_make(int order, const plait_iir_options *options);

#define PLAIT_RINGING_ADVICE                                                                       \
    "widen the band, move it away from 0 Hz and Nyquist, or lower the order"

enum {
    PLAIT_MAX_SECTIONS = PLAIT_MAX_ORDER,
    PLAIT_SECTION_VALUES = 6 /* b0, b1, b2, a0, a1, a2: a row in SciPy's layout */
};

/* (b0 + b1/z + b2/z^2) / (1 + a1/z + a2/z^2) */
typedef struct plait_biquad {
    double b0, b1, b2, a1, a2;
} plait_biquad;

void plait_biquad_scale(plait_biquad *biquad, double gain);
bool plait_biquad_is_stable(plait_biquad biquad);

/* Filters one sample in transposed direct form II, as SciPy's sosfilt does. */
static inline double plait_biquad_step(const plait_biquad *biquad, double states[2], double x) {
    double y = biquad->b0 * x + states[0];
    states[0] = biquad->b1 * x - biquad->a1 * y + states[1];
    states[1] = biquad->b2 * x - biquad->a2 * y;
    return y;
}

/* A cascade of biquads. The sharpest resonance comes last, as in SciPy. Unlike there, the two
 * sections that a band makes of one pole stay together: the first may have a large gain that the
 * second undoes. */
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

/* Ordering and scaling of sections, so that a double-precision design also works in float32. */

/* The largest gain of a stable design, as sampled at its resonances and at four frequencies to the
 * octave. */
double plait_design_peak(const plait_design *design);

/* Reorders and rescales stable sections without changing the filter's response. Rounding noise
 * after a section is proportional to the peak gain up to there, and is amplified by the sections
 * that follow. So a greedy search gives each position to the section that minimises the product of
 * the two. Powers of two are moved between sections to keep the peak gain so far near 1. */
void plait_design_balance(plait_design *design);

/* Designs made from a user's parameters, which these functions check. */

/* SciPy's name for each plait_iir_family, and then NULL. */
extern const char *const plait_iir_family_names[];

/* The arguments are those of plait_iir_design and plait_iir_design_notch in plait/iir.h. */
plait_status plait_design_request(plait_iir_band band, double order, const double *corners,
                                  double rate, const plait_iir_options *options,
                                  plait_design *design);
plait_status plait_design_request_notch(double frequency, double quality, double rate,
                                        plait_design *design);

/* From `count` rows in SciPy's layout. Each is divided by its a0, and the result is balanced. */
plait_status plait_design_request_sections(const double *rows, int64_t count, plait_design *design);

#endif
