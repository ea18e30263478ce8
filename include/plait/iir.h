/* Designing recursive filters as second-order sections, for the `sos` stage or for any other use.
 *
 * A section is six doubles, as in SciPy: b0, b1, b2, 1, a1, a2. The filters are SciPy's, but the
 * gain is spread over the sections, whose order and pairing may differ too. Every machine gives the
 * same bits. Frequencies are in Hz, above 0 and below half the rate. */
#ifndef PLAIT_IIR_H
#define PLAIT_IIR_H

#include <plait/status.h>

typedef enum plait_iir_band {
    PLAIT_IIR_LOWPASS = 0,
    PLAIT_IIR_HIGHPASS = 1,
    PLAIT_IIR_BANDPASS = 2,
    PLAIT_IIR_BANDSTOP = 3,
} plait_iir_band;

/* Each says what happens at a corner. */
typedef enum plait_iir_family {
    PLAIT_IIR_BUTTERWORTH = 0, /* half the power passes */
    PLAIT_IIR_CHEBYSHEV_1 = 1, /* the gain leaves the pass band's ripple */
    PLAIT_IIR_CHEBYSHEV_2 = 2, /* the gain reaches the stop band's attenuation */
    PLAIT_IIR_ELLIPTIC = 3,    /* the gain leaves the pass band's ripple */
    PLAIT_IIR_BESSEL = 4,      /* the asymptotes meet, as Butterworth's do: SciPy's norm="phase" */
} plait_iir_family;

typedef struct plait_iir_options {
    size_t size;
    plait_iir_family family;
    /* In dB, from 0.000001 to 300, where the family has them, and 0 where it does not. */
    double ripple;      /* Chebyshev I and elliptic */
    double attenuation; /* Chebyshev II and elliptic; above the ripple */
} plait_iir_options;

#define PLAIT_IIR_OPTIONS(...) PLAIT_SIZED(plait_iir_options, __VA_ARGS__)

/* `corners` holds one frequency, or for a band the lower and the upper. `order` is from 1 to 16,
 * and `sections` has room for that many; `*count` is how many are used. `options` may be NULL. */
PLAIT_API plait_status plait_iir_design(plait_iir_band band, int order, const double *corners,
                                        double rate, const plait_iir_options *options,
                                        double *sections, int *count);

/* SciPy's iirnotch: its width is frequency / quality. */
PLAIT_API plait_status plait_iir_design_notch(double frequency, double quality, double rate,
                                              double section[6]);

#endif
