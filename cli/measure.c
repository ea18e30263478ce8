#include "plan.h"
#include "print.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COLUMNS = 7
};

static const char *const headings[COLUMNS] = {"mean",    "deviation", "rms",  "minimum",
                                              "maximum", "median",    "noise"};

/* Allocates all results in one block, which `measures->mean` points to. It starts with one row for
 * each heading. */
static plait_status make_room(const arguments *parsed, const plait_description *output,
                              plait_measures *measures) {
    int64_t channels = plait_description_channels(output), count = 0, sample = 0;
    plait_status status = arguments_integer(parsed, OPTION_COMPONENTS, 1, channels, &count);
    if (status == PLAIT_OK)
        status = arguments_integer(parsed, OPTION_SAMPLE, 1, INT64_MAX, &sample);
    if (status != PLAIT_OK)
        return status;
    bool covariance = parsed->options[OPTION_COVARIANCE];
    bool piped = plait_description_frames(output) == PLAIT_UNKNOWN_FRAMES;
    int64_t rows = COLUMNS + 1 + count + (covariance ? channels : 0);
    double *room = calloc((size_t)(rows * channels), sizeof *room);
    if (!room)
        return plait_fail(PLAIT_ERROR_MEMORY, "out of memory for the results");
    for (int64_t i = 0; i < COLUMNS * channels; i++)
        room[i] = NAN;
    double *more = room + COLUMNS * channels;
    *measures =
        *PLAIT_MEASURES(.mean = room, .deviation = room + channels, .rms = room + 2 * channels,
                        .minimum = room + 3 * channels, .maximum = room + 4 * channels,
                        .median = piped ? NULL : room + 5 * channels,
                        .noise = piped ? NULL : room + 6 * channels, .sample = sample,
                        .component_count = (int)count, .variances = count ? more : NULL,
                        .components = count ? more + channels : NULL,
                        .covariance = covariance ? more + (1 + count) * channels : NULL);
    return PLAIT_OK;
}

/* The measures as a JSON object. It relies on make_room's layout: a row for each heading, in order,
 * from `measures->mean` on. */
static json_t *to_json(const plait_description *output, const plait_measures *measures) {
    int64_t channels = plait_description_channels(output);
    json_t *object = set_json(json_object(), "names", names_json(output));
    for (int i = 0; i < COLUMNS; i++)
        object =
            set_json(object, headings[i], numbers_json(measures->mean + i * channels, channels));
    if (measures->covariance)
        object =
            set_json(object, "covariance", rows_json(measures->covariance, channels, channels));
    if (measures->component_count == 0)
        return object;
    object =
        set_json(object, "variances", numbers_json(measures->variances, measures->component_count));
    return set_json(object, "components",
                    rows_json(measures->components, measures->component_count, channels));
}

/* Prints a line for each channel. `table` has a row of channels for each heading, so it is read
 * transposed. NaN, which make_room leaves in anything not measured, is shown as "-". */
static void print_table(const plait_description *output, const double *table) {
    int channels = plait_description_channels(output), width = (int)strlen("channel");
    for (int i = 0; i < channels; i++)
        width = (int)fmax(width, (double)strlen(plait_description_channel(output, i)->name));
    printf("%-*s", width, "channel");
    for (int i = 0; i < COLUMNS; i++)
        printf(" %11s", headings[i]);
    puts("  unit");
    for (int i = 0; i < channels; i++) {
        const plait_channel *channel = plait_description_channel(output, i);
        printf("%-*s", width, channel->name);
        for (const double *value = table + i; value < table + (int64_t)COLUMNS * channels;
             value += channels)
            if (isnan(*value))
                printf(" %11s", "-");
            else
                printf(" %11.5g", *value);
        printf("%s%s\n", *channel->unit ? "  " : "", channel->unit);
    }
}

static plait_status measure(const arguments *parsed, planning *made) {
    const plait_description *output = plait_plan_describe(made->plan);
    plait_measures measures = {0};
    plait_status status = make_room(parsed, output, &measures);
    if (status == PLAIT_OK)
        status = plait_plan_measure(made->plan, made->range, &measures);
    progress_erase(&made->shown);
    if (status == PLAIT_OK && parsed->options[OPTION_JSON])
        status = print_exact_json(add_warnings(to_json(output, &measures)));
    else if (status == PLAIT_OK)
        print_table(output, measures.mean);
    free(measures.mean);
    return status;
}

static plait_status run(const arguments *parsed) {
    const char *const *given = parsed->options;
    if ((given[OPTION_COVARIANCE] || given[OPTION_COMPONENTS]) && !given[OPTION_JSON])
        return plait_fail(PLAIT_ERROR_ARGUMENT, "--covariance and --components need --json");
    return planning_analyse(parsed, 1, measure);
}

static const option options[] = {
    {OPTION_SAMPLE, "SAMPLES",
     "the most samples to use for the median and the noise (default: 65536)"},
    {OPTION_COVARIANCE, NULL, "add the covariance to the JSON"},
    {OPTION_COMPONENTS, "N", "add the first N principal components to the JSON"},
    ANALYSIS_OPTIONS,
    {0},
};

const command measure_command = {
    .name = "measure",
    .operands = "IN [STAGE...]",
    .help = "Print each channel's mean, deviation, extremes and noise",
    .details = "The values are in each channel's physical unit, after any stages.",
    .example = "# The noise in the spike band\n"
               "plait measure raw/rec.ap.bin bandpass:300,6000 cmr\n"
               "# The first three principal components\n"
               "plait measure raw/rec.ap.bin highpass:300 --components 3 --json > components.json",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options = options,
    .run = run,
};
