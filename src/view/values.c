/* Pictures and spectra. */
#include "view/preview.h"

#include <plait/spectrum.h>

#include "base/integer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_VALUES = 1 << 22, /* in one answer */
    LONGEST_WINDOW = 4096  /* of a spectrum */
};

/* One of the three signals that the page can show. */
typedef struct source {
    const plait_preview *preview;
    plait_plan *plan;
    const plait_description *signal;
    int channels;
    float *frames;
    plait_range loaded; /* the frames that it holds */

    /* Only for a difference. */
    float *input_frames;
    int *origins; /* for each channel, the input's of the same name and unit, or -1 */
} source;

static plait_status choose_plan(plait_preview *self, plait_plan **plan) {
    const char *what = self->request->what;
    plait_status status = plait_preview_check_range(self);
    *plan = self->raw;
    if (status != PLAIT_OK || strcmp(what, "raw") == 0)
        return status;
    if (strcmp(what, "cleaned") != 0 && strcmp(what, "difference") != 0)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "the signal must be raw, cleaned or difference");
    status = plait_preview_use_chain(self);
    *plan = self->plan;
    return status;
}

static int find_origin(const plait_description *input, const plait_channel *channel, int index) {
    int count = plait_description_channels(input);
    for (int i = 0; i < count; i++) {
        const plait_channel *other = plait_description_channel(input, (index + i) % count);
        if (strcmp(other->name, channel->name) == 0 && strcmp(other->unit, channel->unit) == 0)
            return (index + i) % count;
    }
    return -1;
}

/* Prepares to show the input minus the output, by matching each output channel to an input channel
 * in `origins`. Fails if the rates differ, or no analogue channel has a match. */
static plait_status prepare_difference(source *self, int64_t frames) {
    const plait_description *input = plait_recording_describe(self->preview->input);
    plait_fraction from = plait_description_rate(input), to = plait_description_rate(self->signal);
    if (from.numerator != to.numerator || from.denominator != to.denominator)
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "there is no difference to show, because the stages change the rate");
    self->input_frames =
        calloc((size_t)(frames * plait_description_channels(input)), sizeof(float));
    self->origins = calloc((size_t)self->channels, sizeof *self->origins);
    if (!self->input_frames || !self->origins)
        return plait_preview_out_of_memory();
    bool any = false;
    for (int i = 0; i < self->channels; i++) {
        const plait_channel *channel = plait_description_channel(self->signal, i);
        self->origins[i] = find_origin(input, channel, i);
        any |= self->origins[i] >= 0 && channel->kind != PLAIT_CHANNEL_DIGITAL;
    }
    return any ? PLAIT_OK
               : plait_fail(PLAIT_ERROR_ARGUMENT, "there is no difference to show, because the "
                                                  "stages change every channel's name or unit");
}

static void make_physical(const source *self, int64_t frames) {
    for (int i = 0; i < self->channels; i++) {
        const plait_channel *channel = plait_description_channel(self->signal, i);
        if (channel->kind == PLAIT_CHANNEL_DIGITAL || (channel->gain == 1 && channel->offset == 0))
            continue;
        for (int64_t j = i; j < frames * self->channels; j += self->channels)
            self->frames[j] = (float)(self->frames[j] * channel->gain + channel->offset);
    }
}

static void subtract_from_input(const source *self, int64_t frames) {
    int width = plait_description_channels(plait_recording_describe(self->preview->input));
    for (int64_t frame = 0; frame < frames; frame++) {
        const float *input = self->input_frames + frame * width;
        float *row = self->frames + frame * self->channels;
        for (int i = 0; i < self->channels; i++)
            row[i] = self->origins[i] < 0 ? NAN : input[self->origins[i]] - row[i];
    }
}

/* Loads a range into `frames`, in physical units: the input, the processed signal or, if `origins`
 * is set, their difference. Stops first if the request is no longer wanted. */
static plait_status load(source *self, plait_range range) {
    self->loaded = range;
    plait_status status = plait_preview_check_wanted(self->preview);
    if (status != PLAIT_OK)
        return status;
    if (self->plan == self->preview->raw)
        return plait_preview_read_input(self->preview, range, self->frames);
    status = plait_plan_read(self->plan, range, self->frames);
    if (status != PLAIT_OK)
        return status;
    make_physical(self, range.stop - range.start);
    if (!self->origins)
        return PLAIT_OK;
    status = plait_preview_read_input(self->preview, range, self->input_frames);
    subtract_from_input(self, range.stop - range.start);
    return status;
}

