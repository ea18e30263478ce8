/* Learning a template: the median, for each frame and spatial column, of the signal around events.
 *
 * Each event's window is taken in float64, less its baseline, and divided by its amplitude. The
 * baseline is 0, or the mean of the frames just before the window. */
#ifndef PLAIT_DSP_SUBTRACT_TEMPLATE_H
#define PLAIT_DSP_SUBTRACT_TEMPLATE_H

#include "dsp/signal.h"

typedef struct plait_template_event {
    int64_t sample;
    float amplitude;
} plait_template_event;

/* The caller sets the first three fields, and zeroes the rest. */
typedef struct plait_template_learner {
    int64_t rows, lead; /* of the template; `lead` of them come before an event */
    bool removes_offsets;

    int64_t baseline; /* frames at the start of each window that are not in the template */
    int64_t count;    /* of windows */
    plait_columns columns;
    plait_range *windows; /* in order */
    float *amplitudes;
    float *samples; /* the windows' frames, of `pitch` values each, until they are used */
    float *median;  /* rows x spatial columns */
} plait_template_learner;

/* Chooses windows, spread evenly over the sorted events. It takes only those that lie within a
 * segment, and that no other event's template reaches into. */
plait_status plait_template_choose(plait_template_learner *self, const plait_signal *signal,
                                   const plait_template_event *events, int64_t count);

/* The memory that learning takes. */
int64_t plait_template_bytes(const plait_template_learner *self);

/* Keeps the frames that lie in windows. `origin` is the first frame of their segment. */
plait_status plait_template_observe(plait_template_learner *self, plait_stream *stream,
                                    plait_frames frames, int64_t origin);

/* Sets `median`. */
void plait_template_finish(plait_template_learner *self);
void plait_template_release(plait_template_learner *self);

#endif
