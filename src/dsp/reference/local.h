/* Local references: each spatial column loses an average of the ring around it, or is left as it is
 * if that ring is empty and the reference allows that.
 *
 * A mean is a sparse product (dsp/sparse/sparse.h), in which the column itself has weight 1. The
 * median is NumPy's: of an even count, half the sum of the middle two. */
#ifndef PLAIT_DSP_REFERENCE_LOCAL_H
#define PLAIT_DSP_REFERENCE_LOCAL_H

#include "dsp/geometry.h"
#include "dsp/reference/common.h"

/* Both are as plait_operator_create, for a ring that has a hole. The ring alone says where the
 * reference comes from. */
plait_status plait_local_mean_create(plait_reference reference, plait_ring ring,
                                     bool by_inverse_distance, const plait_signal *input,
                                     plait_operator **created);
plait_status plait_local_median_create(plait_reference reference, plait_ring ring,
                                       const plait_signal *input, plait_operator **created);

#endif
