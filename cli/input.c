#include "command.h"

static plait_status select_channels(const char *list, plait_recording *whole,
                                    plait_recording **part) {
    plait_mask *mask = NULL;
    plait_status status = plait_mask_parse(list, plait_recording_describe(whole), &mask);
    if (status == PLAIT_OK)
        status = plait_recording_select(whole, mask, part);
    plait_mask_release(mask);
    return status == PLAIT_OK ? status : plait_fail(status, "--channels: %s", plait_last_error());
}

plait_status open_input(const arguments *parsed, plait_observer observer,
                        plait_recording **recording) {
    const char *channels = parsed->options[OPTION_CHANNELS];
    plait_recording *whole = NULL;
    plait_status status = plait_recording_open(
        parsed->operands[0],
        PLAIT_OPEN_OPTIONS(.raw = parsed->options[OPTION_RAW],
                           .stream = parsed->options[OPTION_STREAM], .observer = observer),
        channels ? &whole : recording);
    if (status == PLAIT_OK && channels)
        status = select_channels(channels, whole, recording);
    plait_recording_release(whole);
    return status;
}
