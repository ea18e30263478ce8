/* project_vector.h's sums for packed rows. Lanes run across the outputs, and a task takes several
 * pieces, each of which is one column of one block. */
#ifndef PLAIT_DSP_IIR_NARROW_VECTOR_H
#define PLAIT_DSP_IIR_NARROW_VECTOR_H

#include "dsp/iir/project_vector.h"

enum {
    PLAIT_PROJECT_PIECES = 4 /* of a task: enough to hide the latency of their sums */
};

PLAIT_VECTOR_DECLARE(plait_project_pieces);

#endif
