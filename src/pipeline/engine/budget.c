/* The cost of a run: the memory that it needs, which limits the chunk, and a rough estimate of its
 * time, which is only good enough to tell whether a GPU is worth starting. */
#include <plait/memory.h>
#include <plait/plan.h>

#include "base/error.h"
#include "base/integer.h"
#include "pipeline/engine/chain.h"
#include "pipeline/engine/engine.h"
#include "pipeline/engine/piped.h"
#include "recording/fraction.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <math.h>

/* On the CPU a chunk of the signal should stay in the last cache. A GPU wants more at a time. */
enum {
    CPU_CHUNK_BYTES = 16 << 20,
    GPU_CHUNK_BYTES = 32 << 20,
    CPU_CHUNK_FRAMES = 4096,
    LONG_CHUNK_BYTES = 512 << 20, /* with no copies to overlap, fewer launches are better */
    SHORTEST_CHUNK = 256,
    ROUNDING_SHARE = 8 /* the allocator may round sizes up by one part in this many */
};

typedef struct sizes {
    int64_t total, on_device, largest_buffer;
} sizes;

static void count_converter(sizes *of, const plait_engine *engine, const plait_converter *converter,
                            int64_t frames, bool on_both_sides) {
    int64_t slot = frames * (int64_t)plait_description_frame_bytes(converter->staged);
    of->largest_buffer = plait_max(of->largest_buffer, slot);
    of->on_device += slot * engine->slot_count;
    of->total += slot * engine->slot_count * (1 + on_both_sides);
    if (plait_converter_is_active(converter))
        of->total += frames * (int64_t)plait_description_frame_bytes(converter->stored);
}

/* Estimates the memory for a chunk size: the total, the part on the device, and the largest single
 * buffer. Counts the reader's cache or pipe buffer, the chain, the digital channels and both sample
 * converters. */
static sizes count_bytes(const plait_engine *engine, bool gpu, int64_t chunk) {
    plait_demand demand = plait_chain_demand(engine->chain, 0, chunk);
    plait_traits reader = plait_recording_traits(engine->recording);
    int64_t held = reader.pipe ? plait_piped_bytes(reader.pipe, demand) : reader.cache_bytes;
    plait_fraction ratio = engine->chain->ratio;
    int64_t resampled = ratio.numerator == ratio.denominator && !engine->chain->retiming
                            ? 0
                            : plait_min(chunk, engine->chain->output.frames);
    int64_t digital = (demand.frames + resampled) * plait_codec_frame_bytes(engine->input.stored);
    int64_t signal = plait_chain_buffer_values(engine->chain, chunk) * (int64_t)sizeof(float);
    sizes of = {held + demand.bytes + digital, demand.bytes + digital, plait_max(signal, digital)};
    count_converter(&of, engine, &engine->input, demand.frames, gpu);
    count_converter(&of, engine, &engine->output, plait_min(chunk, engine->chain->output.frames),
                    gpu);
    of.on_device += of.on_device / ROUNDING_SHARE;
    return of;
}

static int64_t signed_bytes(uint64_t bytes) {
    return bytes > 0 && bytes < INT64_MAX ? (int64_t)bytes : INT64_MAX;
}

static sizes find_limits(const plait_engine *engine, const plait_plan_options *options) {
    const plait_device *device = options->device;
    bool piped = plait_recording_traits(engine->recording).pipe;
    int64_t whole = signed_bytes(plait_device_memory(device, PLAIT_ON_DEVICE, PLAIT_MEMORY_LIMIT));
    int64_t used = (int64_t)plait_device_memory(device, PLAIT_ON_DEVICE, PLAIT_MEMORY_USED);
    return (sizes){.total = options->memory > 0 ? options->memory
                            : piped             ? PLAIT_PIPE_MEMORY
                                                : INT64_MAX,
                   .on_device = plait_max(whole - used, 0),
                   .largest_buffer = plait_min(
                       signed_bytes(plait_device_describe(device)->max_buffer_bytes), INT32_MAX)};
}

static int64_t megabytes(int64_t bytes) {
    return plait_divide_up(bytes, 1 << 20);
}

plait_status plait_budget_refuse(int64_t memory, int64_t needed, const char *advice) {
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "%" PRId64 " bytes of memory are too few: this run needs %" PRId64 "M%s",
                      memory, megabytes(needed), advice);
}

