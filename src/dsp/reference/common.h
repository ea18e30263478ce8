/* Common references: in each frame, the mean or median of some columns is taken off a group.
 *
 * The sources are counted in ascending order. The mean has a sum for each place in a strip, to
 * which every sixteenth source is added in turn, and adds the upper half of those sums to the lower
 * until one is left. The median is NumPy's: of an even count, half the sum of the middle two. */
#ifndef PLAIT_DSP_REFERENCE_COMMON_H
#define PLAIT_DSP_REFERENCE_COMMON_H

#include "dsp/operator.h"

typedef struct plait_reference {
    bool median;
    bool by_shank;        /* each shank is a group; otherwise all the spatial columns are one */
    const bool *among;    /* for each spatial column, whether it is a source; NULL: all are */
    bool allows_isolated; /* a column may have no other to be referenced to */
    int cleared;          /* columns after the spatial ones that become zero */
} plait_reference;

/* As plait_operator_create. The operator works in place. */
plait_status plait_common_reference_create(plait_reference reference, const plait_signal *input,
                                           plait_operator **created);

#endif
