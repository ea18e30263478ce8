/* A long FIR filter computed with the FFT, by the overlap-save method. The rate does not change.
 *
 * Block b gives `hop` results from frame b x hop of the segment. They are cut from the circular
 * convolution (dsp/fft/dft.h) of the taps with the frames that those results need, and zeros for
 * any that only results beyond the segment's end would need. The hop and the transform's length
 * depend on the number of taps alone. */
#ifndef PLAIT_DSP_FIR_OVERLAP_H
#define PLAIT_DSP_FIR_OVERLAP_H

#include "base/dispatch.h"
#include "dsp/fir/filter.h"
#include "dsp/padded_input.h"

plait_status plait_fir_overlap_create(const plait_fir *fir, const plait_signal *input,
                                      plait_operator **created);

/* Copying blocks of a signal into the strips that are transformed, and from there to the ring
 * buffer.
 *
 * A piece is one strip of columns of one block; pieces are numbered block after block. A signal of
 * few columns has `strip_pieces` pieces side by side in a strip, so that lanes are not wasted. */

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
    plait_padded_input source;
    int32_t length, hop, taps;
    int32_t block_pieces, strip_pieces;
    int32_t first_piece, pieces;
    /* the input row at which block 0 starts, and the first that is not needed */
    int32_t input_origin, input_stop;
    int32_t first_slot, slots; /* block 0's slot in the ring buffer, and the number of slots */
} plait_overlap_batch;

PLAIT_VECTOR_DECLARE(plait_overlap_gather);
PLAIT_VECTOR_DECLARE(plait_overlap_scatter);

#endif
