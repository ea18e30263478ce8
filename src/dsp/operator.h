/* An operator: a stage with its settings, bound to a signal.
 *
 * A run is a series of passes. Each pass reads one range of the input and takes it down the chain
 * of operators, to the end or to an operator that gives no output for it. Passes are planned
 * backwards from the frames that are wanted, and ahead of the work, so that reading never waits for
 * a device. Frame numbers count from the start of the segment being run. */
#ifndef PLAIT_DSP_OPERATOR_H
#define PLAIT_DSP_OPERATOR_H

#include <plait/observer.h>

#include "dsp/signal.h"

/* The buffer requirements that the rest of the chain places on an operator's output, or an operator
 * on its input. They are passed upstream. Frames are at the rate of the signal that is asked
 * for. */
typedef struct plait_demand {
    int64_t chunk;  /* frames that the run delivers at a time */
    int64_t frames; /* the most frames in one pass */
    int64_t rewind; /* how far before the furthest frame so far a later pass may start */
    /* For an input that cannot seek, such as a pipe: how many frames beyond one pass may be read
     * before and after the wanted ones, and how many from the segment's start may be needed at any
     * time. */
    int64_t behind, ahead, head;
    int64_t bytes; /* device memory, summed so far */
} plait_demand;

/* One operator's part in a pass. */
typedef struct plait_step {
    plait_range input;
    plait_range output; /* if empty, the step is only a pre-pass, and the pass ends here */
    /* For an operator that keeps results by block, its `plan` tells its `commit` and `run` which
     * blocks the step computes, and the first whose result is valid. The engine ignores both. */
    plait_range new_blocks;
    int64_t first_valid;
} plait_step;

/* An operator's coefficients or fitted values, for the run's record. Fitted values are named after
 * the stage parameter that accepts them, so that a replay can pass them back and get the same
 * bytes. */
typedef struct plait_coefficients {
    const char *name; /* NULL if there are none */
    const float *values;
    int64_t rows, columns;
} plait_coefficients;

/* Which frames an operator replaces, as `blank` and `mute` do. They become events of an output. It
 * gives `ranges` if it knows them when it is created, and otherwise each `run` sets `flags`. */
typedef struct plait_edit_source {
    const char *text;          /* of the events; NULL if it replaces no frames */
    const plait_range *ranges; /* in order, counted from the start of the signal */
    int64_t range_count;
    plait_span flags;      /* a float32 for each frame of the step's output; 0 if it is kept */
    int64_t first_flagged; /* the frame that the first of those stands for */
} plait_edit_source;

enum {
    PLAIT_FLAG_COPIES = 4 /* of the buffer of flags, which the operator's demand must allow for */
};

enum {
    PLAIT_MOST_RATIO_TERM = 1 << 16 /* so that a frame's number times a term fits 64 bits */
};

/* What a lower rate does to digital channels, from the strictest rule to the laxest. */
typedef enum plait_digital_rule {
    PLAIT_DIGITAL_KEEP,  /* every pulse is kept, or the run fails */
    PLAIT_DIGITAL_MERGE, /* those that do not fit run together */
    PLAIT_DIGITAL_SAMPLE /* those between two new frames are lost */
} plait_digital_rule;

typedef struct plait_operator plait_operator;

/* Only `run` is required. */
typedef struct plait_operator_type {
    /* Fuses the next operator into this one, so that it is never prepared or run. Returns false if
     * it cannot. Both must work on each value alone, in place. */
    bool (*absorb)(plait_operator *self, const plait_operator *next);

    /* For an operator that examines the raw recording, and then changes the signal in place, one
     * frame at a time, as `mute` does. If a filter comes later in the chain, it runs after the last
     * one. `attach` is called once the chain is made, with the raw signal and the one to be
     * changed, and sets `raw_reach`. Before each `run`, `inspect` gets the raw frames around those
     * of the step. */
    plait_status (*attach)(plait_operator *self, const plait_signal *raw,
                           const plait_signal *target);
    plait_status (*inspect)(plait_operator *self, plait_stream *stream, plait_frames raw);

    /* Makes the choices that depend on the device, before anything else. */
    plait_status (*tune)(plait_operator *self, plait_device *device);

    /* Turns the demand on its output into its demand on its input; the default is
     * plait_operator_demand. It changes nothing, since it is asked again with smaller chunks until
     * the memory fits. */
    plait_demand (*demand)(const plait_operator *self, plait_demand demand);

    /* Compiles and allocates for the demand on its output. */
    plait_status (*prepare)(plait_operator *self, plait_stream *stream, plait_demand demand);

    /* Discards the state of the last segment, and starts one of `length` frames. */
    plait_status (*begin)(plait_operator *self, plait_stream *stream);

    /* `plan` returns the step that gives the output `wanted` or, if that needs preparation, a step
     * with no output, after which it is asked again. The default is plait_operator_plan. A planned
     * step may be dropped; one that is committed will be run, after those committed before it. */
    plait_step (*plan)(const plait_operator *self, plait_range wanted);
    void (*commit)(plait_operator *self, const plait_step *step);

    /* Queues the step. `frames` holds its input, which it may overwrite, and then its output. */
    plait_status (*run)(plait_operator *self, plait_stream *stream, const plait_step *step,
                        plait_frames *frames);

    /* An operator that is `unfitted` is fitted to the data before the run. `forget` resets its
     * statistics, `observe` gets its input over the fitting windows, in order and in parts of any
     * length, and `fit` computes the result. `observe` may overwrite the frames. */
    plait_status (*observe)(plait_operator *self, plait_stream *stream, plait_frames frames);
    void (*forget)(plait_operator *self);
    plait_status (*fit)(plait_operator *self, plait_stream *stream, plait_observer observer);

    /* Releases what it holds, but not its own struct. */
    void (*release)(plait_operator *self);
} plait_operator_type;

