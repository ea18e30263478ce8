#include "base/error.h"
#include "base/integer.h"
#include "dsp/series/medfilt_vector.h"

#include <inttypes.h>

enum {
    BLOCK_FRAMES = 2048,
    BLOCK_WIDTHS = 8 /* at least, since sliding into a block takes one */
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
    plait_medfilt_shape shape = {plait_min(width, 2 * length + 1), /* which is mostly zeros too */
                                 plait_min(plait_max(BLOCK_FRAMES, BLOCK_WIDTHS * width), length)};
    plait_pieces pieces = {.activity = "finding medians",
                           .blocks = plait_divide_up(length, shape.outputs),
                           .input_step = shape.outputs,
                           .output_step = shape.outputs,
                           .scratch = shape.outputs + 3 * shape.width,
                           .cost = 4 * (double)shape.outputs * (double)shape.width,
                           .shape = &shape};
    plait_series_narrow(&call, call.channels * pieces.blocks);
    return plait_pieces_run(&call, &pieces, PLAIT_VECTOR_PICK(plait_medfilt_run, call.isa));
}
