#include "array/reduce.h"

#include "array/map.h"
#include "array/reduce.plk.in.h"
#include "array/reduce_vector.h"
#include "base/integer.h"
#include "runtime/stream.h"

#include <inttypes.h>
#include <math.h>

enum {
    GROUP = 256, /* as in reduce.plk.in */
    FEW = 8,
    SHORT_LINE = 2 * PLAIT_REDUCE_LANES,
    LONG_LINE = 4 * PLAIT_REDUCE_LANES,
    TASK_VALUES = 1 << 16
};

typedef struct kernel_key {
    uint8_t kind, reduction, from, to, lanes, team;
} kernel_key;

/* Generates a reduction kernel's source from a kernel_key: the constants that select the operation,
 * `load`, `store` and `is_nan` for its types, and then the common template. */
static void write_kernel(plait_kernel_text *source, const void *key) {
    const kernel_key *self = key;
    plait_reduction reduction = self->reduction;
    const char *value = plait_kernel_text_type(source, self->to);
    const char *stored = plait_number_type_of(self->from)->stored;
    bool locates = reduction >= PLAIT_REDUCE_ARGMIN;
    plait_text_format(&source->text,
                      "const int CHUNK = %d, LANES = %d, TEAM = %d;\n"
                      "const bool ALONG = %d, ADDS = %d, SEEKS_LEAST = %d, LOCATES = %d;\n"
                      "%s load(const %s *in, int at) {\n",
                      PLAIT_REDUCE_CHUNK, self->lanes, self->team, self->team > FEW,
                      reduction == PLAIT_REDUCE_SUM,
                      reduction == PLAIT_REDUCE_MIN || reduction == PLAIT_REDUCE_ARGMIN, locates,
                      value, stored);
    plait_term loaded = plait_kernel_text_load(source, self->from, "in", "at");
    loaded = plait_kernel_text_convert(source, loaded, self->to, false);
    plait_text_format(&source->text, "    return %s;\n}\nvoid store(%s *out, int at, %s x) {\n",
                      loaded.name, value, value);
    plait_kernel_text_store(source, (plait_term){self->to, "x"}, self->to, "out", "at");
    plait_kernel_text_expand(&source->text,
                             plait_dtype_is_float(self->to)
                                 ? "}\nbool is_nan($T x) { return is_nan_$T(x); }\n"
                                 : "}\nbool is_nan($T x) { return false; }\n",
                             (const char *[]){"$T", value, NULL});
    plait_kernel_text_expand(&source->text, reduce_source,
                             (const char *[]){"$VALUE", value, "$STORED", stored, NULL});
}

/* A view as a kernel's argument. An unused view, with no buffer, becomes an empty span. */
static plait_argument argument_of(const plait_reduce_pass *pass, const plait_view *view) {
    return plait_argument_bits(view->buffer ? plait_view_span(view)
                                            : (plait_span){pass->results.buffer, 0, 0});
}

/* How many work items share a chunk. A short chunk gets few, or combining their results would
 * dominate. */
static uint8_t team_for(int64_t length, int64_t inner, bool locates) {
    if (length <= FEW)
        return 1;
    if (inner >= FEW || length <= LONG_LINE)
        return FEW;
    return locates && length <= PLAIT_REDUCE_CHUNK / 4 ? PLAIT_REDUCE_LANES / 2
                                                       : PLAIT_REDUCE_LANES;
}

/* Queues one pass on views that a kernel can index, with a team of work items for each result.
 * `first` is the part's start along the reduced axis; the kernel gets -1 instead if positions are
 * to come from an earlier pass. */
static plait_status launch(plait_stream *stream, const plait_reduce_pass *pass, int64_t first) {
    int64_t length = pass->in.extents[1], inner = pass->in.extents[2];
    int64_t count = plait_view_count(&pass->results);
    kernel_key self = {.kind = PLAIT_GENERATOR_REDUCE,
                       .reduction = (uint8_t)pass->reduction,
                       .from = (uint8_t)pass->in.dtype,
                       .to = (uint8_t)pass->results.dtype,
                       .lanes = length <= FEW ? FEW : PLAIT_REDUCE_LANES,
                       .team = team_for(length, inner, pass->positions.buffer != NULL)};
    void *kernel = NULL;
    PLAIT_TRY(plait_kernel_text_build(stream->device, write_kernel, &self, sizeof self, &kernel));
    int32_t sizes[] = {(int32_t)length, (int32_t)inner, (int32_t)pass->results.extents[1],
                       (int32_t)count, pass->earlier.buffer ? -1 : (int32_t)first};
    plait_argument arguments[] = {argument_of(pass, &pass->results),
                                  argument_of(pass, &pass->positions), argument_of(pass, &pass->in),
                                  argument_of(pass, &pass->earlier),
                                  plait_argument_struct(sizes, sizeof sizes)};
    return plait_kernel_launch(kernel, stream,
                               (plait_grid){plait_divide_up(count, GROUP / self.team), 1, 1},
                               arguments, PLAIT_COUNT(arguments));
}

/* Launches a pass, halving it until a kernel can index each part. `first` is where this part starts
 * along the reduced axis. */
