/* The checksum of a range of the input, taken from a run's own reads as they go by.
 *
 * Those overlap and go back, so each frame is hashed when it is first met. The witness itself reads
 * only frames that the run passes over. */
#ifndef PLAIT_PIPELINE_WRITE_WITNESS_H
#define PLAIT_PIPELINE_WRITE_WITNESS_H

#include <plait/observer.h>
#include <plait/recording.h>

#include "base/thread.h"
#include "formats/checksum.h"

/* It must not move once it has started. */
typedef struct plait_witness {
    plait_recording *view; /* for the run to read in place of the input */
    plait_recording *input;
    plait_range unseen;
    plait_checksum checksum;
    plait_monitor monitor; /* guards the checksum's listing */
} plait_witness;

/* Takes a struct of zeros, and borrows the input. Release it even after a failure. */
plait_status plait_witness_start(plait_witness *witness, plait_recording *input, plait_range range);

/* Before a run, these go past whole blocks that an earlier one saw: the first on trust in its
 * listing, and the second by reading the next block, which must have that digest. */
plait_status plait_witness_skip(plait_witness *witness, const char *listing);
plait_status plait_witness_check_block(plait_witness *witness, plait_digest digest);

/* Moves what the checksum has listed to the caller, who may be another thread than the reader. */
plait_text plait_witness_take_listing(plait_witness *witness);

/* `stop` is the range's, or where a pipe ended. */
plait_status plait_witness_finish(plait_witness *witness, int64_t stop, plait_digest *digest);
void plait_witness_release(plait_witness *witness);

/* If the input's files were touched in a way that seemed harmless, such as by appending, reads the
 * range again and fails unless it still has the checksum that a witness took. */
plait_status plait_witness_confirm(plait_recording *input, plait_range range, plait_digest digest,
                                   plait_observer observer);

#endif
