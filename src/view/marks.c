/* The places in a recording that the page can jump between. */
#include "view/preview.h"

#include <plait/detect.h>
#include <plait/events.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_MARKS = 4096,
    NO_CHANNEL = -1,
    PEAK_RADIUS = 75 /* micrometres within which a spike counts once */
};

static plait_status add_mark(const plait_preview *self, json_t *marks, int64_t frame, int channel,
                             const char *label) {
    const plait_preview_request *request = self->request;
    bool is_full = json_array_size(marks) == MOST_MARKS;
    if (frame < request->range.start || frame >= request->range.stop ||
        (is_full && !request->backward))
        return PLAIT_OK;
    if (is_full)
        json_array_remove(marks, 0);
    json_t *mark =
        json_pack("{sI si ss}", "frame", (json_int_t)frame, "channel", channel, "label", label);
    return json_array_append_new(marks, mark) == 0 ? PLAIT_OK : plait_preview_out_of_memory();
}

static plait_status add_events(const plait_preview *self, json_t *marks,
                               const plait_events *events) {
    plait_status status = PLAIT_OK;
    for (int64_t i = 0; i < plait_events_count(events) && status == PLAIT_OK; i++) {
        const plait_marker *event = plait_events_get(events, i);
        json_t *label = *event->text ? json_string(event->text)
                                     : json_sprintf("%s = %.10g", event->line, event->value);
        status = add_mark(self, marks, event->sample, NO_CHANNEL, json_string_value(label));
        json_decref(label);
    }
    return status;
}

static plait_status find_events(plait_preview *self, json_t *marks) {
    plait_events *events = NULL;
    plait_status status = plait_recording_events(self->input, &events);
    if (status == PLAIT_OK)
        status = add_events(self, marks, events);
    plait_events_release(events);
    return status;
}

/* Marks the edges of the digital lines in the requested range. They are extracted from a view
 * without the recording's stored events, so that those are not marked too. */
static plait_status find_edges(plait_preview *self, json_t *marks) {
    plait_recording *samples = NULL;
    plait_events *events = NULL;
    plait_status status = plait_recording_with_events(self->input, NULL, &samples);
    if (status == PLAIT_OK)
        status = plait_recording_extract_events(
            samples,
            PLAIT_EXTRACT_OPTIONS(.range = &self->request->range,
                                  .observer = {.progress = self->options.observer.progress,
                                               .context = self}),
            &events);
    if (status == PLAIT_OK)
        status = add_events(self, marks, events);
    plait_events_release(events);
    plait_recording_release(samples);
    return status;
}

static plait_status find_gaps(plait_preview *self, json_t *marks) {
    const plait_description *input = plait_recording_describe(self->input);
    plait_status status = PLAIT_OK;
    for (int64_t i = 1; i < plait_description_segment_count(input) && status == PLAIT_OK; i++) {
        const plait_segment *segment = plait_description_segment(input, i);
        if (!plait_description_segment(input, i - 1)->is_fill)
            status = add_mark(self, marks, segment->frames.start, NO_CHANNEL,
                              segment->is_fill ? "filled gap" : "gap");
    }
    return status;
}

/* A channel saturates at or beyond these values. */
typedef struct rails {
    float low, high;
} rails;

static rails find_rails(const plait_channel *channel, plait_dtype dtype) {
    double low = channel->full_scale[0], high = channel->full_scale[1];
    if (low == high && dtype == PLAIT_INT16) {
        low = channel->offset + fmin(INT16_MIN * channel->gain, INT16_MAX * channel->gain);
        high = channel->offset + fmax(INT16_MIN * channel->gain, INT16_MAX * channel->gain);
    }
    if (low == high || channel->kind == PLAIT_CHANNEL_DIGITAL || !channel->used)
        return (rails){.low = -INFINITY, .high = INFINITY};
    /* Half a count absorbs rounding. */
    double margin = fmin(fabs(channel->gain) / 2, (high - low) * 1e-5);
    return (rails){.low = (float)(low + margin), .high = (float)(high - margin)};
}

static int find_saturated_channel(const float *row, const rails *limits, int channels) {
    for (int i = 0; i < channels; i++)
        if (row[i] <= limits[i].low || row[i] >= limits[i].high)
            return i;
    return NO_CHANNEL;
}

