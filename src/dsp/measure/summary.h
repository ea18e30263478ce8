/* Launching the routines of summary_vector.h. */
#ifndef PLAIT_DSP_MEASURE_SUMMARY_H
#define PLAIT_DSP_MEASURE_SUMMARY_H

#include "dsp/frames.h"
#include "dsp/measure/summary_vector.h"
#include "dsp/routine.h"

typedef enum plait_summary_kind {
    PLAIT_SUMMARY_MOMENTS,
    PLAIT_SUMMARY_TRENDS,
    PLAIT_SUMMARY_CENTRED
} plait_summary_kind;

typedef struct plait_summariser {
    plait_summary_kind kind;
    plait_routine routine;
} plait_summariser;

plait_status plait_summariser_make(plait_summariser *summariser, plait_device *device,
                                   plait_summary_kind kind);

/* The shape's width and pitch are taken from the frames. `centres` is NULL but for that kind. */
plait_status plait_summarise(const plait_summariser *summariser, plait_stream *stream,
                             plait_buffer *output, plait_frames frames, plait_buffer *centres,
                             plait_summary_shape shape);

#endif
