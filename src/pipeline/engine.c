#include "pipeline/engine.h"

#include <plait/array.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "pipeline/output.h"
#include "pipeline/piped.h"
#include "recording/description.h"
#include "recording/fraction.h"
#include "recording/recording.h"

#include <inttypes.h>

/* On the CPU a chunk of the signal should stay in the last cache. A GPU wants more at a time, and
 * one more slot, since its copies also overlap. */
enum {
    CPU_CHUNK_BYTES = 16 << 20,
    GPU_CHUNK_BYTES = 32 << 20,
    CPU_SLOTS = 3,
    SHORTEST_CHUNK = 256
};

static bool is_cpu(const plait_device *device) {
    return plait_device_describe(device)->target == PLAIT_TARGET_CPU;
}

static bool converts(const plait_port *port) {
    return plait_description_dtype(port->staged) != plait_description_dtype(port->stored);
}

static plait_status describe_ports(plait_engine *engine) {
    const plait_description *input = engine->input.stored, *output = engine->output.stored;
    plait_dtype from = plait_description_dtype(input), to = plait_description_dtype(output);
    /* A device would clamp a digital value that does not fit, where the host refuses it. */
    bool digital = plait_description_columns(output).analogue < plait_description_channels(output);
    bool direct = to == PLAIT_FLOAT32 || (to == PLAIT_INT16 && (from == PLAIT_INT16 || !digital));
    PLAIT_TRY(from == PLAIT_INT16 || from == PLAIT_FLOAT32
                  ? plait_description_copy(input, &engine->input.staged)
                  : plait_output_describe(input, NULL, PLAIT_FLOAT32, &engine->input.staged));
    return direct ? plait_description_copy(output, &engine->output.staged)
                  : plait_output_describe(output, NULL, PLAIT_FLOAT32, &engine->output.staged);
}

static int64_t port_bytes(const plait_engine *engine, const plait_port *port, int copies) {
    return (int64_t)plait_description_frame_bytes(port->staged) * engine->slot_count * copies +
           (converts(port) ? (int64_t)plait_description_frame_bytes(port->stored) : 0);
}

static int64_t count_bytes(const plait_engine *engine, const plait_device *device, int64_t chunk) {
    plait_demand demand = plait_chain_demand(engine->chain, 0, chunk);
    int copies = is_cpu(device) ? 1 : 2;
    int64_t input =
        port_bytes(engine, &engine->input, copies) + plait_codec_frame_bytes(engine->input.stored);
    plait_traits reader = plait_recording_traits(engine->recording);
    int64_t held = reader.pipe ? plait_piped_bytes(reader.pipe, demand) : reader.cache_bytes;
    return held + demand.bytes + demand.frames * input +
           plait_min(chunk, engine->chain->output.frames) *
               port_bytes(engine, &engine->output, copies);
}

static int64_t largest_buffer(const plait_engine *engine, int64_t chunk) {
    int64_t read = plait_chain_demand(engine->chain, 0, chunk).frames *
                   plait_description_channels(engine->input.stored);
    return plait_max(read, plait_chain_room(engine->chain, chunk)) * (int64_t)sizeof(float);
}

static plait_status choose_chunk(plait_engine *engine, const plait_plan_options *options) {
    const plait_device *device = options->device;
    int64_t chunk = plait_min(options->chunk, INT32_MAX);
    if (chunk == 0)
        chunk = plait_chain_fit_chunk(engine->chain,
                                      is_cpu(device) ? CPU_CHUNK_BYTES : GPU_CHUNK_BYTES);
    int64_t shortest =
        plait_min(plait_scale_up(SHORTEST_CHUNK, engine->chain->ratio), SHORTEST_CHUNK);
    uint64_t whole = plait_device_describe(device)->max_buffer_bytes;
    int64_t largest = whole < INT32_MAX ? (int64_t)whole : INT32_MAX;
    bool piped = plait_recording_traits(engine->recording).pipe;
    int64_t memory = options->memory > 0 ? options->memory : piped ? PLAIT_PIPE_MEMORY : INT64_MAX;
    while (chunk > shortest &&
           (largest_buffer(engine, chunk) > largest || count_bytes(engine, device, chunk) > memory))
        chunk = plait_max(chunk / 2, shortest);

    /* Kernels count values in 32 bits. */
    if (largest_buffer(engine, chunk) / (int64_t)sizeof(float) > INT32_MAX)
        return PLAIT_FAIL(
            PLAIT_ERROR_UNSUPPORTED,
            "these filters are too slow for so many channels: select fewer at a time");
    if (count_bytes(engine, device, chunk) > memory)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "%" PRId64 " bytes of memory are too few: this run needs %" PRId64 "M%s",
                          memory, plait_divide_up(count_bytes(engine, device, chunk), 1 << 20),
                          piped ? " on a pipe: give that as --memory, or read a file" : "");
    engine->chunk = chunk;
    engine->bytes = count_bytes(engine, device, chunk);
    return PLAIT_OK;
}

