#include "dsp/series/series.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <stdatomic.h>

plait_series plait_series_of(double *values, int64_t channels, int64_t length) {
    const int64_t size = sizeof *values;
    return (plait_series){
        values, PLAIT_FLOAT64, PLAIT_SHAPE(channels, length), {length * size, size}};
}

static int64_t find_offset(const plait_series *series, int64_t channel, int64_t frame) {
    int64_t offset = frame * plait_series_stride(series);
    for (int axis = series->shape.rank - 2; axis >= 0; axis--) {
        offset += channel % series->shape.extents[axis] * series->strides[axis];
        channel /= series->shape.extents[axis];
    }
    return offset;
}

double plait_series_get(const plait_series *series, int64_t channel, int64_t frame) {
    return plait_series_read((const char *)series->data + find_offset(series, channel, frame),
                             series->dtype);
}

void plait_series_set(const plait_series *series, int64_t channel, int64_t frame, double value) {
    plait_series_write((char *)series->data + find_offset(series, channel, frame), series->dtype,
                       value);
}

static plait_status check(const plait_series *series, const char *name, bool may_be_int16) {
    int64_t count = plait_shape_count(series->shape);
    if (count < 0 || series->shape.rank < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the %s needs a shape of 1 to %d axes", name,
                          PLAIT_MAX_RANK);
    if (count > 0 && !series->data)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the %s has no data", name);
    if (series->dtype != PLAIT_FLOAT32 && series->dtype != PLAIT_FLOAT64 &&
        !(series->dtype == PLAIT_INT16 && may_be_int16))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the %s must be %sfloat32 or float64", name,
                          may_be_int16 ? "int16, " : "");
    return PLAIT_OK;
}

static plait_shape shape_of_channels(plait_shape shape) {
    shape.rank--;
    return shape;
}

plait_status plait_series_begin(plait_series_call *call, plait_stream *stream, plait_series output,
                                plait_series input, const plait_series_options *options) {
    static const int lanes[] = {[PLAIT_ISA_BASELINE] = 2,
                                [PLAIT_ISA_NEON] = 2,
                                [PLAIT_ISA_AVX2] = 4,
                                [PLAIT_ISA_AVX512] = 8};
    plait_series_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    const plait_device_info *device =
        stream ? plait_device_describe(plait_stream_device(stream)) : NULL;
    if (!device || device->target != PLAIT_TARGET_CPU)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a series needs a stream of a CPU device");
    PLAIT_TRY(check(&input, "input", true));
    PLAIT_TRY(check(&output, "output", false));
    plait_shape channels = shape_of_channels(input.shape);
    if (!plait_shape_equal(shape_of_channels(output.shape), channels) ||
        plait_shape_count(channels) < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "an input of shape %s cannot give an output of %s",
                          plait_shape_format(input.shape).text,
                          plait_shape_format(output.shape).text);
    *call = (plait_series_call){.stream = stream,
                                .output = output,
                                .input = input,
                                .observer = chosen.observer,
                                .channels = plait_shape_count(channels),
                                .threads = device->threads,
                                .isa = device->isa,
                                .lanes = lanes[device->isa]};
    return PLAIT_OK;
}

plait_status plait_series_check_length(const plait_series_call *call, int64_t length) {
    if (plait_series_length(&call->output) != length)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the output's last axis must have %" PRId64 " values, not %" PRId64,
                          length, plait_series_length(&call->output));
    return PLAIT_OK;
}

void plait_series_fit_lanes(plait_series_call *call, int64_t busy_lanes) {
    while (call->isa >= PLAIT_ISA_AVX2 && 2 * busy_lanes <= call->lanes) {
        call->isa = call->isa == PLAIT_ISA_AVX512 ? PLAIT_ISA_AVX2 : PLAIT_ISA_BASELINE;
        call->lanes /= 2;
    }
}

plait_lanes plait_lanes_find(const plait_series_call *call, const plait_series *series,
                             int64_t vector, int64_t blocks, int64_t step) {
    int64_t piece = vector * call->lanes, size = (int64_t)plait_dtype_size(series->dtype);
    int count = (int)plait_min(call->lanes, blocks * call->channels - piece);
    plait_lanes found = {.data = series->data,
                         .dtype = series->dtype,
                         .length = plait_series_length(series),
                         .stride = plait_series_stride(series),
                         .count = count,
                         .adjacent = count == call->lanes};
    for (int lane = 0; lane < count; lane++, piece++) {
        found.firsts[lane] = piece / call->channels * step;
        found.offsets[lane] = find_offset(series, piece % call->channels, found.firsts[lane]);
        found.adjacent &= found.offsets[lane] == found.offsets[0] + lane * size;
    }
    return found;
}

#define ROUND_COST 0x1p25 /* work for each thread between progress reports */

typedef struct pieces_job {
    const plait_series_call *call;
    const plait_pieces *pieces;
    plait_task *task;
    size_t scratch_bytes;
    int64_t first; /* the first batch of this round */
    atomic_bool out_of_memory;
} pieces_job;

/* The task for one batch, which has a piece in each vector lane: locates the pieces and runs the
 * caller's task with its own scratch. A task cannot return a status, so a failed allocation sets
 * `out_of_memory`. */
static void run_batch(void *context, int64_t index) {
    pieces_job *self = context;
    const plait_series_call *call = self->call;
    const plait_pieces *pieces = self->pieces;
    index += self->first;
    plait_batch batch = {
        .output = plait_lanes_find(call, &call->output, index, pieces->blocks, pieces->output_step),
        .input = plait_lanes_find(call, &call->input, index, pieces->blocks, pieces->input_step),
        .params = pieces->params,
        .scratch = plait_allocate_aligned(self->scratch_bytes)};
    if (batch.scratch)
        self->task(&batch, index);
    else
        atomic_store(&self->out_of_memory, true);
    plait_free(batch.scratch);
}

plait_status plait_pieces_run(const plait_series_call *call, const plait_pieces *pieces,
                              plait_task *task) {
    pieces_job self = {.call = call,
                       .pieces = pieces,
                       .task = task,
                       .scratch_bytes = (size_t)(pieces->scratch * call->lanes) * sizeof(double)};
    int64_t batches = plait_divide_up(call->channels * pieces->blocks, call->lanes);
    int64_t round = (1 + (int64_t)(ROUND_COST / (1 + pieces->cost))) * call->threads;
    int64_t length = plait_series_length(&call->input);
    while (self.first < batches) {
        int64_t count = plait_min(round, batches - self.first);
        PLAIT_TRY(plait_stream_for_each(call->stream, count, run_batch, &self));
        if (atomic_load(&self.out_of_memory))
            return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "cannot allocate %zu bytes for each thread",
                              self.scratch_bytes);
        self.first += count;
        int64_t done = (int64_t)((double)self.first / (double)batches * (double)length);
        PLAIT_TRY(plait_observer_report(call->observer,
                                        (plait_progress){pieces->activity, done, length}));
    }
    return PLAIT_OK;
}
