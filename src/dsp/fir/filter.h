/* A filter of finite response, which may change the rate too:
 *
 *     y[k] = sum over n of x[n] x taps[delay + k x down - n x up]
 *
 * Where the taps of each output sum to 1, summing by parts gives the same from differences:
 *
 *     y[k] = x[k x down / up] + sum over n of (x[n] - x[n - 1]) x weights[delay + k x down - n x
 * up]
 *
 * An offset then takes no part in the sum, so a constant passes exactly however the weights and the
 * sum are rounded. */
#ifndef PLAIT_DSP_FIR_FILTER_H
#define PLAIT_DSP_FIR_FILTER_H

#include "dsp/operator.h"
#include "dsp/source.h"

typedef struct plait_fir {
    const double *taps;
    int64_t length;
    int64_t delay;    /* 0 for a causal filter; at most half the length */
    int64_t up, down; /* in lowest terms, and at most PLAIT_MOST_RATIO_TERM */
    plait_edges edges;
    bool differences; /* use the second form, which only direct.h has */
} plait_fir;

/* What the two ways of computing it have in common. */
typedef struct plait_fir_operator {
    plait_operator base;
    float *taps; /* or the weights of differences */
    int64_t length, delay;
    plait_edges edges;
    bool differences;
} plait_fir_operator;

/* Gives a new operator its rounded taps, its halo and its output. The operator frees `taps`. */
plait_status plait_fir_operator_set_up(plait_fir_operator *self, const plait_fir *fir);

/* Rounds to a float that is a multiple of 2^-47. A signal's values are multiples of 2^-79, so no
 * sum of their products is subnormal. */
float plait_tap_round(double tap);

#endif
