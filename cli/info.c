#include "command.h"
#include "print.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool are_alike(const plait_channel *a, const plait_channel *b) {
    return a->kind == b->kind && a->used == b->used && a->gain == b->gain &&
           a->offset == b->offset && strcmp(a->unit, b->unit) == 0;
}

static void print_group(const plait_description *of, int first, int last) {
    const plait_channel *channel = plait_description_channel(of, first);
    if (first == last)
        printf("  %d (%s): ", first, channel->name);
    else
        printf("  %d-%d (%s to %s): ", first, last, channel->name,
               plait_description_channel(of, last)->name);
    printf("%s%s", plait_channel_kind_name(channel->kind), channel->used ? "" : ", unused");
    if (channel->kind != PLAIT_CHANNEL_DIGITAL)
        printf(", gain %.9g%s%s", channel->gain, *channel->unit ? " " : "", channel->unit);
    if (channel->offset != 0)
        printf(", offset %.9g", channel->offset);
    putchar('\n');
}

static void print_geometry(const plait_description *of) {
    double left = INFINITY, right = -INFINITY, bottom = INFINITY, top = -INFINITY;
    for (int i = 0; i < plait_description_channels(of); i++) {
        const plait_channel *channel = plait_description_channel(of, i);
        left = fmin(left, channel->x);
        right = fmax(right, channel->x);
        bottom = fmin(bottom, channel->y);
        top = fmax(top, channel->y);
    }
    if (left <= right && bottom <= top)
        printf("geometry  x from %g to %g um, y from %g to %g um\n", left, right, bottom, top);
}

/* Prints a recording's description as text. Consecutive channels that agree in kind, use, gain,
 * offset and unit share one line. */
static void print_description(const plait_description *of) {
    plait_fraction rate = plait_description_rate(of);
    int64_t frames = plait_description_frames(of);
    int channels = plait_description_channels(of);
    printf("format    %s\n", plait_description_format(of));
    printf("dtype     %s\n", plait_dtype_name(plait_description_dtype(of)));
    printf("rate      %s Hz\n", plait_fraction_format(rate).text);
    if (frames != PLAIT_UNKNOWN_FRAMES)
        printf("samples   %" PRId64 " (%s)\n", frames,
               say_duration((double)frames / plait_fraction_to_double(rate)).text);
    if (plait_description_segment_count(of) > 1)
        printf("segments  %" PRId64 "\n", plait_description_segment_count(of));
    if (plait_description_may_be_shifted(of))
        puts("shifts    may have been made up for already, as CatGT does");
    print_geometry(of);
    printf("channels  %d\n", channels);
    for (int first = 0, next = 1; next <= channels; next++) {
        if (next == channels ||
            !are_alike(plait_description_channel(of, first), plait_description_channel(of, next))) {
            print_group(of, first, next - 1);
            first = next;
        }
    }
}

/* A stream that cannot be opened is listed with the reason. */
static json_t *summarize_stream(const plait_catalog *catalog, int index) {
    const char *name = plait_catalog_name(catalog, index);
    plait_recording *recording = NULL;
    if (plait_catalog_open(catalog, index, NULL, &recording) != PLAIT_OK)
        return json_pack("{s:s, s:s}", "name", name, "error", with_flags(plait_last_error()).text);
    const plait_description *of = plait_recording_describe(recording);
    json_t *summary =
        json_pack("{s:s, s:s, s:i, s:I, s:f}", "name", name, "format", plait_description_format(of),
                  "channels", plait_description_channels(of), "samples",
                  (json_int_t)plait_description_frames(of), "rate",
                  plait_fraction_to_double(plait_description_rate(of)));
    plait_recording_release(recording);
    return summary;
}

