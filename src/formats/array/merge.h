/* A recording whose channels are stored in several arrays. */
#ifndef PLAIT_FORMATS_ARRAY_MERGE_H
#define PLAIT_FORMATS_ARRAY_MERGE_H

#include <plait/recording.h>

typedef struct plait_merge {
    const plait_description *whole;
    plait_recording *const *parts; /* which the result retains */
    int count;
    const int *channels; /* the index in the whole of each channel of each part, in turn */
} plait_merge;

/* The parts have as many channels as the whole, together. Fails unless each has its type and
 * length. */
plait_status plait_merge_open(const plait_merge *merge, plait_recording **recording);

#endif
