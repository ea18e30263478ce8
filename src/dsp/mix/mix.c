#include "dsp/mix/mix.h"

#include "base/error.h"
#include "base/memory.h"
#include "dsp/fir/filter.h"
#include "dsp/routine.h"
#include "recording/description.h"

#include <math.h>
#include <string.h>

enum {
    MOST_CHANNELS = 8192
};

typedef struct mixer {
    plait_operator base;
    int *origins;   /* the output signal's `origins` */
    float *weights; /* the input's analogue columns x the output's pitch */
    plait_matmul *matmul;
    plait_buffer *matrix;
} mixer;

static int64_t count_weights(const plait_operator *base) {
    return (int64_t)base->input.columns.analogue * base->output.columns.pitch;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    demand.bytes += 2 * count_weights(base) * (int64_t)sizeof(float);
    return plait_operator_demand(base, demand);
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    mixer *self = (mixer *)base;
    PLAIT_TRY(plait_matmul_create(plait_stream_device(stream), &self->matmul));
    return plait_upload(stream, PLAIT_FLOAT32, self->weights, count_weights(base), &self->matrix);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    const mixer *self = (const mixer *)base;
    plait_frames input = plait_operator_swap_buffers(base, step, frames);
    plait_matrix weights = {.span = plait_buffer_span(self->matrix),
                            .rows = input.columns.analogue,
                            .columns = frames->columns.width,
                            .pitch = frames->columns.pitch};
    return plait_matmul_launch(self->matmul, stream,
                               plait_frames_matrix(*frames, frames->columns.width),
                               plait_frames_matrix(input, input.columns.analogue), weights, NULL);
}

static void release(plait_operator *base) {
    mixer *self = (mixer *)base;
    plait_matmul_release(self->matmul);
    plait_buffer_release(self->matrix);
    plait_free(self->weights);
    plait_free(self->origins);
}

static const double *weights_of(const plait_mixture *mixture, int output) {
    return mixture->weights + (int64_t)output * mixture->inputs;
}

/* The channel from which an output takes its kind, unit and gain: the one of greatest weight, and
 * of two such, the positive one. */
static int find_main_channel(const plait_mixture *mixture, int output) {
    const double *weights = weights_of(mixture, output);
    int best = 0;
    for (int i = 1; i < mixture->inputs; i++)
        if (fabs(weights[i]) > fabs(weights[best]) ||
            (weights[i] > 0 && weights[i] == -weights[best]))
            best = i;
    return mixture->channels[best];
}

/* Where an output channel comes from: a row of the weights, or else a copy of `channel`. */
typedef struct source {
    int row; /* -1 for a copy */
    int channel;
} source;

/* Fills `sources`, which has room for the outputs and the signal's channels. Returns its count. */
static int list_sources(const plait_mixture *mixture, int channels, source *sources) {
    int count = mixture->names ? mixture->outputs : 0;
    source *old = sources + count;
    for (int i = 0; i < count; i++)
        sources[i] = (source){.row = i, .channel = find_main_channel(mixture, i)};
    for (int i = 0; i < channels; i++)
        old[i] = (source){.row = -1, .channel = i};
    for (int i = 0; i < mixture->inputs; i++)
        old[mixture->channels[i]].row = i;
    for (int i = 0; i < channels; i++)
        if (!mixture->names || old[i].row < 0)
            sources[count++] = old[i];
    return count;
}

/* Describes output channel `index`, which is the weighted sum in `row` of the matrix. It starts as
 * a copy of the input of greatest weight. Fails if the terms have different units. */
static plait_status describe_sum(mixer *self, const plait_mixture *mixture, int row, int index) {
    plait_channel channel = *plait_description_channel(self->base.description, index);
    const double *weights = weights_of(mixture, row);
    double x = 0, y = 0, terms = 0;
    bool used = true;
    for (int i = 0; i < mixture->inputs; i++) {
        const plait_channel *term =
            plait_description_channel(self->base.input.description, mixture->channels[i]);
        if (weights[i] == 0)
            continue;
        if (strcmp(term->unit, channel.unit) != 0)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "'%s' is in '%s' and '%s' is in '%s', so they cannot be added",
                              channel.name, channel.unit, term->name, term->unit);
        used &= term->used;
        x += term->x;
        y += term->y;
        terms++;
    }
    channel.full_scale[0] = channel.full_scale[1] = 0;
    if (mixture->names) {
        channel.name = mixture->names[row];
        channel.used = used;
        self->base.description->columns[index].speaker = 0;
        channel.x = mixture->centres ? x / terms : NAN;
        channel.y = mixture->centres ? y / terms : NAN;
    }
    return plait_description_set_channel(self->base.description, index, &channel);
}

