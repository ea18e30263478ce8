/* Mixing by a matrix: new channels that are weighted sums of the old ones.
 *
 * The whole frame is one matrix product. A channel that is not mixed passes through a column of the
 * identity, which is exact. */
#ifndef PLAIT_DSP_MIX_MIX_H
#define PLAIT_DSP_MIX_MIX_H

#include "dsp/stage.h"

/* The sums to make. It borrows all that it points to. */
typedef struct plait_mixture {
    int inputs, outputs;
    const int *channels;   /* for each input, its channel in the signal */
    const double *weights; /* outputs x inputs */
    /* For each output; or NULL, if output i takes the place and the name of input i. Named outputs
     * come first, and are followed by the channels that are not inputs. */
    const char *const *names;
    bool centres; /* a named output gets the mean position of its inputs; if false, it has none */
} plait_mixture;

plait_status plait_mix_create(const plait_mixture *mixture, const plait_signal *input,
                              plait_operator **created);

extern const plait_stage_row plait_mix_stage, plait_bipolar_stage;

#endif