static void print_streams(const json_t *streams) {
    printf("streams   %zu\n", json_array_size(streams));
    for (size_t i = 0; i < json_array_size(streams); i++) {
        const json_t *stream = json_array_get(streams, i),
                     *error = json_object_get(stream, "error");
        double rate = json_number_value(json_object_get(stream, "rate"));
        double channels = json_number_value(json_object_get(stream, "channels"));
        printf("  %s: ", json_string_value(json_object_get(stream, "name")));
        if (error)
            puts(json_string_value(error));
        else
            printf("%.0f channel%s at %.9g Hz, %s\n", channels, channels == 1 ? "" : "s", rate,
                   say_duration(json_number_value(json_object_get(stream, "samples")) / rate).text);
    }
}

/* Prints the description's JSON, in its own layout, with "streams" appended as its last member.
 * Either argument may be NULL. */
static plait_status print_as_json(const plait_recording *recording, const json_t *streams) {
    char *json = NULL;
    plait_status status =
        recording ? plait_description_to_json(plait_recording_describe(recording), &json)
                  : PLAIT_OK;
    if (status != PLAIT_OK)
        return status;
    printf("%.*s", json ? (int)(strrchr(json, '\n') - json) : 1, json ? json : "{");
    if (streams)
        printf("%s\n  \"streams\": [", json ? "," : "");
    for (size_t i = 0; i < json_array_size(streams); i++) {
        fputs(i ? ",\n    " : "\n    ", stdout);
        json_dumpf(json_array_get(streams, i), stdout, 0);
    }
    puts(streams ? "\n  ]\n}" : "\n}");
    plait_json_release(json);
    return PLAIT_OK;
}

/* If the input has several streams, lists them, and sets `*chosen` to whether --stream or a default
 * selects one. */
static plait_status list_streams(const arguments *parsed, json_t **streams, bool *chosen) {
    plait_catalog *catalog = NULL;
    plait_status status = plait_catalog_create(parsed->operands[0], &catalog);
    if (status == PLAIT_OK && plait_catalog_count(catalog) > 1 && !parsed->options[OPTION_RAW]) {
        int index = 0;
        *chosen =
            parsed->options[OPTION_STREAM] || plait_catalog_find(catalog, NULL, &index) == PLAIT_OK;
        *streams = json_array();
        for (int i = 0; i < plait_catalog_count(catalog); i++)
            *streams = append_json(*streams, summarize_stream(catalog, i));
        if (!*streams)
            status = plait_fail(PLAIT_ERROR_MEMORY, "out of memory for the list of streams");
    }
    plait_catalog_release(catalog);
    return status;
}

/* Describes the input, and lists its streams if it has several. If none of them is selected,
 * failing to open the input is not an error, and only the list is printed. */
static plait_status run(const arguments *parsed) {
    progress shown = {0};
    plait_recording *recording = NULL;
    json_t *streams = NULL;
    bool chosen = true;
    plait_status status = list_streams(parsed, &streams, &chosen);
    if (status == PLAIT_OK) {
        /* With no obvious file, the files of one run may still be the obvious stream. */
        plait_status opened = open_input(parsed, progress_observer(&shown), &recording);
        status = chosen ? opened : PLAIT_OK;
    }
    if (status == PLAIT_OK && parsed->options[OPTION_JSON]) {
        status = print_as_json(recording, streams);
    } else if (status == PLAIT_OK) {
        if (recording)
            print_description(plait_recording_describe(recording));
        if (streams)
            print_streams(streams);
    }
    json_decref(streams);
    plait_recording_release(recording);
    return status;
}

static const option options[] = {RAW_OPTION,         STREAM_OPTION, PROBE_OPTION,
                                 CORRECTION_OPTIONS, THEN_OPTION,   CONTIGUOUS_OPTION,
                                 CHANNELS_OPTION,    JSON_OPTION,   {0}};

const command info_command = {
    .name = "info",
    .operands = "IN",
    .help = "Describe a recording",
    .example = "plait info raw/rec.ap.bin\n"
               "# With each channel's name, gain and position\n"
               "plait info raw/rec.ap.bin --json",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run,
};
