#include "align.h"

#include "print.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TIMESTAMPS "timestamps"

/* Reads the alignment options. `offset` is storage that `options` will point to. */
static plait_status read_options(const arguments *parsed, double *offset,
                                 plait_align_options *options) {
    const char *text = parsed->options[OPTION_OFFSET];
    options->sync = parsed->options[OPTION_SYNC];
    options->to_sync = parsed->options[OPTION_TO_SYNC];
    if (!text)
        return PLAIT_OK;
    char *unit = NULL;
    *offset = strtod(text, &unit);
    bool milliseconds = strcmp(unit, "ms") == 0;
    if (unit == text || !isfinite(*offset) ||
        !(milliseconds || strcmp(unit, "s") == 0 || (!*unit && *offset == 0)))
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "--offset must be a time such as -2.5s or 40ms, not '%s'", text);
    *offset /= milliseconds ? 1000 : 1;
    options->offset = offset;
    return PLAIT_OK;
}

static bool has_streams(const char *path) {
    plait_catalog *catalog = NULL;
    bool several =
        plait_catalog_create(path, &catalog) == PLAIT_OK && plait_catalog_count(catalog) > 1;
    plait_catalog_release(catalog);
    return several;
}

/* Opens the TO recording. If no such file exists, a `to` without a slash is tried as the name of
 * another stream of FROM. After other failures it retries with FROM's --raw, if there is one. */
static plait_status open_other(const arguments *parsed, const char *to, plait_observer observer,
                               plait_recording **recording) {
    char *path = (char *)to;
    arguments other = {.operands = &path, .operand_count = 1};
    other.options[OPTION_STREAM] = parsed->options[OPTION_TO_STREAM];
    other.options[OPTION_THREADS] = parsed->options[OPTION_THREADS];
    plait_status status = open_input(&other, observer, recording);
    if (status == PLAIT_OK || status == PLAIT_ERROR_MEMORY)
        return status;
    if (status == PLAIT_ERROR_NOT_FOUND && !other.options[OPTION_STREAM]) {
        if (!strchr(to, '/') && has_streams(parsed->operands[0])) {
            path = parsed->operands[0];
            other.options[OPTION_STREAM] = to;
        }
        return open_input(&other, observer, recording);
    }
    /* Two bare files may share one description. */
    other.options[OPTION_RAW] = parsed->options[OPTION_RAW];
    return other.options[OPTION_RAW] ? open_input(&other, observer, recording) : status;
}

plait_status align_input(const arguments *parsed, const char *to, progress *shown,
                         plait_alignment **alignment) {
    if (strcmp(parsed->operands[0], "-") == 0 || strcmp(to, "-") == 0)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "a pipe cannot be aligned: read a file");
    plait_align_options *options = PLAIT_ALIGN_OPTIONS(.observer = progress_observer(shown));
    plait_recording *first = NULL, *second = NULL;
    arguments whole = *parsed;
    double offset = 0;
    whole.options[OPTION_CHANNELS] = NULL;
    plait_status status = read_options(parsed, &offset, options);
    /* With --clock, the run has opened the input already, and given its warnings. */
    if (status == PLAIT_OK)
        status = open_input(&whole,
                            parsed->options[OPTION_CLOCK] ? (plait_observer){0} : options->observer,
                            &first);
    if (status == PLAIT_OK && strcmp(to, TIMESTAMPS) != 0)
        status = open_other(parsed, to, options->observer, &second);
    progress_start(shown, !parsed->options[OPTION_QUIET], 0);
    if (status == PLAIT_OK)
        status = plait_alignment_create(first, second, options, alignment);
    progress_erase(shown);
    plait_recording_release(second);
    plait_recording_release(first);
    return status;
}

static bool is_list(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && strcmp(extension, ".txt") == 0;
}

/* The seconds in a file, for free(). At one sample a second, whole numbers are seconds too. */
static plait_status load_edges(const char *path, double **seconds, int64_t *count) {
    plait_description *clock = NULL;
    plait_events *events = NULL;
    plait_status status = plait_description_create(1, PLAIT_UNKNOWN_FRAMES, (plait_fraction){1, 1},
                                                   PLAIT_INT16, &clock);
    if (status == PLAIT_OK)
        status = plait_events_load(path, clock, &events);
    *count = plait_events_count(events);
    *seconds = calloc((size_t)*count + 1, sizeof **seconds);
    if (status == PLAIT_OK && !*seconds)
        status = plait_fail(PLAIT_ERROR_MEMORY, "out of memory for the edges of '%s'", path);
    for (int64_t i = 0; *seconds && i < *count; i++)
        (*seconds)[i] = plait_events_get(events, i)->seconds;
    plait_events_release(events);
    plait_description_release(clock);
    return status;
}

