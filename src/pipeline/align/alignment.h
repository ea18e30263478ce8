/* The inside of an alignment. */
#ifndef PLAIT_PIPELINE_ALIGN_ALIGNMENT_H
#define PLAIT_PIPELINE_ALIGN_ALIGNMENT_H

#include "pipeline/align/pairing.h"

struct plait_alignment {
    plait_clock_map map;
    plait_alignment_summary summary;
    /* Both are NULL if it was made from bare edges, and `to` if it leads to timestamps. */
    plait_recording *from_recording,
        *to_recording; /* kept so that no output replaces their files */
    const plait_description *from, *to;
};

#endif
