#include "command.h"

#include <stdlib.h>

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

plait_status read_reader_options(const arguments *parsed, int *threads, int64_t *memory) {
    int64_t bytes = 0;
    plait_status status = arguments_threads(parsed, threads);
    if (status == PLAIT_OK)
        status = arguments_bytes(parsed, OPTION_MEMORY, &bytes);
    *memory = bytes > 0 ? bytes / READERS_SHARE + 1 : 0;
    return status;
}

plait_status read_open_settings(const arguments *parsed, plait_observer observer,
                                open_settings *settings) {
    plait_status status = arguments_join(parsed, OPTION_UNIT, ';', &settings->unit);
    if (status == PLAIT_OK)
        status = arguments_join(parsed, OPTION_KIND, ';', &settings->kind);
    if (status == PLAIT_OK)
        status = arguments_join(parsed, OPTION_BAD, ',', &settings->bad);
    plait_open_options *options = &settings->options;
    *options =
        *PLAIT_OPEN_OPTIONS(.raw = parsed->options[OPTION_RAW],
                            .stream = parsed->options[OPTION_STREAM],
                            .probe = parsed->options[OPTION_PROBE], .unit = settings->unit,
                            .kind = settings->kind, .bad = settings->bad,
                            .contiguous = parsed->options[OPTION_CONTIGUOUS], .observer = observer);
    return status == PLAIT_OK ? read_reader_options(parsed, &options->threads, &options->memory)
                              : status;
}

void release_open_settings(open_settings *settings) {
    free(settings->bad);
    free(settings->kind);
    free(settings->unit);
}

static plait_status open_parts(const arguments *parsed, plait_observer observer,
                               plait_recording **parts) {
    open_settings settings = {0};
    plait_status status = read_open_settings(parsed, observer, &settings);
    for (int i = 0; i <= parsed->later_part_count && status == PLAIT_OK; i++)
        status = plait_recording_open(i ? parsed->later_parts[i - 1] : parsed->operands[0],
                                      &settings.options, &parts[i]);
    release_open_settings(&settings);
    return status;
}

plait_status open_input(const arguments *parsed, plait_observer observer,
                        plait_recording **recording) {
    const char *channels = parsed->options[OPTION_CHANNELS];
    plait_recording *parts[MOST_LATER_PARTS + 1] = {0}, *whole = NULL;
    plait_status status = open_parts(parsed, observer, parts);
    if (status == PLAIT_OK)
        status = plait_recording_join(
            parts, parsed->later_part_count + 1,
            PLAIT_JOIN_OPTIONS(.contiguous = parsed->options[OPTION_CONTIGUOUS],
                               .observer = observer),
            channels ? &whole : recording);
    if (status == PLAIT_OK && channels)
        status = select_channels(channels, whole, recording);
    plait_recording_release(whole);
    for (int i = 0; i <= parsed->later_part_count; i++)
        plait_recording_release(parts[i]);
    return status;
}
