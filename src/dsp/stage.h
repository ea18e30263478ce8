/* What a family tells the stage table about each of its stages. */
#ifndef PLAIT_DSP_STAGE_H
#define PLAIT_DSP_STAGE_H

#include <plait/stage.h>

#include "dsp/operator.h"

enum {
    PLAIT_MAX_PARAMETERS = 12
};

/* The choices of plait_event_unit_parameter. */
typedef enum plait_event_unit {
    PLAIT_EVENTS_IN_SAMPLES = 0,
    PLAIT_EVENTS_IN_SECONDS,
    /* Whole numbers with six decimals, which CatGT writes for seconds and NumPy for samples. */
    PLAIT_EVENTS_IN_EITHER,
} plait_event_unit;

/* The value of a parameter. */
typedef struct plait_setting {
    bool present;   /* it was given, or has a default */
    bool fitted;    /* its values came from a plan that fitted them */
    double number;  /* or the index of a choice */
    char *text;     /* channels, as plait_channel_list_parse takes them; or an array's file */
    double *values; /* of an array, row after row; all finite */
    int64_t rows, columns;
    plait_event_unit unit; /* what a file of events says of its values */
    bool unit_is_stated;   /* by a heading, and not only by the form of its numbers */
    double *durations;     /* of that file's events, in seconds, until the stage takes them over */
    bool in_seconds;       /* for a duration: `number` is not in samples */
} plait_setting;

/* Checks the settings, which come in the order of the row's parameters, against the signal. It
 * touches no device. The caller releases an operator that was created, also after a failure. */
typedef plait_status plait_operator_create(const plait_setting *settings, const plait_signal *input,
                                           plait_operator **created);

typedef struct plait_stage_row {
    plait_stage stage;
    plait_operator_create *create;
    const plait_stage_parameter *parameters[PLAIT_MAX_PARAMETERS]; /* up to the first NULL */
    bool keeps_values; /* its output values are all input values, so storing rounds none */
    /* For a parameter that an earlier release lacked, the value that gives that release's bytes. A
     * stage's JSON takes it in place of the default if it states `arithmetic`, as a record's does,
     * and leaves the parameter out. */
    const char *implied[PLAIT_MAX_PARAMETERS];
} plait_stage_row;

/* The parameter `phase`, which every kind of filter has, and its choices. */
extern const plait_stage_parameter plait_phase_parameter;

enum {
    PLAIT_PHASE_ZERO,
    PLAIT_PHASE_CAUSAL
};

/* The parameter `unit`, which a stage has if it has `events`. A file of events sets it. */
extern const plait_stage_parameter plait_event_unit_parameter;

/* A duration as the nearest whole number of the signal's samples. */
double plait_setting_count_samples(const plait_setting *duration, const plait_signal *signal);

/* Gives the sample of each of a stage's events. They may lie outside the signal. */
plait_status plait_setting_to_samples(const plait_setting *events, const plait_setting *unit,
                                      const plait_signal *input, double *samples);

#endif
