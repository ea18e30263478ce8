#include "dsp/subtract/events.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static int compare(const void *left, const void *right) {
    const plait_occurrence *a = left, *b = right;
    if (a->sample != b->sample)
        return a->sample < b->sample ? -1 : 1;
    return (a->amplitude > b->amplitude) - (a->amplitude < b->amplitude);
}

plait_status plait_occurrences_read(const plait_setting *samples, const plait_setting *amplitudes,
                                    int64_t frames, plait_occurrences *events) {
    int64_t count = samples->rows * samples->columns;
    if (samples->rows > 1 && samples->columns > 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the events must be one row or one column");
    if (amplitudes->present && amplitudes->rows * amplitudes->columns != count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "there are %" PRId64 " events but %" PRId64 " amplitudes", count,
                          amplitudes->rows * amplitudes->columns);
    *events = (plait_occurrences){plait_allocate((size_t)count, sizeof *events->at), count, 0};
    if (!events->at)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++) {
        double sample = samples->values[i];
        double amplitude = amplitudes->present ? amplitudes->values[i] : 1;
        if (sample < 0 || sample >= (double)frames || sample != floor(sample))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "event %" PRId64 " is %s, which is not a sample from 0 to %" PRId64,
                              i, plait_format_double(sample).text, frames - 1);
        events->at[i] = (plait_occurrence){(int64_t)sample, plait_signal_confine(amplitude)};
        events->weight += fabs(amplitude);
    }
    qsort(events->at, (size_t)count, sizeof *events->at, compare);
    return PLAIT_OK;
}

int64_t plait_occurrences_before(const plait_occurrences *events, int64_t sample) {
    int64_t first = 0, stop = events->count;
    while (first < stop) {
        int64_t middle = first + (stop - first) / 2;
        if (events->at[middle].sample < sample)
            first = middle + 1;
        else
            stop = middle;
    }
    return first;
}