/* Makes the output's description: each channel starts as a copy of its source, and sums are then
 * amended. `origins` first holds input channels for that remapping, and then their indices in the
 * recording. */
static plait_status describe(mixer *self, const plait_mixture *mixture, const source *sources,
                             int count) {
    plait_operator *base = &self->base;
    self->origins = plait_allocate((size_t)count, sizeof *self->origins);
    if (!self->origins)
        return PLAIT_ERROR_MEMORY;
    for (int i = 0; i < count; i++)
        self->origins[i] = sources[i].channel;
    PLAIT_TRY(plait_operator_edit(base));
    PLAIT_TRY(plait_description_remap(base->description, self->origins, count));
    for (int i = 0; i < count; i++) {
        self->origins[i] = plait_signal_origin(&base->input, sources[i].channel);
        if (sources[i].row >= 0)
            PLAIT_TRY(describe_sum(self, mixture, sources[i].row, i));
    }
    if (mixture->names) {
        base->output.origins = self->origins;
        base->output.labels = NULL;
        /* The source's own metadata is about channels that are now gone. */
        PLAIT_TRY(plait_description_set_source(base->description, "memory", NULL));
    }
    return plait_operator_edit(base);
}

/* Builds the matrix from input columns to output columns, with a weight of 1 for each copied
 * channel. The largest sum of an output's absolute weights bounds the gain, which is checked for
 * overflow. */
static plait_status fill_weights(mixer *self, const plait_mixture *mixture, const source *sources) {
    plait_signal *output = &self->base.output;
    const int *places = self->base.input.places;
    self->weights = plait_allocate((size_t)count_weights(&self->base), sizeof *self->weights);
    if (!self->weights)
        return PLAIT_ERROR_MEMORY;
    int64_t pitch = output->columns.pitch;
    double most_gain = 0;
    for (int column = 0; column < output->columns.analogue; column++) {
        source from = sources[output->channels[column]];
        if (from.row < 0) {
            self->weights[places[from.channel] * pitch + column] = 1;
            continue;
        }
        double gain = 0;
        for (int i = 0; i < mixture->inputs; i++) {
            double weight = weights_of(mixture, from.row)[i];
            self->weights[places[mixture->channels[i]] * pitch + column] = plait_tap_round(weight);
            gain += fabs(weight);
            if (weight < 0)
                plait_signal_centre_spatial(output);
        }
        most_gain = fmax(most_gain, gain);
    }
    output->peak *= fmin(most_gain, 1);
    return plait_signal_grow(output, most_gain);
}

static plait_status check_inputs(const plait_mixture *mixture, const plait_signal *input) {
    if (input->columns.analogue > MOST_CHANNELS || mixture->outputs > MOST_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "it takes and gives at most %d channels",
                          MOST_CHANNELS);
    for (int i = 0; i < mixture->inputs; i++) {
        const plait_channel *channel =
            plait_description_channel(input->description, mixture->channels[i]);
        if (channel->kind == PLAIT_CHANNEL_DIGITAL)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' is digital, and cannot be mixed",
                              channel->name);
        for (int j = 0; j < i; j++)
            if (mixture->channels[j] == mixture->channels[i])
                return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' is listed twice", channel->name);
    }
    return PLAIT_OK;
}

plait_status plait_mix_create(const plait_mixture *mixture, const plait_signal *input,
                              plait_operator **created) {
    static const plait_operator_type type = {
        .demand = find_demand, .prepare = prepare, .run = run, .release = release};
    PLAIT_TRY(check_inputs(mixture, input));
    mixer *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->base.out_of_place = self->base.alters = true;
    self->base.cost = input->columns.analogue / 2; /* a matrix product runs at twice the rate */

    int channels = plait_description_channels(input->description);
    source *sources = plait_allocate((size_t)channels + (size_t)mixture->outputs, sizeof *sources);
    if (!sources)
        return PLAIT_ERROR_MEMORY;
    plait_status status =
        describe(self, mixture, sources, list_sources(mixture, channels, sources));
    if (status == PLAIT_OK)
        status = fill_weights(self, mixture, sources);
    plait_free(sources);
    return status;
}