/* Aligns two clocks from .txt files of sync edges in seconds, without opening any recording. */
static plait_status align_lists(const arguments *parsed, plait_alignment **alignment) {
    if (!is_list(parsed->operands[0]) || !is_list(parsed->operands[1]))
        return plait_fail(PLAIT_ERROR_ARGUMENT, "give two recordings, or two .txt files of edges");
    plait_align_options *options = PLAIT_ALIGN_OPTIONS(.offset = NULL);
    double offset = 0, *edges[2] = {0};
    int64_t counts[2] = {0};
    plait_status status = read_options(parsed, &offset, options);
    for (int i = 0; i < 2 && status == PLAIT_OK; i++)
        status = load_edges(parsed->operands[i], &edges[i], &counts[i]);
    if (status == PLAIT_OK)
        status = plait_alignment_from_edges(edges[0], counts[0], edges[1], counts[1], options,
                                            alignment);
    free(edges[0]);
    free(edges[1]);
    return status;
}

/* Prints the fit of the two clocks, and how many times were mapped. The text goes to standard error
 * if the mapped times are on standard output. */
static plait_status print_result(const arguments *parsed, const plait_alignment_summary *found,
                                 int64_t mapped) {
    const char *output = parsed->options[OPTION_OUTPUT];
    if (parsed->options[OPTION_JSON])
        return print_exact_json(add_warnings(json_pack(
            "{s:s, s:I, s:I, s:I, s:f, s:f, s:f, s:f, s:I}", "method", found->method, "from_count",
            (json_int_t)found->from_count, "to_count", (json_int_t)found->to_count, "pairs",
            (json_int_t)found->pairs, "drift_ppm", found->drift_ppm, "offset", found->offset,
            "rms_residual", found->rms_residual, "max_residual", found->max_residual, "mapped",
            (json_int_t)mapped)));
    if (parsed->options[OPTION_QUIET])
        return PLAIT_OK;
    FILE *to = output && strcmp(output, "-") == 0 ? stderr : stdout;
    fprintf(to, "Pairs     %" PRId64 ", from %" PRId64 " and %" PRId64 " %s\n", found->pairs,
            found->from_count, found->to_count, found->method);
    fprintf(to, "Drift     %+.2f ppm (%+.1f ms an hour)\n", found->drift_ppm,
            found->drift_ppm * 3.6);
    fprintf(to, "Offset    %+.6f s\n", found->offset);
    fprintf(to, "Residual  %.1f us RMS, %.1f us at most\n", found->rms_residual * 1e6,
            found->max_residual * 1e6);
    if (output)
        fprintf(to, "Mapped    %" PRId64 " time%s\n", mapped, mapped == 1 ? "" : "s");
    return PLAIT_OK;
}

static plait_status run(const arguments *parsed) {
    const char *times = parsed->options[OPTION_TIMES], *output = parsed->options[OPTION_OUTPUT];
    if (!times != !output)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "--times and --output go together");
    if (output && parsed->options[OPTION_JSON] && strcmp(output, "-") == 0)
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "--json and the times cannot both go to standard output");
    progress shown = {0};
    plait_alignment *alignment = NULL;
    int64_t mapped = 0;
    plait_status status = is_list(parsed->operands[0]) || is_list(parsed->operands[1])
                              ? align_lists(parsed, &alignment)
                              : align_input(parsed, parsed->operands[1], &shown, &alignment);
    if (status == PLAIT_OK && times)
        status = plait_alignment_map_file(alignment, times, output, parsed->options[OPTION_FORCE],
                                          &mapped);
    if (status == PLAIT_OK)
        status = print_result(parsed, plait_alignment_summarize(alignment), mapped);
    plait_alignment_release(alignment);
    return status;
}

static const option options[] = {
    {OPTION_TIMES, "FILE", "events or spike times on FROM's clock, in samples or seconds"},
    {OPTION_OUTPUT, "FILE", "(or -o) a .csv, .npy or .txt file for those times on TO's clock"},
    STREAM_OPTION,
    ALIGN_OPTIONS,
    RAW_OPTION,
    THEN_OPTION,
    {OPTION_THREADS, "N", "threads that decompress"},
    FORCE_OPTION,
    QUIET_OPTION,
    JSON_OPTION,
    {0},
};

const command align_command = {
    .name = "align",
    .operands = "FROM TO",
    .help = "Pair two streams' sync pulses, and map times from one clock to the other",
    .details =
        "It prints the drift and the residual, and refuses a pairing that is ambiguous. TO is a "
        "recording, another stream of FROM, or the word timestamps for Open Ephys's synchronised "
        "times. FROM and TO can also be two .txt files of edges in seconds, as CatGT writes them.",
    .example = "plait synth two_g0 --session --channels 4\n"
               "# Put the NI card's events on the first probe's clock\n"
               "plait events two_g0/two_g0_t0.nidq.bin stimuli.csv --line XD0,bit=0\n"
               "plait align two_g0/two_g0_t0.nidq.bin two_g0/two_g0_imec0/two_g0_t0.imec0.ap.bin "
               "--times stimuli.csv -o on_imec0.csv",
    .least_operands = 2,
    .most_operands = 2,
    .options = options,
    .run = run,
};
