#include "dsp/select/select.h"

#include <plait/mask.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/routine.h"
#include "dsp/select/select.plk.h"
#include "recording/mask.h"

typedef struct selector {
    plait_operator base;
    int *origins;     /* the output signal's `origins` */
    int32_t *sources; /* for each output column, the input's column, or -1 */
    plait_buffer *device_sources;
    plait_routine routine;
} selector;

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    selector *self = (selector *)base;
    plait_device *device = plait_stream_device(stream);
    plait_routine_source source = {
        .task = PLAIT_VECTOR_PICK(plait_select_columns, plait_routine_isa(device)),
        .text = select_source,
        .file_name = "select.plk",
        .kernel_name = "select_columns"};
    PLAIT_TRY(plait_routine_make(&self->routine, device, &source));
    return plait_upload(stream, PLAIT_INT32, self->sources, base->output.columns.width,
                        &self->device_sources);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    const selector *self = (const selector *)base;
    plait_frames input = plait_operator_swap_buffers(base, step, frames);
    int64_t count = plait_frames_count(input);
    plait_select_params params = {.frames = (int32_t)count,
                                  .width = frames->columns.width,
                                  .pitch = frames->columns.pitch,
                                  .input_pitch = input.columns.pitch};
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames), plait_frames_span(input),
                  plait_buffer_span(self->device_sources)},
        .params = &params,
        .params_size = sizeof params,
        .items = plait_divide_up(count, PLAIT_SELECT_ITEM_FRAMES) * params.width,
        .tasks = plait_divide_up(count, PLAIT_SELECT_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static void release(plait_operator *base) {
    selector *self = (selector *)base;
    plait_buffer_release(self->device_sources);
    plait_free(self->sources);
    plait_free(self->origins);
}

/* Fills `origins` and `sources` for the chosen channels. Columns are not in the order of channels,
 * so an output column is traced through its channel to the input's column. */
static plait_status map_channels(selector *self, const int *channels, int count) {
    const plait_signal *input = &self->base.input;
    plait_signal *output = &self->base.output;
    if (output->columns.analogue == 0)
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            "no analogue channel would be left: for digital ones alone, use option `channels` "
            "and no stage");
    output->origins = self->origins = plait_allocate((size_t)count, sizeof *self->origins);
    self->sources = plait_allocate((size_t)output->columns.width, sizeof *self->sources);
    if (!self->origins || !self->sources)
        return PLAIT_ERROR_MEMORY;
    for (int i = 0; i < count; i++)
        self->origins[i] = input->origins ? input->origins[channels[i]] : channels[i];
    for (int i = 0; i < output->columns.width; i++)
        self->sources[i] =
            i < output->columns.analogue ? input->places[channels[output->channels[i]]] : -1;
    return PLAIT_OK;
}

plait_status plait_select_create(const int *channels, int count, const plait_signal *input,
                                 plait_operator **created) {
    static const plait_operator_type type = {.prepare = prepare, .run = run, .release = release};
    selector *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    if (count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "no channel would be left");
    self->base.out_of_place = self->base.per_channel = true;
    PLAIT_TRY(plait_operator_edit(&self->base));
    PLAIT_TRY(plait_description_remap(self->base.description, channels, count));
    PLAIT_TRY(plait_operator_edit(&self->base));
    /* With repeated channels, the output may be wider than the unfiltered signal's buffers. */
    self->base.alters = self->base.output.columns.pitch > input->columns.pitch;
    return map_channels(self, channels, count);
}

static plait_status create_select(const plait_setting *settings, const plait_signal *input,
                                  plait_operator **created) {
    int *channels = NULL, count = 0;
    plait_status status =
        plait_channel_list_parse(settings[0].text, input->description, &channels, &count);
    if (status == PLAIT_OK)
        status = plait_select_create(channels, count, input, created);
    plait_free(channels);
    return status;
}

static plait_status create_drop(const plait_setting *settings, const plait_signal *input,
                                plait_operator **created) {
    int available = plait_description_channels(input->description), count = 0;
    int *channels = plait_allocate((size_t)available, sizeof *channels);
    plait_mask *dropped = NULL;
    plait_status status = channels
                              ? plait_mask_parse(settings[0].text, input->description, &dropped)
                              : PLAIT_ERROR_MEMORY;
    for (int i = 0; status == PLAIT_OK && i < available; i++)
        if (!plait_mask_has(dropped, i))
            channels[count++] = i;
    if (status == PLAIT_OK)
        status = plait_select_create(channels, count, input, created);
    plait_mask_release(dropped);
    plait_free(channels);
    return status;
}

static const plait_stage_parameter list = {.name = "channels",
                                           .type = PLAIT_TAKES_CHANNELS,
                                           .required = true,
                                           .help = "indices, ranges or names"};

const plait_stage_row plait_select_stage = {
    .stage = {.name = "select",
              .help = "Keep these channels, in this order",
              .example = "select:8-15,0-7,SY0",
              .arithmetic = 1},
    .create = create_select,
    .parameters = {&list},
    .keeps_values = true,
};

const plait_stage_row plait_drop_stage = {
    .stage = {.name = "drop",
              .help = "Leave out these channels",
              .example = "drop:3,10-15",
              .arithmetic = 1},
    .create = create_drop,
    .parameters = {&list},
    .keeps_values = true,
};