/* The first member of each operator's own struct. */
struct plait_operator {
    const plait_operator_type *type;
    plait_signal input, output;
    int64_t origin, length; /* input frames before and in the segment being run; set for `begin` */

    /* Output frame k lies at input frame k x down / up, and needs the input from `before` frames
     * before that to `after` frames after it. plait_operator_resample sets the ratio. */
    int64_t up, down, before, after;
    int64_t grain;     /* a power of two: it works on whole blocks of this many output frames */
    int64_t cost;      /* about how many multiply-adds an output value costs, if more than a few */
    bool out_of_place; /* its `run` calls plait_operator_swap_buffers */
    bool causal;       /* its own `plan` never asks for input beyond the wanted frames' end */
    bool takes_narrow; /* it keeps the columns, and accepts the layout of narrow/narrow.h */
    bool per_channel;  /* each column of its output depends on only one of its input */
    bool needs_units;  /* its input must be in the channels' units, with an exponent of 0 */
    bool alters;       /* it does more than filter, mix or select; see `unfiltered` in signal.h */

    /* NULL, unless it moves the signal to another clock. Its output then has segments of its own,
     * and `up` and `down` are only nominal. */
    const struct plait_retiming *retiming;
    int64_t segment; /* the output's segment that is being run; set for `begin` */

    int64_t raw_reach;          /* how many of the recording's frames it inspects on either side */
    plait_digital_rule digital; /* applies if it changes the rate */

    bool unfitted;
    /* Its output's channels depend on what it fits. It is then fitted as the plan is made, and
     * created again with those values given. */
    bool fitted_early;
    bool observes_unfiltered;          /* `observe` gets the unfiltered signal */
    bool observes_again;               /* set by `fit`, which then is called a second time */
    int64_t windows, window_frames;    /* the evenly spaced windows that it is fitted to */
    const plait_range *chosen_windows; /* NULL, or so many windows in place of those, in order */

    const char *warning; /* left by any call, for the chain to pass on */
    plait_coefficients coefficients;
    plait_edit_source edits;

    plait_description *description; /* the output's, if it differs from the input's */
    int *tables;
};

/* Allocates a zeroed struct of `size` bytes whose first member is an operator, with an output
 * signal equal to its input, and also stores it in `*created`. Returns NULL if memory runs out. */
void *plait_operator_allocate(size_t size, const plait_operator_type *type,
                              const plait_signal *input, plait_operator **created);
void plait_operator_release(plait_operator *self);

/* Makes `description` a copy that the operator may change while it is being created: its channels'
 * units, gains and shifts, say. Another call brings `output` up to date. Only dsp/select and
 * dsp/mix change which channels there are. */
plait_status plait_operator_edit(plait_operator *self);

/* Notes in the output's description that a filter has run. */
plait_status plait_operator_mark_filtered(plait_operator *self);

/* Changes the rate by up / down. A segment of n frames becomes one of n x up / down, rounded up.
 * Digital channels are taken to the new rate by dsp/codec. */
plait_status plait_operator_resample(plait_operator *self, int64_t up, int64_t down);

/* The default `demand` and `plan`, which follow from `up`, `down`, `before` and `after`. The input
 * is clipped to the segment. The demand's bytes are unchanged: the chain counts the frames'
 * memory. */
plait_demand plait_operator_demand(const plait_operator *self, plait_demand demand);
plait_step plait_operator_plan(const plait_operator *self, plait_range wanted);

/* Swaps the frames' buffer with their spare, for an operator that works out of place. Returns the
 * input, and leaves `*frames` describing the step's output. The operator must fill all `width`
 * columns of the output, the spare ones with zeros. */
plait_frames plait_operator_swap_buffers(const plait_operator *self, const plait_step *step,
                                         plait_frames *frames);

#endif
