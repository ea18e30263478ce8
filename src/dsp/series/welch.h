/* Sums of the squared spectra of windows.
 *
 * Two windows go through each transform, as its real and imaginary parts: the sum of their powers
 * at a frequency is half of the power there and at its negative. A length that is not a power of
 * two becomes a convolution with a chirp, as in dsp/fft/chirp.h. */
#ifndef PLAIT_DSP_SERIES_WELCH_H
#define PLAIT_DSP_SERIES_WELCH_H

#include "dsp/fft/roots.h"
#include "dsp/series/series.h"

/* A batch's scratch has 5 x `points` + `bins` vectors. Its output is twice the sums. */
typedef struct plait_welch_params {
    plait_welch_options options;
    int64_t windows; /* in a block, of which those that pass the end are left out */
    int64_t bins;
    int64_t points; /* in a transform: a power of two */
    const double *taper;
    const plait_complex *roots;            /* the first half of those of that order */
    const plait_complex *chirp, *response; /* NULL if `points` is the padded length */
} plait_welch_params;

PLAIT_VECTOR_DECLARE(plait_welch_run);

#endif
