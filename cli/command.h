/* The commands, and what several of them share. */
#ifndef PLAIT_CLI_COMMAND_H
#define PLAIT_CLI_COMMAND_H

#include <plait/signal.h>

#include "arguments.h"
#include "progress.h"

typedef struct command {
    const char *name, *operands;
    const char *help;    /* one line */
    const char *details; /* a paragraph, or NULL */
    const char *example; /* lines for a shell, which the tests run with raw/rec.ap.bin and out/ */
    int least_operands, most_operands;
    const option *options;
    plait_status (*run)(const arguments *parsed);
} command;

extern const command batch_command, average_command, bench_command, detect_command, devices_command,
    events_command, info_command, measure_command, replay_command, report_command, run_command,
    spectrogram_command, spectrum_command, stages_command, synth_command, tune_command,
    verify_command, view_command;

#define DEVICE_OPTION                                                                              \
    {                                                                                              \
        OPTION_DEVICE, "ID",                                                                       \
            "auto, cpu, cuda, hip, opencl or webgpu, and :N for the Nth\n"                         \
            "(default: PLAIT_DEVICE, else auto)"                                                   \
    }
#define THREADS_OPTION                                                                             \
    { OPTION_THREADS, "N", "the number of CPU threads for computing and compression" }
#define RAW_OPTION                                                                                 \
    {                                                                                              \
        OPTION_RAW, "SPEC",                                                                        \
            "describes a headerless input: channels=N,rate=HZ,dtype=int16\n"                       \
            "and any of order=planar, gain=G, offset=O, unit=uV, header=BYTES"                     \
    }
#define STREAM_OPTION                                                                              \
    { OPTION_STREAM, "NAME", "one stream of a folder or file that has several, such as imec1.ap" }
#define PROBE_OPTION                                                                               \
    { OPTION_PROBE, "FILE", "positions of the electrodes: probeinterface JSON, or a CSV of x,y" }
#define UNIT_OPTION                                                                                \
    {                                                                                              \
        OPTION_UNIT, "UNIT=LIST",                                                                  \
            "the true unit of these channels, such as uV=0-18; may be repeated"                    \
    }
#define KIND_OPTION                                                                                \
    {                                                                                              \
        OPTION_KIND, "KIND=LIST",                                                                  \
            "set these channels' kind to signal, aux or digital, as in aux=LA,RA; may be repeated" \
    }
#define BAD_OPTION                                                                                 \
    { OPTION_BAD, "LIST", "mark these channels as bad, which excludes them from references" }
#define CORRECTION_OPTIONS UNIT_OPTION, KIND_OPTION, BAD_OPTION
#define THEN_OPTION                                                                                \
    { OPTION_THEN, "IN", "append a recording that follows in time; may be repeated" }
#define CONTIGUOUS_OPTION                                                                          \
    {                                                                                              \
        OPTION_CONTIGUOUS, NULL,                                                                   \
            "the joined recordings have no gap between them, so filter across joins"               \
    }
#define CHANNELS_OPTION                                                                            \
    { OPTION_CHANNELS, "LIST", "only these channels, such as 0-63,100,SY0" }
#define ELECTRODES_OPTION                                                                          \
    { OPTION_CHANNELS, "N", "the number of electrodes; a sync channel is added (default: 384)" }
#define LINE_OPTION                                                                                \
    {                                                                                              \
        OPTION_LINE, "SPEC",                                                                       \
            "a bit (SY0,bit=6), a level (XA0,level=1.5), codes (Status) or sync,\n"                \
            "with any of edge=falling, width=10ms, debounce=5; may be repeated"                    \
    }
#define FORCE_OPTION                                                                               \
    { OPTION_FORCE, NULL, "replace an existing output" }
#define QUIET_OPTION                                                                               \
    { OPTION_QUIET, NULL, "no progress and no summary" }
#define JSON_OPTION                                                                                \
    { OPTION_JSON, NULL, "print JSON" }

/* The options for opening an input, and the strings that they point to. */
typedef struct open_settings {
    plait_open_options options;
    char *unit, *kind, *bad;
} open_settings;

/* Takes a struct of zeros. Release it even after a failure. */
plait_status read_open_settings(const arguments *parsed, plait_observer observer,
                                open_settings *settings);
void release_open_settings(open_settings *settings);

/* Opens the first operand, applying the input options above, from --raw to --channels. */
plait_status open_input(const arguments *parsed, plait_observer observer,
                        plait_recording **recording);

/* The `threads` and `memory` of plait_open_options, from --threads and --memory. */
plait_status read_reader_options(const arguments *parsed, int *threads, int64_t *memory);

/* Opens the device of --device and --threads. `seconds` estimates the work on one CPU thread, from
 * which "auto" decides whether a GPU is worth starting. */
plait_status open_device(const arguments *parsed, double seconds, plait_device **device);

/* Makes a synthetic recording from --channels, --seed and --seconds, whose default is `seconds`. */
plait_status synthesize(const arguments *parsed, plait_fraction seconds,
                        plait_recording **recording);

#endif
