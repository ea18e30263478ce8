/* An FIR filter, in polyphase form if it also changes the rate:
 *
 *     y[k] = sum over n of x[n] x taps[delay + k x down - n x up]
 *
 * Where the taps of each output sum to 1, summing by parts gives the same from differences:
 *
 *     y[k] = x[k x down / up] + sum over n of (x[n] - x[n - 1]) x w[delay + k x down - n x up]
 *
 * An offset then takes no part in the sum, so a constant passes exactly however the weights w and
 * the sum are rounded. */
#ifndef PLAIT_DSP_FIR_FILTER_H
#define PLAIT_DSP_FIR_FILTER_H

#include <plait/fir.h>

#include "dsp/operator.h"
#include "dsp/padded_input.h"

typedef struct plait_fir {
    const double *taps;
    int64_t length;
    int64_t delay;    /* 0 for a causal filter; at most half the length */
    int64_t up, down; /* in lowest terms, and at most PLAIT_MOST_RATIO_TERM */
    plait_edges edges;
    bool differences; /* use the second form, which only direct.h has */
} plait_fir;

/* What the direct and the overlap-save operators have in common. */
typedef struct plait_fir_operator {
    plait_operator base;
    float *taps; /* or the weights of differences */
    int64_t length, delay;
    plait_edges edges;
    bool differences;
} plait_fir_operator;

/* Sets a new operator's rounded taps, its halo and its output signal. The operator frees `taps`. */
plait_status plait_fir_operator_set_up(plait_fir_operator *self, const plait_fir *fir);

/* Rounds to a float that is a multiple of 2^-47. A signal's values are multiples of 2^-79, so no
 * sum of their products is subnormal. */
float plait_tap_round(double tap);

/* Windowed sincs, from which every FIR design is made. */

/* An ideal filter, cut short by a window. Frequencies are fractions of the Nyquist frequency. */
typedef struct plait_sinc {
    double low, high; /* of the pass band, from 0 to 1; or of the stop band, the other way round */
    plait_fir_window window;
    double beta;
    double reach; /* samples from the middle to either end of the window */
} plait_sinc;

/* Stores the response at `first`, first + 1, ... samples from the middle, scaled to a gain of 1 in
 * the first pass band. Fails if the window leaves nothing to scale. */
plait_status plait_sinc_sample(const plait_sinc *sinc, double first, double *taps, int64_t length);

/* Like plait_sinc_sample, with the window centred on the taps and spanning them. `reach` is
 * ignored. */
plait_status plait_sinc_centre(plait_sinc sinc, double *taps, int64_t length);

#endif
