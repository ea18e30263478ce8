#include "report/study/tally.h"

#include "base/integer.h"
#include "base/memory.h"
#include "recording/description.h"
#include "recording/sample.h"

#include <float.h>
#include <math.h>

enum {
    MOST_SPANS = 500,
    MOST_CELLS = 1 << 21,
    SHORTEST_SPAN = 16,
    LOADED_VALUES = 2048 /* at a time, or one frame */
};

plait_status plait_tally_start(plait_tally *tally, const plait_description *output,
                               int64_t frames) {
    int64_t channels = output->channels;
    int64_t span = plait_divide_up(frames, plait_min(MOST_SPANS, MOST_CELLS / channels));
    span = plait_max(span, SHORTEST_SPAN);
    double limits[] = {-DBL_MAX, DBL_MAX};
    plait_samples_fit(output->dtype, limits, 2);
    *tally = (plait_tally){output,    frames,           span, plait_divide_up(frames, span),
                           limits[0], .most = limits[1]};
    tally->squares =
        plait_allocate((size_t)((2 * tally->spans + 2) * channels + LOADED_VALUES), sizeof(double));
    if (!tally->squares)
        return PLAIT_ERROR_MEMORY;
    tally->ends = tally->squares + tally->spans * channels;
    tally->zeros = tally->ends + tally->spans * channels;
    tally->loaded = tally->zeros + channels;
    for (int i = 0; i < channels; i++)
        tally->zeros[i] = -output->columns[i].channel.offset / output->columns[i].channel.gain;
    return PLAIT_OK;
}

void plait_tally_release(plait_tally *tally) {
    plait_free(tally->squares);
}

static void add_frame(const plait_tally *tally, const double *restrict values,
                      double *restrict squares, double *restrict ends) {
    const double *restrict zeros = tally->zeros, least = tally->least, most = tally->most;
    for (int i = 0, channels = tally->output->channels; i < channels; i++) {
        squares[i] += (values[i] - zeros[i]) * (values[i] - zeros[i]);
        ends[i] += ((values[i] == least) | (values[i] == most)) ? 1 : 0;
    }
}

void plait_tally_add(plait_tally *tally, int64_t first, const void *frames, int64_t count) {
    int64_t channels = tally->output->channels, most = plait_divide_up(LOADED_VALUES, channels);
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(tally->output);
    for (int64_t done = 0, step = 0; done < count; done += step) {
        int64_t cell = (first + done) / tally->span * channels;
        step = plait_min(plait_min(most, count - done), tally->span - (first + done) % tally->span);
        plait_samples_load(tally->output->dtype, (const char *)frames + done * frame_bytes,
                           tally->loaded, (size_t)(step * channels));
        for (int64_t i = 0; i < step; i++)
            add_frame(tally, tally->loaded + i * channels, tally->squares + cell,
                      tally->ends + cell);
    }
}

static double add_up(const plait_tally *tally, const double *cells, int channel,
                     plait_range spans) {
    double sum = 0;
    for (int64_t span = spans.start; span < spans.stop; span++)
        sum += cells[span * tally->output->channels + channel];
    return sum;
}

double plait_tally_rms(const plait_tally *tally, int channel, plait_range spans) {
    int64_t frames = plait_min(spans.stop * tally->span, tally->frames) - spans.start * tally->span;
    return fabs(tally->output->columns[channel].channel.gain) *
           sqrt(add_up(tally, tally->squares, channel, spans) / (double)frames);
}

double plait_tally_ends(const plait_tally *tally, int channel, plait_range spans) {
    bool digital = tally->output->columns[channel].channel.kind == PLAIT_CHANNEL_DIGITAL;
    return digital ? 0 : add_up(tally, tally->ends, channel, spans);
}
