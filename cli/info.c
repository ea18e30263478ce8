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

static void print_description(const plait_description *of) {
    plait_fraction rate = plait_description_rate(of);
    int64_t frames = plait_description_frames(of);
    int channels = plait_description_channels(of);
    printf("format    %s\n", plait_description_format(of));
    printf("dtype     %s\n", plait_dtype_name(plait_description_dtype(of)));
    printf("rate      %s Hz\n", plait_fraction_format(rate).text);
    printf("samples   %" PRId64 " (%s)\n", frames,
           say_duration((double)frames / plait_fraction_to_double(rate)).text);
    if (plait_description_segment_count(of) > 1)
        printf("segments  %" PRId64 "\n", plait_description_segment_count(of));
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

static plait_status run(const arguments *parsed) {
    progress shown = {0};
    plait_recording *recording = NULL;
    char *json = NULL;
    plait_status status = open_input(parsed, progress_observer(&shown), &recording);
    if (status == PLAIT_OK && parsed->options[OPTION_JSON])
        status = plait_description_to_json(plait_recording_describe(recording), &json);
    if (json)
        puts(json);
    else if (status == PLAIT_OK)
        print_description(plait_recording_describe(recording));
    plait_json_release(json);
    plait_recording_release(recording);
    return status;
}

static const option options[] = {RAW_OPTION, CHANNELS_OPTION, JSON_OPTION, {0}};

const command info_command = {
    .name = "info",
    .operands = "IN",
    .help = "Describe a recording",
    .example = "plait info rec.ap.bin",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run,
};
