#include "plan.h"
#include "print.h"

#include <math.h>
#include <stdio.h>

/* Reads the replay's options. `paths` is zeroed storage for the list of --input and each --then,
 * which `options` will point to. The caller releases any device that is opened. */
static plait_status read_options(const arguments *parsed, const char **paths,
                                 plait_replay_options *options) {
    if (parsed->later_part_count > 0 && !parsed->options[OPTION_INPUT])
        return plait_fail(PLAIT_ERROR_ARGUMENT, "--then needs --input for the first part");
    paths[0] = parsed->options[OPTION_INPUT];
    for (int i = 0; i < parsed->later_part_count; i++)
        paths[i + 1] = parsed->later_parts[i];
    options->paths = paths[0] ? paths : NULL;
    plait_status status = read_reader_options(parsed, &options->threads, &options->reader_memory);
    if (status == PLAIT_OK)
        status = read_limits(parsed, &options->chunk, &options->memory);
    /* Without --device or --threads, the plan decides whether the work is worth a GPU. */
    bool asked = parsed->options[OPTION_DEVICE] || parsed->options[OPTION_THREADS];
    return status == PLAIT_OK && asked ? open_device(parsed, INFINITY, &options->device) : status;
}

/* Writes the replayed output to OUT, and reports whether its samples match the record's. */
static plait_status write_again(const arguments *parsed, plait_replay *replay, progress *shown) {
    outputs all = {
        .count = 1, .plans = {plait_replay_plan(replay)}, .paths = {parsed->operands[1]}};
    plait_write_options options;
    bool identical = false;
    plait_status status = start_writing(parsed, &all, shown, &options);
    if (status == PLAIT_OK)
        status = plait_replay_write(replay, all.paths[0], &options, &identical);
    progress_erase(shown);
    if (status != PLAIT_OK)
        return status;
    if (parsed->options[OPTION_JSON])
        return print_json(set_json(describe_summaries(&all), "identical", json_boolean(identical)));
    if (identical && !parsed->options[OPTION_QUIET])
        fputs("The samples are the same as the recorded ones\n", stderr);
    return print_summary(parsed, &all);
}

static plait_status run(const arguments *parsed) {
    progress shown = {0};
    const char *paths[MOST_LATER_PARTS + 2] = {0};
    plait_replay_options options = *PLAIT_REPLAY_OPTIONS(.observer = progress_observer(&shown));
    plait_replay *replay = NULL;
    plait_status status = read_options(parsed, paths, &options);
    if (status == PLAIT_OK)
        status = plait_replay_create(parsed->operands[0], &options, &replay);
    if (status == PLAIT_OK)
        status = write_again(parsed, replay, &shown);
    plait_replay_release(replay);
    plait_device_release(options.device);
    return status;
}

static const option options[] = {
    {OPTION_INPUT, "IN", "where the run's input is now, if it has moved"},
    {OPTION_THEN, "IN", "where each further part of a joined input is now"},
    DEVICE_OPTION,
    THREADS_OPTION,
    CHUNK_OPTION,
    MEMORY_OPTION,
    FORCE_OPTION,
    QUIET_OPTION,
    JSON_OPTION,
    {0},
};

const command replay_command = {
    .name = "replay",
    .operands = "RECORD OUT",
    .help = "Repeat a run from its record, and check that the bytes are the same",
    .details = "RECORD is the .plait.json file beside an output. The replay needs the same input, "
               "and may use any device.",
    .example = "plait run raw/rec.ap.bin out/first.ap.bin cmr\n"
               "plait replay out/first.ap.bin.plait.json out/again.ap.bin",
    .least_operands = 2,
    .most_operands = 2,
    .options = options,
    .run = run,
};
