/* The times of an output's segments and events, for formats in which time starts at 0 and only
 * increases, and the labels that those formats need.
 */
#ifndef PLAIT_FORMATS_PLACEMENT_H
#define PLAIT_FORMATS_PLACEMENT_H

#include "base/text.h"

#include <plait/events.h>

/* The text that marks a filled gap. MNE makes no epochs across it. */
#define PLAIT_NOT_RECORDED "BAD_acq_skip"

/* All zero is one that has not been made. */
typedef struct plait_placement {
    const plait_description *description; /* borrowed */
    double rate;                          /* in Hz */
    double *starts;                       /* of each segment, in sample periods after the first */
    bool has_gaps;
} plait_placement;

/* A segment that would start before the last has ended, as those of separate recordings may,
 * directly follows it. Release the placement even after a failure. */
plait_status plait_placement_create(const plait_description *description,
                                    plait_placement *placement);
void plait_placement_release(plait_placement *placement);

/* The time of a frame, plus `remainder` sample periods, in seconds. The frame may be outside the
 * recording. */
double plait_placement_seconds(const plait_placement *placement, int64_t frame, double remainder);

/* Whether an event within one frame of `frame` contains `text`. That keeps a mark from being
 * repeated when the input has it already. The events are sorted, or NULL. */
bool plait_events_mark(const plait_events *events, int64_t frame, const char *text);

/* Appends one line of text that identifies an event: its own text, or else its line and value, as
 * in "Status/7". Control characters become spaces. */
void plait_marker_append_label(const plait_marker *marker, plait_text *label);

/* Appends a channel's name. One that earlier channels have too gets a number, as in "Fp1-2". */
void plait_channel_append_unique_name(const plait_description *description, int index,
                                      plait_text *name);

#endif