/* Marks the first of each run of frames in which a channel saturates. */
static plait_status find_saturation(plait_preview *self, json_t *marks) {
    const plait_description *input = plait_recording_describe(self->input);
    int channels = plait_description_channels(input);
    int64_t block = plait_preview_block_frames(channels);
    float *frames = calloc((size_t)(block * channels), sizeof *frames);
    rails *limits = calloc((size_t)channels, sizeof *limits);
    if (!frames || !limits) {
        free(limits);
        free(frames);
        return plait_preview_out_of_memory();
    }
    for (int i = 0; i < channels; i++)
        limits[i] = find_rails(plait_description_channel(input, i), plait_description_dtype(input));

    plait_range range = self->request->range;
    plait_status status = PLAIT_OK;
    bool was_saturated = false;
    for (int64_t start = range.start - (range.start > 0); start < range.stop && status == PLAIT_OK;
         start += block) {
        int64_t stop = range.stop - start < block ? range.stop : start + block;
        status = plait_preview_check_wanted(self);
        if (status == PLAIT_OK)
            status = plait_preview_read_input(self, (plait_range){start, stop}, frames);
        for (int64_t frame = start; frame < stop && status == PLAIT_OK; frame++) {
            int found =
                find_saturated_channel(frames + (frame - start) * channels, limits, channels);
            if (found != NO_CHANNEL && !was_saturated)
                status = add_mark(self, marks, frame, NO_CHANNEL,
                                  plait_description_channel(input, found)->name);
            was_saturated = found != NO_CHANNEL;
        }
    }
    free(limits);
    free(frames);
    return status;
}

typedef struct peak_search {
    const plait_preview *preview;
    json_t *marks;
    const plait_description *signal;
    int64_t first; /* the result's frame at the start of the range */
    double step;   /* input frames for each of the result's */
} peak_search;

static plait_status add_peaks(void *context, const plait_detection *peaks, int64_t count) {
    const peak_search *search = context;
    plait_status status = PLAIT_OK;
    for (const plait_detection *peak = peaks; peak < peaks + count && status == PLAIT_OK; peak++)
        status =
            add_mark(search->preview, search->marks,
                     search->preview->request->range.start +
                         (int64_t)((double)(peak->frame - search->first) * search->step),
                     peak->channel, plait_description_channel(search->signal, peak->channel)->name);
    return status;
}

/* Marks the peaks in the processed signal; `step` converts its frames to the input's. If the
 * channels have positions, peaks within PEAK_RADIUS of each other compete. */
static plait_status find_peaks(plait_preview *self, json_t *marks) {
    plait_range range = {0};
    plait_status status = plait_preview_use_chain(self);
    if (status == PLAIT_OK)
        status = plait_plan_map_range(self->plan, self->request->range, &range);
    if (status != PLAIT_OK || range.start == range.stop)
        return status;
    const plait_description *signal = plait_plan_describe(self->plan);
    peak_search search = {
        .preview = self,
        .marks = marks,
        .signal = signal,
        .first = range.start,
        .step = plait_fraction_to_double(plait_description_rate(plait_plan_describe(self->raw))) /
                plait_fraction_to_double(plait_description_rate(signal)),
    };
    double radius = isnan(plait_description_channel(signal, 0)->y) ? 0 : PEAK_RADIUS;
    return plait_plan_detect(self->plan, range, PLAIT_DETECT_OPTIONS(.radius = radius), add_peaks,
                             &search);
}

plait_status plait_preview_marks(plait_preview *self, plait_preview_answer *answer) {
    static const struct {
        const char *name;
        plait_status (*find)(plait_preview *self, json_t *marks);
    } kinds[] = {{"events", find_events},
                 {"lines", find_edges},
                 {"gaps", find_gaps},
                 {"saturation", find_saturation},
                 {"peaks", find_peaks}};
    plait_status status = plait_preview_check_range(self);
    if (status != PLAIT_OK)
        return status;
    if (!(answer->json = json_array()))
        return plait_preview_out_of_memory();
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(self->request->what, kinds[i].name) == 0)
            return kinds[i].find(self, answer->json);
    return plait_fail(PLAIT_ERROR_ARGUMENT, "there is no such kind of mark");
}
