/* Comparing the files that are to be joined. */
#ifndef PLAIT_RECORDING_OVERLAP_H
#define PLAIT_RECORDING_OVERLAP_H

#include <plait/join.h>

/* Sets `overlaps[i]` to the number of frames at the start of part i that the part before it already
 * has. Fails for files that are repeated, out of order or from different probes. Repeating a single
 * file is allowed, and parts that are not whole files are not compared. */
plait_status plait_find_overlaps(plait_recording *const *parts, int count,
                                 const plait_join_options *options, bool is_one_run,
                                 int64_t *overlaps);

#endif
