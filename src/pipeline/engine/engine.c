#include "pipeline/engine/engine.h"

#include <plait/memory.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "pipeline/engine/scaling.h"
#include "recording/description.h"
#include "recording/recording.h"

/* A GPU has one slot more, since its copies also overlap. */
enum {
    CPU_SLOTS = 3
};

static bool is_cpu(const plait_device *device) {
    return plait_device_describe(device)->target == PLAIT_TARGET_CPU;
}

/* Chooses the sample types that the device reads and writes. */
static plait_status describe_converters(plait_engine *engine) {
    const plait_description *input = engine->input.stored, *output = engine->output.stored;
    plait_dtype from = plait_description_dtype(input), to = plait_description_dtype(output);
    /* A device would clamp a digital value that does not fit, where the host refuses it. */
    bool digital = plait_description_columns(output).analogue < plait_description_channels(output);
    bool direct = to == PLAIT_FLOAT32 || (to == PLAIT_INT16 && (from == PLAIT_INT16 || !digital));
    PLAIT_TRY(from == PLAIT_INT16 || from == PLAIT_FLOAT32
                  ? plait_description_copy(input, &engine->input.staged)
                  : plait_describe_stored(input, NULL, PLAIT_FLOAT32, &engine->input.staged));
    return direct ? plait_description_copy(output, &engine->output.staged)
                  : plait_describe_stored(output, NULL, PLAIT_FLOAT32, &engine->output.staged);
}

static plait_status make_buffer_pair(plait_buffer_pair *pair, plait_device *device,
                                     plait_dtype dtype, int64_t count) {
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_HOST, dtype, count, &pair->host));
    return is_cpu(device)
               ? PLAIT_OK
               : plait_buffer_create(device, PLAIT_ON_DEVICE, dtype, count, &pair->device);
}

static int64_t most_input(const plait_engine *engine) {
    return plait_chain_demand(engine->chain, 0, engine->long_chunk).frames;
}

plait_status plait_engine_make_input_buffers(plait_engine *engine) {
    plait_device *device = plait_stream_device(engine->compute);
    plait_dtype dtype = plait_description_dtype(engine->input.staged);
    int64_t count = most_input(engine) * plait_description_channels(engine->input.staged);
    for (int i = 0; i < engine->slot_count; i++) {
        plait_buffer_pair *input = &engine->slots[i].input;
        if (!engine->resident.buffer)
            PLAIT_TRY(make_buffer_pair(input, device, dtype, count));
        else if (!input->device && !is_cpu(device))
            PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, dtype, count, &input->device));
    }
    return PLAIT_OK;
}

static plait_status make_slot(plait_engine *engine, plait_slot *slot, plait_device *device,
                              int64_t output_frames) {
    const plait_description *output = engine->output.staged;
    PLAIT_TRY(make_buffer_pair(&slot->output, device, plait_description_dtype(output),
                               output_frames * plait_description_channels(output)));
    PLAIT_TRY(make_buffer_pair(&slot->counters, device, PLAIT_UINT32, PLAIT_COUNTER_COUNT));
    PLAIT_TRY(plait_event_create(device, &slot->uploaded));
    PLAIT_TRY(plait_event_create(device, &slot->computed));
    return plait_event_create(device, &slot->downloaded);
}

