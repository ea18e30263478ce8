/* The events at which a template is subtracted. */
#ifndef PLAIT_DSP_SUBTRACT_EVENTS_H
#define PLAIT_DSP_SUBTRACT_EVENTS_H

#include "dsp/stage.h"

typedef struct plait_occurrence {
    int64_t sample;
    float amplitude;
} plait_occurrence;

/* In ascending order of sample, and then of amplitude. */
typedef struct plait_occurrences {
    plait_occurrence *at;
    int64_t count;
    double weight; /* the sum of the amplitudes' magnitudes */
} plait_occurrences;

/* Checks the samples against a signal of `frames`. Amplitudes that are not present are 1. The
 * caller frees `events->at`, also after a failure. */
plait_status plait_occurrences_read(const plait_setting *samples, const plait_setting *amplitudes,
                                    int64_t frames, plait_occurrences *events);

/* How many lie before a sample. */
int64_t plait_occurrences_before(const plait_occurrences *events, int64_t sample);

#endif
