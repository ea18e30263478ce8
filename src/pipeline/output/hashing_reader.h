/* A view of the input that computes the checksum of a range from a run's own reads, so that the
 * input is read only once.
 *
 * The reads overlap and go backwards, so each frame is hashed the first time that it is read.
 * Frames that the run skips are read here, only to be hashed. */
#ifndef PLAIT_PIPELINE_OUTPUT_HASHING_READER_H
#define PLAIT_PIPELINE_OUTPUT_HASHING_READER_H

#include <plait/observer.h>
#include <plait/recording.h>

#include "base/thread.h"
#include "formats/checksum.h"

typedef plait_status plait_input_tap(void *context, plait_range range, const void *frames);

/* It must not move once it has started. */
typedef struct plait_hashing_reader {
    plait_recording *view; /* the run reads this in place of the input */
    plait_recording *input;
    plait_range unhashed;
    plait_checksum checksum;
    plait_monitor monitor; /* guards the checksum's listing */
    /* Optional: each is given every frame as it is hashed. */
    plait_input_tap *tap, *second_tap;
    void *tap_context, *second_tap_context;
} plait_hashing_reader;

/* `reader` must be zeroed, and borrows the input. Release it even after a failure. */
plait_status plait_hashing_reader_start(plait_hashing_reader *reader, plait_recording *input,
                                        plait_range range);

/* For resuming: these advance over whole checksum blocks that an earlier run hashed. The first
 * trusts that run's list of block digests. The second reads the next block, and fails unless it has
 * `digest`. */
plait_status plait_hashing_reader_skip(plait_hashing_reader *reader, const char *listing);
plait_status plait_hashing_reader_check_block(plait_hashing_reader *reader, plait_digest digest);

/* Removes and returns the block digests listed so far. It may be called from any thread. */
plait_text plait_hashing_reader_take_listing(plait_hashing_reader *reader);

/* Hashes the remaining frames up to `stop`: the end of the range, or of a pipe that ended
 * earlier. */
plait_status plait_hashing_reader_finish(plait_hashing_reader *reader, int64_t stop,
                                         plait_digest *digest);
void plait_hashing_reader_release(plait_hashing_reader *reader);

/* If the input's files were modified in a way that may be harmless, such as by appending, reads the
 * range again and fails unless its checksum is still `digest`. */
plait_status plait_hashing_reader_confirm(plait_recording *input, plait_range range,
                                          plait_digest digest, plait_observer observer);

#endif
