/* The common median of a few dozen columns, by a sorting network whose lanes are frames. For so
 * few, a search within one frame spends its time waiting for branches.
 *
 * The spans are the frames and the network. The shape is that of common_vector.h, with nothing
 * listed. */
#ifndef PLAIT_DSP_REFERENCE_NETWORK_VECTOR_H
#define PLAIT_DSP_REFERENCE_NETWORK_VECTOR_H

#include "dsp/reference/common_vector.h"

enum {
    PLAIT_NETWORK_MOST_COLUMNS = 80,
    /* Batcher's has 28 rounds for up to 128, each with a place for every column. */
    PLAIT_NETWORK_ROOM = 28 * PLAIT_NETWORK_MOST_COLUMNS + 1
};

/* Writes pairs of columns, of which the first is to get the lesser value, and then -1. They put the
 * middle one or two of `columns` in their places. Returns how many numbers it wrote. */
int plait_network_make(int columns, int32_t network[PLAIT_NETWORK_ROOM]);

PLAIT_VECTOR_DECLARE(plait_subtract_network_median);

#endif
