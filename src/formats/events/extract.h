/* Extracting the events of some lines, from its own reads or from those of a run. */
#ifndef PLAIT_FORMATS_EVENTS_EXTRACT_H
#define PLAIT_FORMATS_EVENTS_EXTRACT_H

#include "formats/events/file.h"
#include "formats/events/scan.h"

/* It starts as all zero, must not move, and is released also after a failure. */
typedef struct plait_extraction {
    plait_recording *recording; /* borrowed */
    plait_range range;
    plait_observer observer;
    plait_lines lines;
    plait_scan *scan;      /* NULL if no line needs the samples */
    plait_events *stored;  /* all of the recording's */
    plait_events *chosen;  /* those of them that were asked for */
    int64_t chosen_taken;  /* how many of those have been written */
    int64_t flush_at;      /* events in the scan */
    plait_event_file file; /* not started if the events go to a list */
    const char *path;      /* of the file, or NULL */
    /* A run sets these two before the start, and the file then counts from the start of that range
     * of its output. */
    const plait_description *output;
    plait_range output_range;
} plait_extraction;

/* Checks the lines, and claims the file unless `path` is NULL. */
plait_status plait_extraction_start(plait_extraction *self, plait_recording *recording,
                                    const plait_extract_options *options, const char *path);

/* Offers packed frames that the caller has read. It reads any that were passed over itself. */
plait_status plait_extraction_offer(void *extraction, plait_range range, const void *frames);

/* Reads what it has not been offered, and completes the file, which the caller then publishes. */
plait_status plait_extraction_finish(plait_extraction *self);

void plait_extraction_release(plait_extraction *self);

#endif
