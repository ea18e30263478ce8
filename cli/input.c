#include "command.h"

enum {
    READERS_SHARE = 4 /* of --memory, one part in this many is for decompressing */
};

static plait_status select_channels(const char *list, plait_recording *whole,
                                    plait_recording **part) {
    plait_mask *mask = NULL;
    plait_status status = plait_mask_parse(list, plait_recording_describe(whole), &mask);
    if (status == PLAIT_OK)
        status = plait_recording_select(whole, mask, part);
    plait_mask_release(mask);
    return status == PLAIT_OK ? status : plait_fail(status, "--channels: %s", plait_last_error());
}

static plait_status open_parts(const arguments *parsed, plait_observer observer,
                               plait_recording **parts) {
    int64_t threads = 0, memory = 0;
    plait_status status = arguments_integer(parsed, OPTION_THREADS, 1, MOST_THREADS, &threads);
    if (status == PLAIT_OK)
        status = arguments_bytes(parsed, OPTION_MEMORY, &memory);
    const plait_open_options *options =
        PLAIT_OPEN_OPTIONS(.raw = parsed->options[OPTION_RAW],
                           .stream = parsed->options[OPTION_STREAM],
                           .probe = parsed->options[OPTION_PROBE], .threads = (int)threads,
                           .memory = memory > 0 ? memory / READERS_SHARE + 1 : 0,
                           .observer = observer);
    for (int i = 0; i <= parsed->sequel_count && status == PLAIT_OK; i++)
        status = plait_recording_open(i ? parsed->sequels[i - 1] : parsed->operands[0], options,
                                      &parts[i]);
    return status;
}

plait_status open_input(const arguments *parsed, plait_observer observer,
                        plait_recording **recording) {
    const char *channels = parsed->options[OPTION_CHANNELS];
    plait_recording *parts[MOST_SEQUELS + 1] = {0}, *whole = NULL;
    plait_status status = open_parts(parsed, observer, parts);
    if (status == PLAIT_OK)
        status = plait_recording_join(
            parts, parsed->sequel_count + 1,
            PLAIT_JOIN_OPTIONS(.contiguous = parsed->options[OPTION_CONTIGUOUS],
                               .observer = observer),
            channels ? &whole : recording);
    if (status == PLAIT_OK && channels)
        status = select_channels(channels, whole, recording);
    plait_recording_release(whole);
    for (int i = 0; i <= parsed->sequel_count; i++)
        plait_recording_release(parts[i]);
    return status;
}
