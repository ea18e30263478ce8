#include "pipeline/engine/scaling.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

#define WHITENED_GAIN (1.0 / 200)

static double half_range(plait_dtype dtype) {
    return ldexp(1, 8 * (int)plait_dtype_size(dtype) - 1);
}

/* Whether the integer type `to` can hold every value of `from`. */
static bool spans(plait_dtype to, plait_dtype from) {
    if (plait_dtype_is_float(from) || (plait_dtype_is_signed(from) && !plait_dtype_is_signed(to)))
        return false;
    return to == from || plait_dtype_size(to) > plait_dtype_size(from);
}

static void choose_integer_scale(plait_channel *channel, plait_dtype from, plait_dtype to,
                                 bool centred, bool whitened) {
    bool rescaled = whitened || (to != from && strcmp(channel->unit, "FS") == 0);
    if (rescaled)
        channel->gain = whitened ? WHITENED_GAIN : 1 / half_range(to);
    if (!spans(to, from)) /* the type may clip before the recorder's full scale */
        channel->full_scale[0] = channel->full_scale[1] = 0;
    if (!rescaled && !centred && spans(to, from))
        return;
    if (plait_dtype_is_signed(to))
        channel->offset = 0;
    else if (rescaled || centred || (plait_dtype_is_signed(from) && !plait_dtype_is_float(from)))
        channel->offset = -half_range(to) * channel->gain;
}

plait_status plait_describe_stored(const plait_description *input, const plait_signal *signal,
                                   plait_dtype dtype, plait_description **output) {
    const plait_signal unchanged = {0};
    signal = signal ? signal : &unchanged;
    PLAIT_TRY(plait_description_copy(input, output));
    PLAIT_TRY(plait_description_set_dtype(*output, dtype));
    for (int i = 0; i < plait_description_channels(input); i++) {
        plait_channel channel = *plait_description_channel(input, i);
        if (channel.kind == PLAIT_CHANNEL_DIGITAL)
            continue;
        bool spatial = plait_channel_is_spatial(&channel), whitened = spatial && signal->whitened;
        bool centred = signal->centred == PLAIT_CENTRED_ANALOGUE ||
                       (spatial && signal->centred == PLAIT_CENTRED_SPATIAL);
        if (plait_dtype_is_float(dtype)) {
            channel.gain = 1;
            channel.offset = 0;
        } else {
            choose_integer_scale(&channel, plait_description_dtype(input), dtype, centred,
                                 whitened);
        }
        if (whitened)
            channel.unit = "";
        PLAIT_TRY(plait_description_set_channel(*output, i, &channel));
    }
    return PLAIT_OK;
}