/* NaN is ignored. */
static void widen(float *restrict low, float *restrict high, const float *restrict row, int count) {
    for (int i = 0; i < count; i++) {
        low[i] = row[i] < low[i] ? row[i] : low[i];
        high[i] = row[i] > high[i] ? row[i] : high[i];
    }
}

/* Reduces each bin of input frames to one column of the picture: every channel's minimum, then
 * every channel's maximum. Loads `block` frames at a time. An empty bin is left at +inf and
 * -inf. */
static plait_status fill_columns(source *self, int64_t block, float *low) {
    const plait_preview_request *request = self->preview->request;
    plait_range whole = {0}, input = {.stop = request->range.start}, column = {0};
    plait_status status = plait_plan_map_range(self->plan, request->range, &whole);
    while (status == PLAIT_OK && input.stop < request->range.stop) {
        input.start = input.stop;
        input.stop += plait_min(request->bin, request->range.stop - input.start);
        float *high = low + self->channels;
        for (int i = 0; i < self->channels; i++) {
            low[i] = INFINITY;
            high[i] = -INFINITY;
        }
        status = plait_plan_map_range(self->plan, input, &column);
        for (int64_t frame = column.start; frame < column.stop && status == PLAIT_OK; frame++) {
            if (frame >= self->loaded.stop)
                status = load(self, (plait_range){frame, plait_min(frame + block, whole.stop)});
            widen(low, high, self->frames + (frame - self->loaded.start) * self->channels,
                  self->channels);
        }
        low = high + self->channels;
    }
    return status;
}

plait_status plait_preview_picture(plait_preview *self, plait_preview_answer *answer) {
    const plait_preview_request *request = self->request;
    source from = {.preview = self};
    plait_status status = choose_plan(self, &from.plan);
    if (status != PLAIT_OK)
        return status;
    from.signal = plait_plan_describe(from.plan);
    from.channels = plait_description_channels(from.signal);
    int64_t frames = request->range.stop - request->range.start;
    if (request->bin < 1 || (frames - 1) / request->bin >= MOST_VALUES / 2 / from.channels)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "a picture has at most %d values", MOST_VALUES);

    int inputs = plait_description_channels(plait_recording_describe(self->input));
    int64_t block = plait_preview_block_frames((int)plait_max(inputs, from.channels));
    answer->count = (size_t)(((frames - 1) / request->bin + 1) * 2 * from.channels);
    answer->values = calloc(answer->count, sizeof(float));
    from.frames = calloc((size_t)(block * from.channels), sizeof(float));
    if (!answer->values || !from.frames) {
        free(from.frames);
        return plait_preview_out_of_memory();
    }
    if (strcmp(request->what, "difference") == 0)
        status = prepare_difference(&from, block);
    if (status == PLAIT_OK)
        status = fill_columns(&from, block, answer->values);
    free(from.origins);
    free(from.input_frames);
    free(from.frames);
    return status;
}

plait_status plait_preview_spectrum(plait_preview *self, plait_preview_answer *answer) {
    if (strcmp(self->request->what, "difference") == 0)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "the signal must be raw or cleaned");
    plait_plan *plan = NULL;
    plait_range range = {0};
    plait_status status = choose_plan(self, &plan);
    if (status == PLAIT_OK)
        status = plait_plan_map_range(plan, self->request->range, &range);
    if (status != PLAIT_OK)
        return status;

    /* At most half the range, so that a window fits on one side of a gap. */
    int64_t channels = plait_description_channels(plait_plan_describe(plan)),
            length = LONGEST_WINDOW;
    while (length > 2 &&
           (2 * length > range.stop - range.start || (length / 2 + 1) * channels > MOST_VALUES))
        length /= 2;
    answer->count = (size_t)((length / 2 + 1) * channels);
    answer->values = calloc(answer->count, sizeof(float));
    double *power = calloc(answer->count, sizeof *power);
    if (!answer->values || !power) {
        free(power);
        return plait_preview_out_of_memory();
    }
    status = plait_plan_welch(plan, range, PLAIT_WELCH_OPTIONS(.length = length), power);
    for (size_t i = 0; i < answer->count; i++)
        answer->values[i] = (float)power[i];
    free(power);
    return status;
}