static plait_status make_mirror(plait_mirror *mirror, plait_device *device, plait_dtype dtype,
                                int64_t count) {
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_HOST, dtype, count, &mirror->host));
    return is_cpu(device)
               ? PLAIT_OK
               : plait_buffer_create(device, PLAIT_ON_DEVICE, dtype, count, &mirror->device);
}

static plait_status make_slot(plait_engine *engine, plait_slot *slot, plait_device *device,
                              int64_t input_frames, int64_t output_frames) {
    const plait_description *input = engine->input.staged, *output = engine->output.staged;
    PLAIT_TRY(make_mirror(&slot->input, device, plait_description_dtype(input),
                          input_frames * plait_description_channels(input)));
    PLAIT_TRY(make_mirror(&slot->output, device, plait_description_dtype(output),
                          output_frames * plait_description_channels(output)));
    PLAIT_TRY(make_mirror(&slot->tally, device, PLAIT_UINT32, PLAIT_TALLY_COUNT));
    PLAIT_TRY(plait_event_create(device, &slot->uploaded));
    PLAIT_TRY(plait_event_create(device, &slot->computed));
    return plait_event_create(device, &slot->downloaded);
}

static plait_status allocate_port(plait_port *port, int64_t frames) {
    if (!converts(port))
        return PLAIT_OK;
    port->unconverted =
        plait_allocate_aligned((size_t)frames * plait_description_frame_bytes(port->stored));
    return port->unconverted ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

plait_status plait_engine_make(plait_engine *engine, plait_chain *chain, plait_recording *input,
                               const plait_description *output, const plait_plan_options *options) {
    plait_device *device = options->device;
    engine->recording = input;
    engine->chain = chain;
    engine->input.stored = plait_recording_describe(input);
    engine->output.stored = output;
    engine->slot_count = is_cpu(device) ? CPU_SLOTS : PLAIT_MAX_SLOTS;
    PLAIT_TRY(describe_ports(engine));
    const plait_array *resident = plait_recording_traits(input).resident;
    if (resident && plait_array_device(resident) == device && !converts(&engine->input))
        engine->resident = plait_array_span(resident);
    PLAIT_TRY(plait_chain_tune(chain, device));
    PLAIT_TRY(choose_chunk(engine, options));

    int64_t input_frames = plait_chain_demand(chain, 0, engine->chunk).frames;
    int64_t output_frames = plait_min(engine->chunk, chain->output.frames);
    PLAIT_TRY(plait_stream_create(device, &engine->upload));
    PLAIT_TRY(plait_stream_create(device, &engine->compute));
    PLAIT_TRY(plait_stream_create(device, &engine->download));
    PLAIT_TRY(allocate_port(&engine->input, input_frames));
    PLAIT_TRY(allocate_port(&engine->output, output_frames));
    for (int i = 0; i < engine->slot_count; i++)
        PLAIT_TRY(make_slot(engine, &engine->slots[i], device, input_frames, output_frames));
    plait_codec_route route = {engine->input.staged, engine->output.staged, chain->output.origins,
                               chain->ratio, input_frames};
    PLAIT_TRY(plait_codec_create(engine->compute, &route, &engine->codec));
    return plait_chain_prepare(chain, engine->compute, engine->chunk);
}

static void release_mirror(plait_mirror *mirror) {
    plait_buffer_release(mirror->host);
    plait_buffer_release(mirror->device);
}

static void release_port(plait_port *port) {
    plait_description_release(port->staged);
    plait_free(port->unconverted);
}

void plait_engine_release(plait_engine *engine) {
    plait_stream_release(engine->upload);
    plait_stream_release(engine->compute);
    plait_stream_release(engine->download);
    for (int i = 0; i < engine->slot_count; i++) {
        plait_slot *slot = &engine->slots[i];
        release_mirror(&slot->input);
        release_mirror(&slot->output);
        release_mirror(&slot->tally);
        plait_event_release(slot->uploaded);
        plait_event_release(slot->computed);
        plait_event_release(slot->downloaded);
    }
    plait_codec_release(engine->codec);
    release_port(&engine->input);
    release_port(&engine->output);
    *engine = (plait_engine){0};
}
