/* The RMS and the clipping of a whole output, counted as its stored samples go by. */
#ifndef PLAIT_REPORT_STUDY_TALLY_H
#define PLAIT_REPORT_STUDY_TALLY_H

#include <plait/description.h>

/* The frames are cut into `spans` of `span` each, but for the last, which may be shorter. */
typedef struct plait_tally {
    const plait_description *output; /* borrowed */
    int64_t frames, span, spans;
    double least, most; /* that the type holds */

    double *squares, *ends; /* spans x channels: the sum of squares, and samples at those limits */
    double *zeros;          /* for each channel, the stored number of a physical 0 */
    double *loaded;
    int64_t clipped; /* the writer's count, for the caller to set */
} plait_tally;

/* Release it also after a failure. */
plait_status plait_tally_start(plait_tally *tally, const plait_description *output, int64_t frames);
void plait_tally_release(plait_tally *tally);

/* Adds packed frames, from number `first` of the tally's on. */
void plait_tally_add(plait_tally *tally, int64_t first, const void *frames, int64_t count);

/* Of one channel, over a range of the spans. The RMS is in its unit. */
double plait_tally_rms(const plait_tally *tally, int channel, plait_range spans);
double plait_tally_ends(const plait_tally *tally, int channel, plait_range spans);

#endif
