#include "command.h"
#include "print.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_summary(const plait_description *output, const plait_summary *summary,
                          double frame_bytes) {
    double frames = (double)summary->frames, bytes = frames * frame_bytes;
    double duration = frames / plait_fraction_to_double(plait_description_rate(output));
    int channels = plait_description_channels(output);
    fprintf(stderr, "Wrote %s of %d channel%s (%s) in %s on %s: %s/s, %.*fx real time",
            say_duration(duration).text, channels, channels == 1 ? "" : "s", say_bytes(bytes).text,
            say_duration(summary->seconds).text, summary->device,
            say_bytes(bytes / summary->seconds).text, duration < 10 * summary->seconds ? 2 : 0,
            duration / summary->seconds);
    if (summary->clipped > 0)
        fprintf(stderr, "; %" PRId64 " samples clipped (--dtype float32 keeps them)",
                summary->clipped);
    fputc('\n', stderr);
}

plait_status write_output(const arguments *parsed, plait_plan *plan, plait_range range,
                          const char *path, progress *shown) {
    const plait_description *output = plait_plan_describe(plan);
    double frame_bytes = plait_description_channels(output) *
                         (double)plait_dtype_size(plait_description_dtype(output));
    bool quiet = parsed->options[OPTION_QUIET], force = parsed->options[OPTION_FORCE];
    if (parsed->options[OPTION_JSON] && strcmp(path, "-") == 0)
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "--json and the samples cannot both go to standard output");
    int64_t threads = 0;
    plait_status status = arguments_integer(parsed, OPTION_THREADS, 1, INT32_MAX, &threads);
    progress_start(shown, !quiet, frame_bytes);
    if (status == PLAIT_OK)
        status = plait_plan_write(plan, range, path,
                                  PLAIT_WRITE_OPTIONS(.force = force, .threads = (int)threads));
    progress_erase(shown);
    if (status != PLAIT_OK)
        return status;

    const plait_summary *summary = plait_plan_summary(plan);
    if (parsed->options[OPTION_JSON])
        return print_json(json_pack("{s:s, s:I, s:I, s:f}", "device", summary->device, "samples",
                                    (json_int_t)summary->frames, "clipped",
                                    (json_int_t)summary->clipped, "seconds", summary->seconds));
    if (!quiet)
        print_summary(output, summary, frame_bytes);
    else if (summary->clipped > 0)
        fprintf(stderr, "plait: warning: %" PRId64 " samples were clipped\n", summary->clipped);
    return PLAIT_OK;
}
