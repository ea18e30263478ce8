/* From a command line to a plan: the steps of every command that runs stages. */
#ifndef PLAIT_CLI_PLAN_H
#define PLAIT_CLI_PLAN_H

#include "command.h"

/* The command sets the first four, and leaves the rest zero. */
typedef struct planning {
    int first_stage;          /* among the operands */
    const char *const *usual; /* NULL, or the stages to take if none is given, up to a NULL */
    bool fast;                /* as if --fast were given */
    bool needs_device;        /* even without a stage */

    progress shown; /* the plan's observer */
    plait_plan_options options;
    plait_pipeline *pipeline;
    plait_recording *input; /* the first operand, or without one a made-up recording */
    plait_range range;      /* of the plan's output, that --start and --stop ask for */
    plait_plan *plan;
} planning;

#define RANGE_OPTIONS                                                                              \
    {OPTION_START, "AT", "start at this sample of the input, or time such as 1.5s"}, {             \
        OPTION_STOP, "AT", "stop before this sample or time"                                       \
    }
#define TUNING_OPTIONS                                                                             \
    THREADS_OPTION, {OPTION_CHUNK, "SAMPLES", "the most samples to process at a time"},            \
        {OPTION_MEMORY, "SIZE", "the most memory for buffers, such as 512M"}, {                    \
        OPTION_FAST, NULL, "choose by speed, even where that changes the last bits"                \
    }

/* Heeds the options above, those of open_input and open_device, and --dtype. Release `self` also
 * after a failure. */
plait_status planning_make(const arguments *parsed, planning *self);
void planning_release(planning *self);

#endif
