/* From a command line to a plan: the steps of every command that runs stages. */
#ifndef PLAIT_CLI_PLAN_H
#define PLAIT_CLI_PLAN_H

#include "write.h"

/* The command sets the first five, and leaves the rest zero. */
typedef struct planning {
    int first_stage;          /* among the operands */
    bool writes;              /* the operands from there on first name each output */
    const char *const *usual; /* NULL, or the stages to take if none is given, up to a NULL */
    bool fast;                /* as if --fast were given */
    bool needs_device;        /* even without a stage */

    arguments given; /* with what the spec adds, and with --memory as the share of one output */
    char memory[24];
    plait_spec *spec;
    progress shown; /* the plans' observer */
    plait_plan_options options;
    plait_recording *input; /* the first operand, or without one a made-up recording */
    outputs all;            /* just one, unless the command writes */
    plait_plan *plan;       /* the first */
    plait_range range;      /* of its output, that --start and --stop ask for */
} planning;

#define SPEC_OPTION                                                                                \
    { OPTION_SPEC, "FILE", "stages and more from JSON, before any that are given here" }
#define PRESET_OPTION                                                                              \
    { OPTION_PRESET, "NAME", "a named chain of stages, which plait stages lists" }
#define RANGE_OPTIONS                                                                              \
    {OPTION_START, "AT", "start at this sample of the input, or time such as 1.5s"}, {             \
        OPTION_STOP, "AT", "stop before this sample or time"                                       \
    }
#define CHUNK_OPTION                                                                               \
    { OPTION_CHUNK, "SAMPLES", "the most samples to process at a time" }
#define MEMORY_OPTION                                                                              \
    { OPTION_MEMORY, "SIZE", "the most memory for buffers, such as 512M" }
#define FAST_OPTION                                                                                \
    { OPTION_FAST, NULL, "choose by speed, even where that changes the last bits" }
#define TUNING_OPTIONS THREADS_OPTION, CHUNK_OPTION, MEMORY_OPTION, FAST_OPTION

#define PLANNING_OPTIONS                                                                           \
    DEVICE_OPTION, RAW_OPTION, STREAM_OPTION, PROBE_OPTION, CORRECTION_OPTIONS, THEN_OPTION,       \
        CONTIGUOUS_OPTION, CHANNELS_OPTION, RANGE_OPTIONS, SPEC_OPTION, PRESET_OPTION,             \
        TUNING_OPTIONS, QUIET_OPTION
#define ANALYSIS_OPTIONS PLANNING_OPTIONS, JSON_OPTION

/* Heeds the options above, those of open_input and open_device, and --dtype. Release `self` also
 * after a failure. */
plait_status planning_make(const arguments *parsed, planning *self);
void planning_release(planning *self);

/* The frames of `input` that --start and --stop ask for. */
plait_status read_range(const arguments *parsed, const plait_recording *input, plait_range *range);

/* Heeds --chunk and --memory. */
plait_status read_limits(const arguments *parsed, int64_t *chunk, int64_t *memory);

/* Makes a plan on a device, and does `work` with it, which may show progress. */
plait_status planning_analyse(const arguments *parsed, int first_stage,
                              plait_status work(const arguments *parsed, planning *made));

#endif
