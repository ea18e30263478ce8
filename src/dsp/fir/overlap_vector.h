/* Copying blocks of a signal into the strips that are transformed, and from there to a ring.
 *
 * A piece is one strip of columns of one block; pieces are numbered block after block. A signal of
 * few columns has `packing` pieces side by side in a strip, so that lanes are not wasted. */
#ifndef PLAIT_DSP_FIR_OVERLAP_VECTOR_H
#define PLAIT_DSP_FIR_OVERLAP_VECTOR_H

#include "base/dispatch.h"
#include "dsp/source.h"

enum {
    PLAIT_OVERLAP_TASK_ROWS = 256 /* the length is a multiple of this */
};

/* The spans. */
enum {
    PLAIT_OVERLAP_STRIPS,
    PLAIT_OVERLAP_SIGNAL
};

/* `Batch` in fir.plk. */
typedef struct plait_overlap_batch {
    plait_source source;
    int32_t length, hop, taps;
    int32_t block_pieces, packing;
    int32_t first_piece, pieces;
    int32_t input_origin, input_stop; /* the row that starts block 0; the first that no one needs */
    int32_t first_slot, slots;        /* block 0 has this place in a ring of so many blocks */
} plait_overlap_batch;

PLAIT_VECTOR_DECLARE(plait_overlap_gather);
PLAIT_VECTOR_DECLARE(plait_overlap_scatter);

#endif
