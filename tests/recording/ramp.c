#include "recording/ramp.h"

int32_t ramp_value(int64_t frame, int channel) {
    return (int32_t)(frame % 1000003 * 1000 + channel);
}

plait_description *ramp_describe(int channels, int64_t frames) {
    plait_description *description = NULL;
    assert_ok(plait_description_create(channels, frames, (plait_fraction){1000, 1}, PLAIT_INT32,
                                       &description));
    return description;
}

static plait_status read_ramp(void *context, plait_range range, void *frames) {
    ramp *source = context;
    source->reads++;
    if (source->faulty_frame && range.start <= source->faulty_frame &&
        source->faulty_frame < range.stop)
        return plait_fail(PLAIT_ERROR_IO, "the cable came out");
    if (source->inside++ > 0)
        source->overlapped = true;
    int32_t *value = frames;
    for (int64_t frame = range.start; frame < range.stop; frame++)
        for (int channel = 0; channel < source->channels; channel++)
            *value++ = ramp_value(frame, channel);
    source->inside--;
    return PLAIT_OK;
}

static void close_ramp(void *context) {
    ((ramp *)context)->closes++;
}

plait_recording *ramp_open(ramp *source, plait_description *description) {
    source->channels = plait_description_channels(description);
    plait_recording *recording = NULL;
    assert_ok(plait_recording_create(
        description, PLAIT_READER(.read = read_ramp, .close = close_ramp, .context = source),
        &recording));
    plait_description_release(description);
    return recording;
}
