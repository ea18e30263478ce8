/* Running again what an output's record describes. docs/reproducibility.md has the rules. */
#ifndef PLAIT_REPLAY_H
#define PLAIT_REPLAY_H

#include <plait/plan.h>

typedef struct plait_replay_options {
    size_t size;
    /* The input's current location: a NULL-terminated list with a path for each file that the run
     * joined. NULL: the recorded paths. */
    const char *const *paths;
    /* An alternative to files: the recording that the run's plan had, after any selection of
     * channels. */
    plait_recording *recording;
    int threads;           /* for decompression, as in plait_open_options */
    int64_t reader_memory; /* as `memory` in plait_open_options */
    plait_device *device;  /* the rest are as in plait_plan_options */
    int64_t chunk, memory;
    plait_observer observer;
} plait_replay_options;

#define PLAIT_REPLAY_OPTIONS(...) PLAIT_SIZED(plait_replay_options, __VA_ARGS__)

/* A recorded run, ready to be run again. One thread at a time may use it. */
typedef struct plait_replay plait_replay;

/* `path` names the record or its output. Opens the input, and makes a pinned plan with the values
 * that the run fitted. Fails with PLAIT_ERROR_DATA for an input of another shape, and with
 * PLAIT_ERROR_UNSUPPORTED for a version of a stage's arithmetic that this library lacks. `options`
 * may be NULL. */
PLAIT_API plait_status plait_replay_create(const char *path, const plait_replay_options *options,
                                           plait_replay **replay);
PLAIT_API void plait_replay_release(plait_replay *replay);

/* The replay's plan, for its description and its summary. The replay owns it. */
PLAIT_API plait_plan *plait_replay_plan(plait_replay *replay);

/* Writes the recorded range to `output`, in any format, as plait_plan_write does. It fails with
 * PLAIT_ERROR_DATA, and leaves no file, if the input's samples or the result do not have the
 * recorded checksums. If the run was `fast`, or on a device without `same_bytes`, a different
 * result is kept instead, and `*identical` is false. */
PLAIT_API plait_status plait_replay_write(plait_replay *replay, const char *output,
                                          const plait_write_options *options, bool *identical);

#endif
