#include "command.h"

#include <stdio.h>

static plait_status run(const arguments *parsed) {
    bool quiet = parsed->options[OPTION_QUIET];
    int threads = 0;
    progress shown = {0};
    plait_status status = arguments_threads(parsed, &threads);
    progress_start(&shown, !quiet, 0);
    progress_catch_signals();
    if (status == PLAIT_OK)
        status = plait_record_verify(
            parsed->operands[0],
            PLAIT_VERIFY_OPTIONS(.threads = threads, .observer = progress_observer(&shown)));
    progress_erase(&shown);
    if (status == PLAIT_OK && !quiet)
        fputs("The file matches its checksums\n", stderr);
    return status;
}

static const option options[] = {
    {OPTION_THREADS, "N", "threads that decompress"}, QUIET_OPTION, {0}};

const command verify_command = {
    .name = "verify",
    .operands = "FILE",
    .help = "Check a file against its record, or its own SHA-1",
    .details = "It reads every sample, and exits with 1 if the file has changed since it was "
               "written. A SpikeGLX .bin is also checked against the SHA-1 in its .meta, and a "
               ".cbin against those in its .ch, so these need no record.",
    .example = "plait run raw/rec.ap.bin out/kept.ap.bin cmr\n"
               "plait verify out/kept.ap.bin",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run,
};
