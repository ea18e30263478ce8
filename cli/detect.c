#include "plan.h"
#include "print.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIGNS "negative, positive or both"

static plait_status read_exclusion(const char *text, const plait_description *output,
                                   int64_t *frames) {
    if (plait_position_parse(text, plait_description_rate(output), frames) != PLAIT_OK ||
        *frames < 1)
        return plait_fail(
            PLAIT_ERROR_ARGUMENT,
            "--exclusion must be at least one sample, such as 15 or 0.0005s, not '%s'", text);
    return PLAIT_OK;
}

/* Reads the detection options. `levels` has room for each channel: --level fills it with one value,
 * and `options` then points to it. */
static plait_status read_options(const arguments *parsed, const plait_description *output,
                                 plait_detect_options *options, double *levels) {
    const char *const *given = parsed->options;
    int sign = PLAIT_SIGN_NEGATIVE;
    plait_status status = arguments_choice(parsed, OPTION_SIGN, SIGNS, &sign);
    *options = *PLAIT_DETECT_OPTIONS(.kind = given[OPTION_CROSSINGS] ? PLAIT_DETECT_CROSSINGS
                                                                     : PLAIT_DETECT_PEAKS,
                                     .sign = (plait_sign)sign,
                                     .levels = given[OPTION_LEVEL] ? levels : NULL);
    if (status == PLAIT_OK)
        status = arguments_number(parsed, OPTION_THRESHOLD, &options->threshold);
    if (status == PLAIT_OK && given[OPTION_THRESHOLD] && options->threshold == 0)
        status = plait_fail(PLAIT_ERROR_ARGUMENT, "--threshold must be above 0: use --level 0");
    if (status == PLAIT_OK)
        status = arguments_number(parsed, OPTION_RADIUS, &options->radius);
    if (status == PLAIT_OK && given[OPTION_EXCLUSION])
        status = read_exclusion(given[OPTION_EXCLUSION], output, &options->exclusion);
    for (int i = 0; status == PLAIT_OK && i < plait_description_channels(output); i++)
        status = arguments_number(parsed, OPTION_LEVEL, &levels[i]);
    return status;
}

/* Finds peaks or crossings in the plan's output, writes them to OUT, and prints their count. */
static plait_status detect(const arguments *parsed, planning *made) {
    const plait_description *output = plait_plan_describe(made->plan);
    double *levels = calloc((size_t)plait_description_channels(output), sizeof *levels);
    if (!levels)
        return plait_fail(PLAIT_ERROR_MEMORY, "out of memory for the levels");
    plait_detect_options options;
    int64_t count = 0;
    plait_status status = read_options(parsed, output, &options, levels);
    if (status == PLAIT_OK)
        status = plait_plan_write_detections(
            made->plan, made->range, &options, parsed->operands[1],
            PLAIT_WRITE_OPTIONS(.force = parsed->options[OPTION_FORCE]), &count);
    free(levels);
    if (status != PLAIT_OK)
        return status;

    progress_erase(&made->shown);
    const char *device = plait_plan_summary(made->plan)->device;
    if (parsed->options[OPTION_JSON])
        return print_json(
            add_warnings(json_pack("{s:s, s:I}", "device", device, "count", (json_int_t)count)));
    if (!parsed->options[OPTION_QUIET])
        fprintf(stderr, "Found %" PRId64 " %s%s on %s\n", count,
                options.kind == PLAIT_DETECT_PEAKS ? "peak" : "crossing", count == 1 ? "" : "s",
                device);
    return PLAIT_OK;
}

static plait_status run(const arguments *parsed) {
    if (parsed->options[OPTION_JSON] && strcmp(parsed->operands[1], "-") == 0)
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "--json and the detections cannot both go to standard output");
    return planning_analyse(parsed, 2, detect);
}

static const option options[] = {
    {OPTION_THRESHOLD, "N", "the threshold, as a multiple of each channel's noise (default: 5)"},
    {OPTION_LEVEL, "VALUE",
     "a fixed threshold instead: a distance from zero in the channels' unit"},
    {OPTION_SIGN, SIGNS, "which side of zero to look on (default: negative)"},
    {OPTION_CROSSINGS, NULL, "find where the threshold is crossed, and not the peaks"},
    {OPTION_EXCLUSION, "SPAN",
     "samples or time on each side that a peak must exceed, or that\n"
     "must be quiet before a crossing (default: 0.001s)"},
    {OPTION_RADIUS, "UM", "keep only the greatest peak within this many micrometres"},
    FORCE_OPTION,
    ANALYSIS_OPTIONS,
    {0},
};

const command detect_command = {
    .name = "detect",
    .operands = "IN OUT [STAGE...]",
    .help = "Write peaks or threshold crossings to a .csv or .npy file",
    .details = "Filter first: the threshold is a distance from zero, after the stages.",
    .example = "# Spikes, each on the channel where it is largest\n"
               "plait detect raw/rec.ap.bin peaks.csv bandpass:300,6000 cmr --radius 50\n"
               "# Each fall through -60 uV\n"
               "plait detect raw/rec.ap.bin falls.npy highpass:300 --crossings --level 60",
    .least_operands = 2,
    .most_operands = INT_MAX,
    .options = options,
    .run = run,
};
