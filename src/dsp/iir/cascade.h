/* A filter as it is run: trapezoidal state-variable sections in float32, on a grid of blocks.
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
    double radius; /* of the slowest pole, or of one as slow as the slowest cluster */
    int padding;   /* frames by which sosfiltfilt extends each end */
    int block;     /* frames in a block: a power of two, above `padding` */
    int reach;     /* blocks over which the slowest pole decays to float32's resolution */
} plait_cascade;

/* Fails if the filter rings for too long. */
plait_status plait_cascade_make(const plait_design *design, plait_cascade *cascade);

/* Moves it to another grid, and returns whether that is possible. */
bool plait_cascade_set_block(plait_cascade *cascade, int block);

/* The same sections in double precision, for making tables. `states` holds each section's `band`
 * and then its `low`. Returns the output for one sample. */
double plait_cascade_step(const plait_cascade *cascade, double *states, double x);

/* The states that a constant input of 1 leads to. Returns the output, the gain at 0 Hz. */
double plait_cascade_settle(const plait_cascade *cascade, double *states);

#endif
