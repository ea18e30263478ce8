/* From a command line to a plan: the steps of every command that runs stages. */
#ifndef PLAIT_CLI_PLAN_H
#define PLAIT_CLI_PLAN_H

#include "write.h"

/* A command sets the first five members and leaves the rest zero. planning_make fills those. */
typedef struct planning {
    int first_stage;          /* an index into the operands */
    bool writes;              /* the output paths come before the stages */
    const char *const *usual; /* default stages, NULL-terminated; or NULL */
    bool fast;                /* as if --fast were given */
    bool needs_device;        /* open a device even if there is no stage */

    arguments given; /* the arguments merged with the spec; --memory is one output's share */
    char memory[24];
    plait_spec *spec;
    progress shown; /* the plans' observer */
    plait_plan_options options;
    plait_recording *input; /* the first operand, or else a synthetic recording */
    outputs all;            /* just one, unless the command writes */
    plait_plan *plan;       /* the first */
    plait_range range;      /* --start and --stop, in frames of its output */
} planning;

#define SPEC_OPTION                                                                                \
    { OPTION_SPEC, "FILE", "read stages and options from a JSON spec; its stages run first" }
#define PRESET_OPTION                                                                              \
    { OPTION_PRESET, "NAME", "a named chain of stages, which plait stages lists" }
#define RANGE_OPTIONS                                                                              \
    {OPTION_START, "AT", "start at this sample of the input, or time such as 1.5s"}, {             \
        OPTION_STOP, "AT", "stop before this sample or time"                                       \
    }
#define GAP_OPTIONS                                                                                \
    {OPTION_MAX_GAP, "TIME",                                                                       \
     "the longest gap to fill, in a format without segments (default: 10s; 3600s for EDF and "     \
     "BDF)"},                                                                                      \
    {                                                                                              \
        OPTION_CLOSE_GAPS, NULL, "write segments end to end, and lose the time between them"       \
    }
#define CHUNK_OPTION                                                                               \
    { OPTION_CHUNK, "SAMPLES", "the most samples to process at a time" }
#define MEMORY_OPTION                                                                              \
    { OPTION_MEMORY, "SIZE", "the most memory for buffers, such as 512M" }
#define FAST_OPTION                                                                                \
    { OPTION_FAST, NULL, "use the fastest algorithms, even if that changes the last bits" }
#define TUNING_OPTIONS THREADS_OPTION, CHUNK_OPTION, MEMORY_OPTION, FAST_OPTION

#define PLANNING_OPTIONS                                                                           \
    DEVICE_OPTION, RAW_OPTION, STREAM_OPTION, PROBE_OPTION, CORRECTION_OPTIONS, THEN_OPTION,       \
        CONTIGUOUS_OPTION, CHANNELS_OPTION, RANGE_OPTIONS, SPEC_OPTION, PRESET_OPTION,             \
        TUNING_OPTIONS, QUIET_OPTION
#define ANALYSIS_OPTIONS PLANNING_OPTIONS, JSON_OPTION

/* Opens the input and the device, and makes a plan for each output. It applies the options above,
 * those of open_input and open_device, and --dtype. Release `self` even after a failure. */
plait_status planning_make(const arguments *parsed, planning *self);
void planning_release(planning *self);

/* The frames of `input` that --start and --stop ask for. */
plait_status read_range(const arguments *parsed, const plait_recording *input, plait_range *range);

/* Loads --spec, or an empty spec, and adds its input's options to those that are given. */
plait_status load_spec(arguments *given, plait_spec **spec);

/* Reads --chunk and --memory. */
plait_status read_limits(const arguments *parsed, int64_t *chunk, int64_t *memory);

/* Runs an analysis command: makes its plan, starts the progress display, and calls `work`. */
plait_status planning_analyse(const arguments *parsed, int first_stage,
                              plait_status work(const arguments *parsed, planning *made));

#endif