static plait_status allocate_converter(plait_converter *converter, int64_t frames) {
    if (!plait_converter_is_active(converter))
        return PLAIT_OK;
    converter->unconverted =
        plait_allocate_aligned((size_t)frames * plait_description_frame_bytes(converter->stored));
    return converter->unconverted ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

plait_status plait_engine_make(plait_engine *engine, plait_chain *chain, plait_recording *input,
                               const plait_description *output, const plait_plan_options *options) {
    plait_device *device = options->device;
    engine->recording = input;
    engine->chain = chain;
    engine->input.stored = plait_recording_describe(input);
    engine->output.stored = output;
    engine->slot_count = is_cpu(device) ? CPU_SLOTS : PLAIT_MAX_SLOTS;
    PLAIT_TRY(describe_converters(engine));
    const plait_array *resident = plait_recording_traits(input).resident;
    if (resident && plait_array_device(resident) == device &&
        !plait_converter_is_active(&engine->input))
        engine->resident = plait_array_span(resident);
    PLAIT_TRY(plait_chain_tune(chain, device));
    if (options->memory > 0)
        /* Frees the tuner's scratch, and an earlier engine's buffers. */
        plait_device_trim_memory(device);
    PLAIT_TRY(plait_budget_choose_chunk(engine, options));
    if (engine->chunk >= chain->output.frames) /* a single pass has nothing to overlap with */
        engine->slot_count = 1;

    int64_t input_frames = most_input(engine);
    int64_t output_frames = plait_min(engine->chunk, chain->output.frames);
    PLAIT_TRY(plait_stream_create(device, &engine->upload));
    PLAIT_TRY(plait_stream_create(device, &engine->compute));
    PLAIT_TRY(plait_stream_create(device, &engine->download));
    PLAIT_TRY(allocate_converter(&engine->input, input_frames));
    PLAIT_TRY(allocate_converter(&engine->output, output_frames));
    for (int i = 0; i < engine->slot_count; i++)
        PLAIT_TRY(make_slot(engine, &engine->slots[i], device, output_frames));
    if (!engine->resident.buffer)
        PLAIT_TRY(plait_engine_make_input_buffers(engine));
    plait_codec_route route = {.input = engine->input.staged,
                               .output = engine->output.staged,
                               .origins = chain->output.origins,
                               .least = plait_signal_least(&chain->output),
                               .unread = chain->unread,
                               .digital = plait_chain_digital_change(chain),
                               .input_frames = input_frames,
                               .output_frames =
                                   plait_min(engine->long_chunk, chain->output.frames)};
    PLAIT_TRY(plait_codec_create(engine->compute, &route, &engine->codec));
    return plait_chain_prepare(chain, engine->compute, engine->long_chunk);
}

plait_array *plait_engine_wrap(const plait_engine *engine, const plait_converter *converter,
                               void *frames, int64_t count, plait_array_storage *storage) {
    plait_device *device = plait_stream_device(engine->compute);
    plait_dtype dtype = plait_description_dtype(converter->stored);
    plait_array *array = NULL;
    if (frames && is_cpu(device) && !plait_converter_is_active(converter) &&
        (uintptr_t)frames % plait_dtype_size(dtype) == 0)
        plait_array_wrap(storage, device, dtype,
                         PLAIT_SHAPE(count, plait_description_channels(converter->stored)), frames,
                         &array);
    return array;
}

static void release_buffer_pair(plait_buffer_pair *pair) {
    plait_buffer_release(pair->host);
    plait_buffer_release(pair->device);
}

static void release_converter(plait_converter *converter) {
    plait_description_release(converter->staged);
    plait_free(converter->unconverted);
}

void plait_engine_release(plait_engine *engine) {
    plait_stream_release(engine->upload);
    plait_stream_release(engine->compute);
    plait_stream_release(engine->download);
    for (int i = 0; i < engine->slot_count; i++) {
        plait_slot *slot = &engine->slots[i];
        release_buffer_pair(&slot->input);
        release_buffer_pair(&slot->output);
        release_buffer_pair(&slot->counters);
        for (int stage = 0; stage < PLAIT_MAX_STAGES; stage++)
            plait_buffer_release(slot->flags[stage].host);
        plait_event_release(slot->uploaded);
        plait_event_release(slot->computed);
        plait_event_release(slot->downloaded);
    }
    plait_codec_release(engine->codec);
    release_converter(&engine->input);
    release_converter(&engine->output);
    *engine = (plait_engine){0};
}
