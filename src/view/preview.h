/* The answers to the page's requests, without HTTP. One thread at a time may use a preview.
 *
 * Requests count in frames of the input, whatever the rate of the result. */
#ifndef PLAIT_VIEW_PREVIEW_H
#define PLAIT_VIEW_PREVIEW_H

#include <plait/viewer.h>

#include <jansson.h>

typedef struct plait_preview_request {
    const char *chain; /* the stages, one on each line */
    const char *what;  /* a signal (raw, cleaned or difference), or a kind of mark */
    plait_range range;
    int64_t bin;   /* frames in each column of a picture */
    bool backward; /* of too many marks, keep the last ones */
    /* Whether nobody waits for the answer any more. */
    bool (*is_stale)(const void *context);
    const void *context;
} plait_preview_request;

/* One of the two. The caller releases both, also after a failure. */
typedef struct plait_preview_answer {
    json_t *json;
    float *values;
    size_t count;
} plait_preview_answer;

typedef struct plait_preview {
    plait_recording *input;
    plait_pipeline *fixed;
    plait_plan_options options;
    json_t *stages; /* those that may name files */
    json_t *facts;  /* what plait_preview_describe answers */
    plait_plan *raw;

    /* The latest chain that was valid. */
    char *chain;
    plait_plan *plan;
    json_t *warnings;

    const plait_preview_request *request; /* the one in progress, or NULL */
} plait_preview;

/* Takes a struct of zeros, which must not move. Close it even after a failure. */
plait_status plait_preview_open(plait_preview *self, plait_recording *input,
                                const plait_viewer_options *options);
void plait_preview_close(plait_preview *self);

/* Makes `plan` that of the request's chain. */
plait_status plait_preview_use_chain(plait_preview *self);

/* PLAIT_ERROR_CANCELLED if the request is stale. */
plait_status plait_preview_check_wanted(const plait_preview *self);
plait_status plait_preview_check_range(const plait_preview *self);
plait_status plait_preview_out_of_memory(void);

/* How many frames to read at a time. */
int64_t plait_preview_block_frames(int channels);

/* Reads the input's physical values into packed frames. */
plait_status plait_preview_read_input(const plait_preview *self, plait_range range, float *frames);

/* Each of these answers `self->request`. */
typedef plait_status plait_preview_handler(plait_preview *self, plait_preview_answer *answer);

/* JSON: the input, the first chain, the command, and the stages' help. */
plait_preview_handler plait_preview_describe;
/* JSON: the chain's result, its bad channels and its warnings. */
plait_preview_handler plait_preview_describe_chain;
/* Values: for each column, every channel's minimum and then every channel's maximum. Where there is
 * no sample, the minimum is above the maximum. */
plait_preview_handler plait_preview_picture;
/* Values: each channel's power density, for each frequency from 0 to half the rate. */
plait_preview_handler plait_preview_spectrum;
/* JSON: a list of marks in order of time, each with a frame, a label and perhaps a channel. */
plait_preview_handler plait_preview_marks;

#endif
