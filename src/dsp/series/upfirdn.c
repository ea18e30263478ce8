#include "base/error.h"
#include "base/integer.h"
#include "dsp/series/upfirdn_vector.h"

enum {
    BLOCK_FRAMES = 2048 /* on the side with the higher rate, unless the filter is long */
};

plait_status plait_series_upfirdn(plait_stream *stream, plait_series output, plait_series input,
                                  const double *taps, int64_t length, int64_t up, int64_t down,
                                  int64_t first, const plait_series_options *options) {
    plait_series_call call;
    PLAIT_TRY(plait_series_begin(&call, stream, output, input, options));
    if (!taps || length < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a filter needs at least one tap");
    if (up < 1 || down < 1 || first < 0 || (length | up | down | first) > INT32_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "up and down must be positive, first must not be negative, and all of "
                          "those and the number of taps must be below 2^31");
    int64_t total = plait_series_length(&output), reach = plait_divide_up(length, up);
    if (total == 0)
        return PLAIT_OK;
    /* A block is a whole number of periods, so that all of them start with the same tap. */
    int64_t periods = plait_divide_up(plait_max(BLOCK_FRAMES, reach), plait_max(up, down));
    plait_upfirdn_shape shape = {taps,
                                 length,
                                 up,
                                 down,
                                 first,
                                 .origin = first / up - reach + 1,
                                 .outputs = plait_min(periods * up, total)};
    shape.inputs = (first + (shape.outputs - 1) * down) / up + 1 - shape.origin;
    plait_pieces pieces = {.activity = "resampling",
                           .blocks = plait_divide_up(total, shape.outputs),
                           .input_step = periods * down,
                           .output_step = shape.outputs,
                           .scratch = shape.inputs + shape.outputs,
                           .cost = (double)shape.inputs + (double)shape.outputs * (double)reach,
                           .shape = &shape};
    plait_series_narrow(&call, call.channels * pieces.blocks);
    return plait_pieces_run(&call, &pieces, PLAIT_VECTOR_PICK(plait_upfirdn_run, call.isa));
}
