/* The sliding-window filters of a series: SciPy's medfilt and upfirdn. */
#include "dsp/series/sliding.h"

#include "base/error.h"
#include "base/integer.h"

#include <inttypes.h>

enum {
    MEDIAN_BLOCK_FRAMES = 2048,
    BLOCK_WIDTHS = 8 /* the shortest block, in window widths; filling the window costs one */
};

plait_status plait_series_medfilt(plait_stream *stream, plait_series output, plait_series input,
                                  int64_t width, const plait_series_options *options) {
    plait_series_call call;
    PLAIT_TRY(plait_series_begin(&call, stream, output, input, options));
    int64_t length = plait_series_length(&input);
    PLAIT_TRY(plait_series_check_length(&call, length));
    if (width < 1 || width % 2 == 0 || width > INT32_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a median takes an odd number of samples below 2^31, not %" PRId64,
                          width);
    if (length == 0)
        return PLAIT_OK;
    /* A window wider than 2 x length + 1 gives the same result: both are mostly zeros. */
    plait_medfilt_params params = {
        plait_min(width, 2 * length + 1),
        plait_min(plait_max(MEDIAN_BLOCK_FRAMES, BLOCK_WIDTHS * width), length)};
    plait_pieces pieces = {.activity = "finding medians",
                           .blocks = plait_divide_up(length, params.outputs),
                           .input_step = params.outputs,
                           .output_step = params.outputs,
                           .scratch = params.outputs + 3 * params.width,
                           .cost = 4 * (double)params.outputs * (double)params.width,
                           .params = &params};
    plait_series_fit_lanes(&call, call.channels * pieces.blocks);
    return plait_pieces_run(&call, &pieces, PLAIT_VECTOR_PICK(plait_medfilt_run, call.isa));
}

enum {
    RESAMPLE_BLOCK_FRAMES = 2048 /* on the side with the higher rate, unless the filter is long */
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
    /* The polyphase pattern repeats every `up` outputs, or `down` inputs. Each block is a whole
     * number of those periods, so that every block starts with the same tap. */
    int64_t periods = plait_divide_up(plait_max(RESAMPLE_BLOCK_FRAMES, reach), plait_max(up, down));
    plait_upfirdn_params params = {.taps = taps,
                                   .length = length,
                                   .up = up,
                                   .down = down,
                                   .first = first,
                                   .origin = first / up - reach + 1,
                                   .outputs = plait_min(periods * up, total)};
    params.inputs = (first + (params.outputs - 1) * down) / up + 1 - params.origin;
    plait_pieces pieces = {.activity = "resampling",
                           .blocks = plait_divide_up(total, params.outputs),
                           .input_step = periods * down,
                           .output_step = params.outputs,
                           .scratch = params.inputs + params.outputs,
                           .cost = (double)params.inputs + (double)params.outputs * (double)reach,
                           .params = &params};
    plait_series_fit_lanes(&call, call.channels * pieces.blocks);
    return plait_pieces_run(&call, &pieces, PLAIT_VECTOR_PICK(plait_upfirdn_run, call.isa));
}
