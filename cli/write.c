#include "write.h"

#include "print.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double count_frame_bytes(const plait_plan *plan) {
    const plait_description *output = plait_plan_summary(plan)->stored;
    return plait_description_channels(output) *
           (double)plait_dtype_size(plait_description_dtype(output));
}

static plait_status read_max_gap(const char *text, double *seconds) {
    char *unit = NULL;
    *seconds = strtod(text, &unit);
    *seconds /= strcmp(unit, "ms") == 0 ? 1000 : 1;
    if (*seconds > 0 && (strcmp(unit, "s") == 0 || strcmp(unit, "ms") == 0))
        return PLAIT_OK;
    return plait_fail(PLAIT_ERROR_ARGUMENT, "--max-gap must be a time such as 60s, not '%s'", text);
}

plait_status read_write_options(const arguments *parsed, plait_write_options *options) {
    int threads = 0;
    plait_status status = arguments_threads(parsed, &threads);
    *options =
        *PLAIT_WRITE_OPTIONS(.force = parsed->options[OPTION_FORCE], .threads = threads,
                             .close_gaps = parsed->options[OPTION_CLOSE_GAPS],
                             .resume = parsed->options[OPTION_RESUME],
                             .codec = parsed->options[OPTION_CODEC],
                             .metadata = parsed->options[OPTION_METADATA],
                             .events = parsed->options[OPTION_EVENTS], .lines = parsed->lines);
    if (status == PLAIT_OK && parsed->options[OPTION_MAX_GAP])
        status = read_max_gap(parsed->options[OPTION_MAX_GAP], &options->max_gap);
    return status == PLAIT_OK ? arguments_bytes(parsed, OPTION_MEMORY, &options->memory) : status;
}

plait_status start_writing(const arguments *parsed, const outputs *all, progress *shown,
                           plait_write_options *options) {
    for (int i = 0; i < all->count && !parsed->options[OPTION_DRY_RUN]; i++)
        if (parsed->options[OPTION_JSON] && strcmp(all->paths[i], "-") == 0)
            return plait_fail(PLAIT_ERROR_ARGUMENT,
                              "--json and the samples cannot both go to standard output");
    const char *events = parsed->options[OPTION_EVENTS];
    if (events && strcmp(events, "-") == 0 && parsed->options[OPTION_JSON])
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "--json and the events cannot both go to standard output");
    plait_status status = read_write_options(parsed, options);
    progress_start(shown, !parsed->options[OPTION_QUIET],
                   all->count == 1 ? count_frame_bytes(all->plans[0]) : 0);
    /* Do not catch signals for standard output: there is nothing to clean up, and a write to a
     * stalled pipe might never return. */
    if (all->count > 1 || strcmp(all->paths[0], "-") != 0)
        progress_catch_signals();
    return status;
}

/* Says so where the library chose a type or gains other than the input's. */
static void print_storage(const plait_plan *plan) {
    const plait_description *own = plait_plan_describe(plan),
                            *stored = plait_plan_summary(plan)->stored;
    bool rescaled = false;
    for (int i = 0; i < plait_description_channels(own); i++)
        rescaled |=
            plait_description_channel(own, i)->gain != plait_description_channel(stored, i)->gain;
    if (plait_description_dtype(stored) != plait_description_dtype(own))
        fprintf(stderr, "; stored as %s", plait_dtype_name(plait_description_dtype(stored)));
    else if (rescaled)
        fputs("; stored with a new gain", stderr);
}

/* Prints one output's summary to standard error. Its size and speed count only what this run wrote:
 * filled gaps are included, and a resumed part is not. */
static void print_line(const plait_plan *plan) {
    const plait_description *output = plait_plan_describe(plan);
    const plait_summary *summary = plait_plan_summary(plan);
    if (summary->resumed == summary->frames) {
        fputs("The output is finished, and matches its input and stages\n", stderr);
        return;
    }
    double frames = (double)(summary->frames + summary->filled - summary->resumed),
           bytes = frames * count_frame_bytes(plan);
    double duration = frames / plait_fraction_to_double(plait_description_rate(output));
    int channels = plait_description_channels(output);
    fprintf(stderr, "Wrote %s of %d channel%s (%s) in %s on %s: %s/s, %.*fx real time",
            say_duration(duration).text, channels, channels == 1 ? "" : "s", say_bytes(bytes).text,
            say_duration(summary->seconds).text, summary->device,
            say_bytes(bytes / summary->seconds).text, duration < 10 * summary->seconds ? 2 : 0,
            duration / summary->seconds);
    if (summary->resumed > 0)
        fprintf(stderr, "; the first %d%% was resumed",
                (int)(100 * (double)summary->resumed / (double)summary->frames));
    print_storage(plan);
    fputc('\n', stderr);
}

static json_t *describe_summary(const plait_plan *plan) {
    const plait_summary *summary = plait_plan_summary(plan);
    return json_pack("{s:s, s:s, s:I, s:I, s:f, s:I, s:I}", "device", summary->device, "dtype",
                     plait_dtype_name(plait_description_dtype(summary->stored)), "samples",
                     (json_int_t)summary->frames, "clipped", (json_int_t)summary->clipped,
                     "seconds", summary->seconds, "resumed", (json_int_t)summary->resumed, "filled",
                     (json_int_t)summary->filled);
}

/* The top level always describes the first output, so that a script can parse any run alike.
 * Several outputs are also listed under "outputs". */
json_t *describe_summaries(const outputs *all) {
    json_t *first = add_warnings(describe_summary(all->plans[0]));
    if (all->count == 1)
        return first;
    json_t *list = json_array();
    for (int i = 0; i < all->count; i++)
        list = append_json(list, describe_summary(all->plans[i]));
    return set_json(first, "outputs", list);
}

plait_status print_summary(const arguments *parsed, const outputs *all) {
    if (parsed->options[OPTION_JSON])
        return print_json(describe_summaries(all));
    for (int i = 0; i < all->count && !parsed->options[OPTION_QUIET]; i++)
        print_line(all->plans[i]);
    return PLAIT_OK;
}

void name_report(const arguments *parsed, const char *path) {
    if (!parsed->options[OPTION_QUIET] && !parsed->options[OPTION_JSON] && strcmp(path, "-") != 0)
        fprintf(stderr, "Wrote a report: %s\n", say_printable(path));
}

plait_status write_outputs(const arguments *parsed, const outputs *all, progress *shown) {
    plait_write_options options;
    plait_status status = start_writing(parsed, all, shown, &options);
    if (status == PLAIT_OK && parsed->options[OPTION_DRY_RUN])
        return explain_outputs(parsed, all, &options);
    const char *report = parsed->options[OPTION_REPORT];
    if (status == PLAIT_OK && report && parsed->options[OPTION_JSON] && strcmp(report, "-") == 0)
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "--json and the report cannot both go to standard output");
    if (status == PLAIT_OK && report)
        status =
            plait_plans_report(all->plans, all->count, all->input, report,
                               PLAIT_REPORT_OPTIONS(.force = options.force, .outputs = all->paths,
                                                    .writing = &options));
    else if (status == PLAIT_OK)
        status = plait_plans_write(all->plans, all->paths, all->count, all->input, &options);
    progress_erase(shown);
    if (status == PLAIT_OK)
        status = print_summary(parsed, all);
    /* The report of a finished run may have been left as it was. */
    const plait_summary *summary = plait_plan_summary(all->plans[0]);
    if (status == PLAIT_OK && report && summary->resumed < summary->frames)
        name_report(parsed, report);
    return status;
}
