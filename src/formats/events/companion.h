/* The file PATH.events.csv, which holds the events of an output whose format cannot. The record has
 * only its digest, since the text of an event may name a person. */
#ifndef PLAIT_FORMATS_EVENTS_COMPANION_H
#define PLAIT_FORMATS_EVENTS_COMPANION_H

#include "formats/output.h"
#include "formats/record.h"

#define PLAIT_EVENTS_SUFFIX ".events.csv"

/* Adds the file to an output that needs it, and sets the output's `events_digest`. Otherwise, the
 * one that an older output of that name has is to be removed. */
plait_status plait_events_add_companion(plait_output *output);

/* For an output that may get more events after it has started. The first checks now that the file
 * could be written. The second adds the events, before the output is sealed. The file then has all
 * of the output's events, even if the format holds the earlier ones too. */
plait_status plait_events_reserve_companion(plait_output *output);
plait_status plait_events_extend_companion(plait_output *output, const plait_events *events);

/* Gives an opened output the events beside it. `record` is NULL if none was loaded. */
plait_status plait_events_open_companion(plait_recording *recording, const char *path,
                                         const plait_record *record, plait_observer observer);

#endif