static plait_status check_fit(const plait_engine *engine, const plait_device_info *device,
                              sizes needed, sizes limits) {
    /* Kernels count values in 32 bits. */
    if (needed.largest_buffer / (int64_t)sizeof(float) > INT32_MAX)
        return PLAIT_FAIL(
            PLAIT_ERROR_UNSUPPORTED,
            "these filters are too slow for so many channels: select fewer at a time");
    if (needed.total > limits.total)
        return plait_budget_refuse(limits.total, needed.total,
                                   plait_recording_traits(engine->recording).pipe
                                       ? " on a pipe: give that as option `memory`, or read a file"
                                       : "");
    if (needed.on_device > limits.on_device)
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY,
                          "%s has %" PRId64 "M of memory left, and this run needs %" PRId64 "M",
                          device->id, limits.on_device >> 20, megabytes(needed.on_device));
    return PLAIT_OK;
}

/* The preferred chunk size on the CPU. Wide frames get up to twice the default: in a short chunk, a
 * filter's halo is a large share of the work, and there are too few tasks for many threads. */
static int64_t cpu_chunk_bytes(const plait_engine *engine) {
    int64_t frame = engine->chain->input.columns.pitch * (int64_t)sizeof(float);
    return plait_clamp(CPU_CHUNK_FRAMES * frame, CPU_CHUNK_BYTES, 2 * (int64_t)CPU_CHUNK_BYTES);
}

static bool fits(sizes needed, sizes limits) {
    return needed.total <= limits.total && needed.on_device <= limits.on_device &&
           needed.largest_buffer <= limits.largest_buffer;
}

static void choose_long_chunk(plait_engine *engine, const plait_plan_options *options,
                              sizes limits) {
    engine->long_chunk = engine->chunk;
    if (!engine->resident.buffer || !plait_device_describe(options->device)->gpu ||
        options->chunk > 0 || options->memory > 0)
        return;
    int64_t chunk = plait_chain_fit_chunk(engine->chain, LONG_CHUNK_BYTES);
    sizes needed = count_bytes(engine, true, chunk);
    if (fits(needed, limits)) {
        engine->long_chunk = chunk;
        engine->bytes = needed.total;
    }
}

plait_status plait_budget_choose_chunk(plait_engine *engine, const plait_plan_options *options) {
    const plait_device_info *device = plait_device_describe(options->device);
    bool gpu = device->target != PLAIT_TARGET_CPU;
    int64_t chunk = plait_min(options->chunk, INT32_MAX);
    if (chunk == 0)
        chunk =
            plait_chain_fit_chunk(engine->chain, gpu ? GPU_CHUNK_BYTES : cpu_chunk_bytes(engine));
    int64_t shortest =
        plait_min(plait_scale_up(SHORTEST_CHUNK, engine->chain->ratio), SHORTEST_CHUNK);
    sizes limits = find_limits(engine, options), needed = count_bytes(engine, gpu, chunk);
    while (chunk > shortest && !fits(needed, limits)) {
        chunk = plait_max(chunk / 2, shortest);
        needed = count_bytes(engine, gpu, chunk);
    }
    engine->chunk = chunk;
    engine->bytes = needed.total;
    engine->least_bytes = count_bytes(engine, gpu, plait_min(chunk, shortest)).total;
    choose_long_chunk(engine, options, limits);
    return check_fit(engine, device, needed, limits);
}

enum {
    LOAD_STORE_COST = 12,     /* of loading and storing a value */
    UNKNOWN_STAGES_COST = 200 /* of the stages that cannot be made until another is fitted */
};

static const double cost_per_second = 25e9;

double plait_chain_estimate(const plait_chain *chain, int64_t frames) {
    if (frames == PLAIT_UNKNOWN_FRAMES)
        return INFINITY;
    int fixed_cost =
        2 * LOAD_STORE_COST + (plait_chain_ends_early(chain) ? UNKNOWN_STAGES_COST : 0);
    double cost = (double)fixed_cost * chain->input.columns.analogue, ratio = 1;
    for (int i = 0; i < chain->count; i++) {
        const plait_operator *each = chain->operators[i];
        ratio *= (double)each->up / (double)each->down;
        cost += ratio * (double)(LOAD_STORE_COST + each->cost) * each->output.columns.analogue;
    }
    return (double)frames * cost / cost_per_second;
}

double plait_pipeline_estimate(const plait_pipeline *pipeline, const plait_description *input,
                               int64_t frames) {
    plait_pipeline *copy = NULL;
    plait_chain chain = {.warned = PLAIT_MAX_STAGES};
    bool made = input && plait_pipeline_copy(pipeline, &copy) == PLAIT_OK &&
                plait_chain_make(&chain, copy, input, (plait_observer){0}) == PLAIT_OK;
    double seconds = made ? plait_chain_estimate(&chain, frames) : 0;
    plait_chain_release(&chain);
    plait_pipeline_release(copy);
    return seconds;
}
