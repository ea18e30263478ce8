#include "plan.h"
#include "print.h"

#include <plait/average.h>

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define USUAL_BEFORE "0.2s"
#define USUAL_AFTER "0.5s"

typedef struct table {
    plait_average_options options;
    double rate;
    int channels;
    progress *shown;
    bool started;
    json_t *averages; /* with --json */
} table;

static int64_t count_rows(const table *self) {
    return self->options.before + 1 + self->options.after;
}

static double time_of(const table *self, int64_t row) {
    return (double)(row - self->options.before) / self->rate;
}

/* An apostrophe keeps a spreadsheet from taking the cell, or a part after a semicolon, for a
 * formula. */
static void print_cell(const char *text) {
    putchar('"');
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == ';') && strchr("=+-@", *at))
            putchar('\'');
        if (*at == '"')
            putchar('"');
        putchar(*at);
    }
    putchar('"');
}

/* The callback of plait_plan_average for CSV: prints one group's mean, with a row for each time
 * around the event and a column for each channel. The header comes before the first group. */
static plait_status print_rows(void *context, const plait_average *average) {
    table *self = context;
    progress_erase(self->shown);
    if (!self->started) {
        fputs("line,value,text,count,seconds", stdout);
        for (int i = 0; i < self->channels; i++)
            printf(",%d", i);
        putchar('\n');
        self->started = true;
    }
    const double *mean = average->mean;
    for (int64_t row = 0; row < count_rows(self); row++) {
        print_cell(average->line);
        printf(",%.15g,", average->value);
        print_cell(average->text);
        printf(",%" PRId64 ",%.9f", average->count, time_of(self, row));
        for (int i = 0; i < self->channels; i++)
            printf(",%.7g", *mean++);
        putchar('\n');
    }
    return PLAIT_OK;
}

static plait_status collect(void *context, const plait_average *average) {
    table *self = context;
    self->averages = append_json(
        self->averages,
        json_pack("{s:s, s:f, s:s, s:I, s:o}", "line", average->line, "value", average->value,
                  "text", average->text, "count", (json_int_t)average->count, "mean",
                  rows_json(average->mean, count_rows(self), self->channels)));
    return self->averages ? PLAIT_OK
                          : plait_fail(PLAIT_ERROR_MEMORY, "out of memory for the averages");
}

static plait_status print_as_json(table *self, const planning *made, const plait_events *events) {
    self->averages = json_array();
    plait_status status =
        plait_plan_average(made->plan, made->range, events, &self->options, collect, self);
    progress_erase(self->shown);
    if (status != PLAIT_OK) {
        json_decref(self->averages);
        return status;
    }
    json_t *seconds = json_array();
    for (int64_t row = 0; row < count_rows(self); row++)
        seconds = append_json(seconds, json_real(time_of(self, row)));
    return print_exact_json(add_warnings(
        json_pack("{s:o, s:o, s:o}", "names", names_json(plait_plan_describe(made->plan)),
                  "seconds", seconds, "averages", self->averages)));
}

static plait_status read_span(const arguments *parsed, option_name name, const char *usual,
                              plait_fraction rate, int64_t *frames) {
    const char *text = parsed->options[name] ? parsed->options[name] : usual;
    if (plait_position_parse(text, rate, frames) != PLAIT_OK)
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "%s must be samples or a time, such as 50 or 0.2s, not '%s'",
                          option_word(name), text);
    return PLAIT_OK;
}

/* The events of --events, of --line, or else the input's own, on the frames of the output. */
static plait_status find_events(const arguments *parsed, planning *made, plait_events **events) {
    const char *path = parsed->options[OPTION_EVENTS];
    if (path && parsed->line_count > 0)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "give --events or --line, not both");
    plait_events *found = NULL;
    plait_status status =
        path ? plait_events_load(path, plait_recording_describe(made->input), &found)
             : plait_recording_extract_events(
                   made->input,
                   PLAIT_EXTRACT_OPTIONS(.lines = parsed->lines,
                                         .observer = progress_observer(&made->shown)),
                   &found);
    if (status == PLAIT_OK)
        status = plait_events_resample(found, plait_plan_describe(made->plan), events);
    plait_events_release(found);
    return status;
}

/* Averages the plan's output around each event, and prints it as CSV or JSON. --before and --after
 * count samples at the output's rate, after any resampling. */
static plait_status average(const arguments *parsed, planning *made) {
    const plait_description *output = plait_plan_describe(made->plan);
    plait_fraction rate = plait_description_rate(output);
    table self = {.options =
                      *PLAIT_AVERAGE_OPTIONS(.keep_baseline = parsed->options[OPTION_KEEP_BASELINE],
                                             .pool = parsed->options[OPTION_POOL]),
                  .rate = plait_fraction_to_double(rate),
                  .channels = plait_description_channels(output),
                  .shown = &made->shown};
    plait_events *events = NULL;
    plait_status status =
        read_span(parsed, OPTION_BEFORE, USUAL_BEFORE, rate, &self.options.before);
    if (status == PLAIT_OK)
        status = read_span(parsed, OPTION_AFTER, USUAL_AFTER, rate, &self.options.after);
    if (status == PLAIT_OK)
        status = find_events(parsed, made, &events);
    if (status == PLAIT_OK)
        status = parsed->options[OPTION_JSON]
                     ? print_as_json(&self, made, events)
                     : plait_plan_average(made->plan, made->range, events, &self.options,
                                          print_rows, &self);
    plait_events_release(events);
    return status;
}

static plait_status run(const arguments *parsed) {
    return planning_analyse(parsed, 1, average);
}

static const option options[] = {
    LINE_OPTION,
    {OPTION_EVENTS, "FILE", "take the events from a file, in the input's samples or in seconds"},
    {OPTION_BEFORE, "SPAN", "samples or time before each event (default: " USUAL_BEFORE ")"},
    {OPTION_AFTER, "SPAN", "samples or time after each event (default: " USUAL_AFTER ")"},
    {OPTION_KEEP_BASELINE, NULL, "do not subtract each channel's mean before the event"},
    {OPTION_POOL, NULL, "give one average of all the events"},
    ANALYSIS_OPTIONS,
    {0},
};

const command average_command = {
    .name = "average",
    .operands = "IN [STAGE...]",
    .help = "Print each channel's average around events as CSV",
    .details = "Events of the same line, value and text are averaged together. With no --line or "
               "--events, it takes the recording's own, as plait events does.",
    .example = "# The response to each event in a list\n"
               "printf '0.1\\n0.25\\n' > onsets.txt\n"
               "plait average raw/rec.ap.bin cmr --events onsets.txt --before 0.01s --after 0.02s "
               "> mean.csv",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options = options,
    .run = run,
};
