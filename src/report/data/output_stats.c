#include "report/data/data.h"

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

plait_status plait_output_stats_start(plait_output_stats *stats, const plait_description *output,
                                      int64_t frames) {
    int64_t channels = output->channels;
    int64_t span = plait_divide_up(frames, plait_min(MOST_SPANS, MOST_CELLS / channels));
    span = plait_max(span, SHORTEST_SPAN);
    double limits[] = {-DBL_MAX, DBL_MAX};
    plait_samples_fit(output->dtype, limits, 2);
    *stats = (plait_output_stats){.output = output,
                                  .frames = frames,
                                  .span = span,
                                  .spans = plait_divide_up(frames, span),
                                  .least = limits[0],
                                  .most = limits[1]};
    stats->squares =
        plait_allocate((size_t)((2 * stats->spans + 2) * channels + LOADED_VALUES), sizeof(double));
    if (!stats->squares)
        return PLAIT_ERROR_MEMORY;
    stats->at_limits = stats->squares + stats->spans * channels;
    stats->zeros = stats->at_limits + stats->spans * channels;
    stats->loaded = stats->zeros + channels;
    for (int i = 0; i < channels; i++)
        stats->zeros[i] = -output->columns[i].channel.offset / output->columns[i].channel.gain;
    return PLAIT_OK;
}

void plait_output_stats_release(plait_output_stats *stats) {
    plait_free(stats->squares);
}

static void add_frame(const plait_output_stats *stats, const double *restrict values,
                      double *restrict squares, double *restrict at_limits) {
    const double *restrict zeros = stats->zeros, least = stats->least, most = stats->most;
    for (int i = 0, channels = stats->output->channels; i < channels; i++) {
        squares[i] += (values[i] - zeros[i]) * (values[i] - zeros[i]);
        at_limits[i] += ((values[i] == least) | (values[i] == most)) ? 1 : 0;
    }
}

void plait_output_stats_add(plait_output_stats *stats, int64_t first, const void *frames,
                            int64_t count) {
    int64_t channels = stats->output->channels, most = plait_divide_up(LOADED_VALUES, channels);
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(stats->output);
    for (int64_t done = 0, step = 0; done < count; done += step) {
        int64_t cell = (first + done) / stats->span * channels;
        step = plait_min(plait_min(most, count - done), stats->span - (first + done) % stats->span);
        plait_samples_load(stats->output->dtype, (const char *)frames + done * frame_bytes,
                           stats->loaded, (size_t)(step * channels));
        for (int64_t i = 0; i < step; i++)
            add_frame(stats, stats->loaded + i * channels, stats->squares + cell,
                      stats->at_limits + cell);
    }
}

static double add_up(const plait_output_stats *stats, const double *cells, int channel,
                     plait_range spans) {
    double sum = 0;
    for (int64_t span = spans.start; span < spans.stop; span++)
        sum += cells[span * stats->output->channels + channel];
    return sum;
}

double plait_output_stats_rms(const plait_output_stats *stats, int channel, plait_range spans) {
    int64_t frames = plait_min(spans.stop * stats->span, stats->frames) - spans.start * stats->span;
    return fabs(stats->output->columns[channel].channel.gain) *
           sqrt(add_up(stats, stats->squares, channel, spans) / (double)frames);
}

double plait_output_stats_at_limits(const plait_output_stats *stats, int channel,
                                    plait_range spans) {
    bool digital = stats->output->columns[channel].channel.kind == PLAIT_CHANNEL_DIGITAL;
    return digital ? 0 : add_up(stats, stats->at_limits, channel, spans);
}