static plait_status launch_parts(plait_stream *stream, const plait_reduce_pass *pass,
                                 int64_t first) {
    if (plait_view_fits_kernel(&pass->in) && plait_view_fits_kernel(&pass->results))
        return launch(stream, pass, first);
    int axis = pass->results.extents[0] == 1;
    int64_t extent = pass->results.extents[axis], ends[] = {0, extent / 2, extent};
    int64_t scale = axis ? PLAIT_REDUCE_CHUNK : 1;
    if (extent == 1)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "%" PRId64 " values after each position of the axis are too many for %s",
                          pass->in.extents[2], stream->device->id);
    for (int half = 0; half < 2; half++) {
        plait_reduce_pass part = *pass;
        int64_t start = ends[half] * scale,
                stop = plait_min(ends[half + 1] * scale, pass->in.extents[axis]);
        plait_view_slice(&part.in, axis, start, stop - start);
        plait_view_slice(&part.earlier, axis, start, stop - start);
        plait_view_slice(&part.results, axis, ends[half], ends[half + 1] - ends[half]);
        plait_view_slice(&part.positions, axis, ends[half], ends[half + 1] - ends[half]);
        PLAIT_TRY(launch_parts(stream, &part, first + axis * start));
    }
    return PLAIT_OK;
}

/* Runs one pass on the CPU. A tile is one chunk of several neighbouring lines: neighbours along the
 * inner axis, or along the outer one if the lines are short. Each task takes enough tiles to hold
 * about TASK_VALUES values. */
static plait_status run_tiles(plait_stream *stream, plait_reduce_pass *pass) {
    PLAIT_TRY(plait_map_find_conversion(stream->device, pass->results.dtype, pass->in.dtype,
                                        &pass->conversion));
    int64_t length = plait_min(pass->in.extents[1], PLAIT_REDUCE_CHUNK);
    bool short_lines = length * pass->in.extents[2] < SHORT_LINE;
    plait_reduce_job job = {.pass = pass, .across = short_lines ? 0 : 2};
    int64_t lines = pass->results.extents[job.across];
    job.width =
        plait_min(lines, PLAIT_REDUCE_ROW_BYTES / (int64_t)plait_dtype_size(pass->results.dtype));
    job.tiles = plait_view_count(&pass->results) / lines * plait_divide_up(lines, job.width);
    job.batch = plait_divide_up(TASK_VALUES, job.width * length);
    return plait_stream_for_each(stream, plait_divide_up(job.tiles, job.batch),
                                 PLAIT_VECTOR_PICK(plait_reduce_tiles, stream->device->facts.isa),
                                 &job);
}

static plait_status finish(plait_stream *stream, const plait_reduce_pass *pass, plait_view out,
                           int64_t divisor) {
    plait_view from = pass->positions.buffer ? pass->positions : pass->results;
    return plait_map_one(stream, out, divisor == 1 ? "x" : "x / n", from,
                         plait_operand_integer("n", divisor));
}

/* Runs one pass into temporary buffers, and recurses on its results until one chunk is left. */
static plait_status reduce_from(plait_stream *stream, plait_reduce_pass pass, plait_dtype work,
                                plait_view out, int64_t divisor) {
    plait_device *device = stream->device;
    const int64_t *extents = pass.in.extents;
    plait_shape shape =
        PLAIT_SHAPE(extents[0], plait_divide_up(extents[1], PLAIT_REDUCE_CHUNK), extents[2]);
    bool on_cpu = plait_device_is_cpu(device), last = shape.extents[1] == 1;
    bool locates = pass.reduction >= PLAIT_REDUCE_ARGMIN;

    /* On a GPU the last pass can write straight to `out`. The CPU always needs the final
     * conversion, which makes NaNs canonical. */
    if (last && !on_cpu && !locates && divisor == 1 && out.dtype == work) {
        pass.results = out;
        return launch_parts(stream, &pass, 0);
    }
    plait_status status = plait_view_create(device, work, shape, &pass.results);
    if (status == PLAIT_OK && locates)
        status = plait_view_create(device, PLAIT_INT32, shape, &pass.positions);
    if (status == PLAIT_OK)
        status = on_cpu ? run_tiles(stream, &pass) : launch_parts(stream, &pass, 0);
    plait_reduce_pass next = {
        .reduction = pass.reduction, .in = pass.results, .earlier = pass.positions};
    if (status == PLAIT_OK)
        status = last ? finish(stream, &pass, out, divisor)
                      : reduce_from(stream, next, work, out, divisor);
    plait_buffer_release(pass.results.buffer);
    plait_buffer_release(pass.positions.buffer);
    return status;
}

plait_status plait_reduce(plait_stream *stream, plait_reduction reduction, plait_view out,
                          plait_view in, plait_dtype work) {
    bool mean = reduction == PLAIT_REDUCE_MEAN;
    if (plait_view_count(&in) == 0)
        return plait_map_one(stream, out, mean ? "n" : "0", out, plait_operand_float("n", NAN));
    if (reduction >= PLAIT_REDUCE_ARGMIN && in.extents[1] > INT32_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "positions are sought among fewer than 2^31 values");
    return reduce_from(
        stream, (plait_reduce_pass){.reduction = mean ? PLAIT_REDUCE_SUM : reduction, .in = in},
        work, out, mean ? in.extents[1] : 1);
}
