/* The entries of a run's journal: a head that says which run it is, and then checkpoints. */
#ifndef PLAIT_PIPELINE_RESUME_STATE_H
#define PLAIT_PIPELINE_RESUME_STATE_H

#include "pipeline/output/writing.h"

/* Builds the head for a writing whose plans are fitted and whose files are open. */
plait_status plait_state_make_head(const plait_writing *writing, json_t **head);

/* Fails, and names the difference, unless the head is of the same run. `*same_files` is false if
 * the input seems unchanged, but its files have been moved, copied or touched. */
plait_status plait_state_check_head(const plait_writing *writing, const json_t *head,
                                    bool *same_files);

/* Gives an output's plan the sample type and gains of the interrupted run, whose head has been
 * checked. If an earlier release began that run, it also restores that release's defaults for the
 * stages. */
plait_status plait_state_restore_plan(const json_t *head, int index, plait_plan *plan);

/* Gives an output's plan the values that the interrupted run fitted. They then count as fitted by
 * this plan. Values that the plan already has are kept. */
plait_status plait_state_restore_fit(const json_t *head, int index, plait_plan *plan);

/* Whether the run filled that output's gaps. */
bool plait_state_fills(const json_t *head, int index);

/* The name of an output's temporary file, or "" if the head has no valid one. */
const char *plait_state_draft(const json_t *head, int index);

/* The progress of one output at a checkpoint. */
typedef struct plait_output_checkpoint {
    plait_writer_mark mark;
    int64_t clipped; /* clipped samples in all the frames up to `mark` */
    bool all_zero;
    const char *digests; /* of the blocks completed since the previous checkpoint */
    json_t *edits;       /* NULL, or the frames that stages have replaced since then; borrowed */
} plait_output_checkpoint;

/* Strings that are read from JSON are valid as long as that JSON is. */
typedef struct plait_checkpoint {
    const char *input_digests; /* of the input blocks completed since the previous checkpoint */
    plait_output_checkpoint outputs[PLAIT_MAX_OUTPUTS];
} plait_checkpoint;

/* Returns NULL when memory runs out. */
json_t *plait_checkpoint_to_json(const plait_checkpoint *checkpoint, int count);
plait_status plait_checkpoint_from_json(json_t *json, int count, plait_checkpoint *checkpoint);

#endif
