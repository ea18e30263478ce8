#include "plan.h"
#include "print.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Writes the events in the chosen range of the input to OUT, and prints their count. Signals are
 * caught only when OUT is a file. */
static plait_status extract(const arguments *parsed, plait_recording *input, progress *shown) {
    plait_range range;
    int64_t count = 0;
    plait_status status = read_range(parsed, input, &range);
    if (status != PLAIT_OK)
        return status;
    progress_start(shown, !parsed->options[OPTION_QUIET], 0);
    if (strcmp(parsed->operands[1], "-") != 0)
        progress_catch_signals();
    status =
        plait_recording_write_events(input,
                                     PLAIT_EXTRACT_OPTIONS(.lines = parsed->lines, .range = &range,
                                                           .force = parsed->options[OPTION_FORCE],
                                                           .observer = progress_observer(shown)),
                                     parsed->operands[1], &count);
    progress_erase(shown);
    if (status != PLAIT_OK)
        return status;
    if (parsed->options[OPTION_JSON])
        return print_json(add_warnings(json_pack("{s:I}", "count", (json_int_t)count)));
    if (!parsed->options[OPTION_QUIET])
        fprintf(stderr, "Found %" PRId64 " event%s\n", count, count == 1 ? "" : "s");
    return PLAIT_OK;
}

static plait_status run(const arguments *parsed) {
    if (parsed->options[OPTION_JSON] && strcmp(parsed->operands[1], "-") == 0)
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "--json and the events cannot both go to standard output");
    progress shown = {0};
    plait_recording *input = NULL;
    plait_status status = open_input(parsed, progress_observer(&shown), &input);
    if (status == PLAIT_OK)
        status = extract(parsed, input, &shown);
    plait_recording_release(input);
    return status;
}

static const option options[] = {
    LINE_OPTION,        RAW_OPTION,    STREAM_OPTION,
    CORRECTION_OPTIONS, THEN_OPTION,   CONTIGUOUS_OPTION,
    CHANNELS_OPTION,    RANGE_OPTIONS, {OPTION_THREADS, "N", "threads that decompress"},
    MEMORY_OPTION,      FORCE_OPTION,  QUIET_OPTION,
    JSON_OPTION,        {0},
};

const command events_command = {
    .name = "events",
    .operands = "IN OUT",
    .help = "Write pulses, trigger codes and annotations to a .csv, .npy or .txt file",
    .details =
        "With no --line, it takes the recording's own: its sync line, digital channels, TTLs, "
        "messages and annotations. A .txt file has only seconds, as CatGT writes them and "
        "TPrime reads them. Seconds count from the first sample, gaps included.",
    .example = "# All of the recording's own events\n"
               "plait events raw/rec.ap.bin events.csv\n"
               "# The times of the sync pulses, for TPrime\n"
               "plait events raw/rec.ap.bin sync.txt --line SY0,bit=6,width=500ms",
    .least_operands = 2,
    .most_operands = 2,
    .options = options,
    .run = run,
};
