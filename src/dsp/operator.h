/* An operator: a stage with its settings, bound to a signal.
 *
 * A run is a series of passes. Each pass reads one range of the input and takes it some way down
 * the chain of operators. Passes are planned backwards from the frames that are wanted, and ahead
 * of the work, so that reading never waits for a device. Frame numbers count from the start of the
 * segment being run. */
#ifndef PLAIT_DSP_OPERATOR_H
#define PLAIT_DSP_OPERATOR_H

#include <plait/observer.h>

#include "dsp/frames.h"

typedef struct plait_signal {
    plait_fraction rate;
    int64_t frames; /* in all its segments */
    plait_columns columns;
    enum {
        PLAIT_CENTRED_NOWHERE,
        PLAIT_CENTRED_SPATIAL,
        PLAIT_CENTRED_ANALOGUE
    } centred;     /* which columns have lost their offset */
    bool whitened; /* the spatial columns have unit variance and no unit */
    double growth; /* the most by which given matrices have multiplied it */
} plait_signal;

/* What the rest of the chain asks of an operator, or an operator of the one before it. */
typedef struct plait_demand {
    int64_t chunk;  /* frames that the run delivers at a time */
    int64_t frames; /* the most in one pass */
    int64_t rewind; /* how far before the furthest frame so far a later pass may start */
    /* How much further than one pass it may read before and after the frames that are wanted, and
     * how many frames from the start it may need wherever those are. A pipe must hold these. */
    int64_t behind, ahead, head;
    int64_t bytes; /* device memory, summed so far */
} plait_demand;

/* One operator's part in a pass. */
typedef struct plait_step {
    plait_range input;
    plait_range output; /* if empty, the operator only studies its input, and the pass ends */
    plait_range study;  /* these two are the operator's own notes */
    int64_t settled;
} plait_step;

/* A named array of an operator, for the run's record. */
typedef struct plait_array {
    const char *name;
    const float *values;
    int64_t rows, columns;
} plait_array;

typedef struct plait_operator plait_operator;

/* Only `prepare`, `run` and `release` are required. An operator without `plan` turns each frame
 * into the frame of the same number. */
typedef struct plait_operator_type {
    /* Makes the choices that depend on the device, before anything else. */
    plait_status (*tune)(plait_operator *self, plait_device *device);

    /* Turns the demand on its output into its demand on its input. It changes nothing, since it is
     * asked again with smaller chunks until the memory fits. */
    plait_demand (*demand)(const plait_operator *self, plait_demand demand);

    /* Compiles and allocates for the demand on its output. */
    plait_status (*prepare)(plait_operator *self, plait_stream *stream, plait_demand demand);

    /* Forgets what it has studied, and starts on a segment of that many frames. */
    plait_status (*begin)(plait_operator *self, plait_stream *stream, int64_t frames);

    /* The step that delivers `wanted`, or else one that brings it nearer. A planned step may be
     * dropped; one that is committed will be run, after those committed before it. */
    plait_step (*plan)(const plait_operator *self, plait_range wanted);
    void (*commit)(plait_operator *self, const plait_step *step);

    /* Queues the step. `frames` holds its input, which it may overwrite, and then its output. */
    plait_status (*run)(plait_operator *self, plait_stream *stream, const plait_step *step,
                        plait_frames *frames);

    /* An operator that is `unfitted` forgets what it has seen, observes the frames of the fitting
     * windows in order and in parts of any length, and then fits. */
    plait_status (*observe)(plait_operator *self, plait_stream *stream, plait_frames frames);
    void (*forget)(plait_operator *self);
    plait_status (*fit)(plait_operator *self, plait_stream *stream, plait_observer observer);

    void (*release)(plait_operator *self);
} plait_operator_type;

/* The first member of each operator's own struct. */
struct plait_operator {
    const plait_operator_type *type;
    plait_signal output;
    int64_t grain; /* a power of two: it works on whole blocks of this many frames */
    bool unfitted;
    const char *warning; /* left by any call, for the chain to pass on */
    plait_array array;   /* its coefficients or fitted values, if it has a name */
};

/* The value of one of a stage's parameters. They come in the order of the stage table's row. */
typedef struct plait_setting {
    double number;  /* or the index of a choice */
    double *values; /* of an array, row after row; NULL if none was given */
    int64_t rows, columns;
} plait_setting;

/* Checks the settings against the signal, and touches no device. The caller releases an operator
 * that was created, also after a failure. */
typedef plait_status plait_operator_create(const plait_setting *settings, const plait_signal *input,
                                           plait_operator **created);

#endif
