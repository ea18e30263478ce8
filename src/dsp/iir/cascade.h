/* A recursive filter as it is run: a cascade of state-variable filter (SVF) sections with
 * trapezoidal integration, in float32, over blocks of a fixed length.
 *
 * Plain biquads lose whole counts at low cutoffs, because their coefficients crowd around 1 and 2.
 * Here the small quantities are the coefficients themselves. A section has two states, `band` and
 * `low`, and does this for each sample x:
 *
 *     error = x - low
 *     y     = from_error error + from_band band + from_low low
 *     next  = band + (drive error + decay band)
 *     low   = low + integrate (band + next)
 *     band  = next
 *
 * A slow filter's `low` is large and moves by less than its last bit. So within a block it is held
 * as its starting value and a `rise`, and x comes with that starting value already taken off. With
 * `base` for what the next section wants taken off, the arithmetic is:
 *
 *     lift  = fma(from_low, low, -base) + BIAS      once a block, when `rise` is set to BIAS
 *     error = x - rise
 *     y     = fma(from_error, error, fma(from_band, band, fma(from_low, rise, lift)))
 *     next  = band + fma(drive, error, fma(decay, band, BIAS))
 *     rise  = fma(integrate, band + next, rise)
 *
 * BIAS is far below the signal's floor. It keeps the states of a silent channel from dying away
 * into subnormals, which devices treat differently and processors slowly. */
#ifndef PLAIT_DSP_IIR_CASCADE_H
#define PLAIT_DSP_IIR_CASCADE_H

#include <plait/status.h>

#include "dsp/iir/design.h"

#define PLAIT_IIR_BIAS 0x1p-76F

enum {
    PLAIT_MAX_STATES = 2 * PLAIT_MAX_SECTIONS,
    PLAIT_SECTION_COEFFICIENTS = 6
};

typedef struct plait_section {
    float from_error, from_band, from_low;
    float drive, decay, integrate;
} plait_section;

typedef struct plait_cascade {
    int count;
    plait_section sections[PLAIT_MAX_SECTIONS];
    double radius; /* the slowest pole's radius, raised if poles cluster */
    int padding;   /* frames by which sosfiltfilt extends each end */
    int block;     /* frames in a block: a power of two, above `padding` */
    int reach;     /* blocks over which the slowest pole decays to float32's resolution */
} plait_cascade;

/* Converts a design, and chooses its block length. Fails if the filter rings for too long. */
plait_status plait_cascade_make(const plait_design *design, plait_cascade *cascade);

/* Changes the block length and updates the reach. Returns whether both are within their limits. */
bool plait_cascade_set_block(plait_cascade *cascade, int block);

/* The same sections in double precision, for making tables. `states` holds each section's `band`
 * and then its `low`. Returns the output for one sample. */
double plait_cascade_step(const plait_cascade *cascade, double *states, double x);

/* Stores the steady state for a constant input of 1, and returns the output: the gain at 0 Hz. */
double plait_cascade_steady_state(const plait_cascade *cascade, double *states);

/* The precision check. Float32 cannot compute a few filters, above all those with a corner within a
 * fraction of a percent of the Nyquist frequency. */

/* The next value of a linear congruential generator, uniform from -1 to 1. */
float plait_uniform_noise(uint64_t *seed);

/* Filters white noise once with the float32 cascade and once with the double-precision design.
 * Returns the largest difference, divided by the noise's standard deviation and the peak gain. */
double plait_cascade_check_precision(const plait_cascade *cascade, const plait_design *design);

#endif
