/* The frames that stages such as `mute` and `blank` have replaced, which become events of an
 * output.
 *
 * Whether a frame is replaced depends only on the signal. So the frames that passes, resumed runs
 * or the parts of an assembly report may overlap, and their union is always the same. */
#ifndef PLAIT_DSP_EDITS_H
#define PLAIT_DSP_EDITS_H

#include <plait/events.h>
#include <plait/pipeline.h>

#include "dsp/operator.h"
#include "recording/json.h"

typedef struct plait_edit_list {
    plait_range *ranges; /* frames of the signal that the stage changes, in any order */
    int64_t count, capacity;
    int64_t saved; /* how many of them plait_edits_take_json has given */
} plait_edit_list;

/* Zeroed, it is empty. */
typedef struct plait_edits {
    plait_edit_list stages[PLAIT_MAX_STAGES];
} plait_edits;

void plait_edits_release(plait_edits *edits);

/* Adds the frames whose flag is not 0. `flags` has one for each of `frames`. */
plait_status plait_edits_add_flags(plait_edits *edits, int stage, const float *flags,
                                   plait_range frames);

/* What was added since the last call. Returns NULL when memory runs out. */
json_t *plait_edits_take_json(plait_edits *edits);

/* Adds what plait_edits_take_json gave. NULL adds nothing. */
plait_status plait_edits_add_json(plait_edits *edits, json_t *json);

/* A new list with an event for each period that a stage replaced, on the frames of the signal that
 * it changes. Periods are cut at the ends of segments. Release it also after a failure. */
plait_status plait_edit_list_make_events(plait_edit_list *list, const plait_edit_source *source,
                                         const char *line, const plait_description *changed,
                                         plait_events **events);

#endif
