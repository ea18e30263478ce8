/* Extracting the events of some lines. It reads the recording itself, or is given the frames that a
 * run reads. */
#ifndef PLAIT_FORMATS_EVENTS_EXTRACT_H
#define PLAIT_FORMATS_EVENTS_EXTRACT_H

#include "formats/events/file.h"
#include "formats/events/scan.h"
#include "recording/gaps.h"

struct plait_plan;

/* What a run writes: a range of a plan's whole output, with the gaps that the filler fills. */
typedef struct plait_event_place {
    const plait_description *output;
    plait_range range;
    const plait_filler *filler;
    /* NULL, unless the output is on another clock. It then makes a new list on the output's frames.
     */
    plait_status (*retime)(const struct plait_plan *plan, const plait_events *events,
                           plait_events **moved);
    const struct plait_plan *plan;
} plait_event_place;

/* A new list of the events in the range `input`, on the frames that the run writes. */
plait_status plait_events_place(const plait_events *events, plait_range input,
                                plait_event_place place, plait_events **placed);

/* It starts as all zero, must not move, and is released also after a failure. */
typedef struct plait_extraction {
    plait_recording *recording; /* borrowed */
    plait_range range;
    plait_observer observer;
    plait_lines lines;
    plait_scan *scan;        /* NULL if no line needs the samples */
    plait_events *stored;    /* all of the recording's */
    plait_events *chosen;    /* those of them that were asked for */
    int64_t chosen_taken;    /* how many of those have been written */
    int64_t flush_at;        /* events in the scan */
    plait_event_file file;   /* not started if the events go to a list */
    const char *path;        /* of the file, or NULL */
    plait_event_place place; /* a run sets this before the start; otherwise all zero */
} plait_extraction;

/* Checks the lines, and claims the file unless `path` is NULL. */
plait_status plait_extraction_start(plait_extraction *self, plait_recording *recording,
                                    const plait_extract_options *options, const char *path);

/* Supplies interleaved frames that the caller has read. It reads any that were skipped itself. */
plait_status plait_extraction_offer(void *extraction, plait_range range, const void *frames);

/* Reads what it has not been offered, and completes the file, which the caller then publishes. */
plait_status plait_extraction_finish(plait_extraction *self);

void plait_extraction_release(plait_extraction *self);

#endif
