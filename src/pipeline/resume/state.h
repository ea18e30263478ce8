/* The entries of a run's journal: a head that says which run it is, and then checkpoints. */
#ifndef PLAIT_PIPELINE_RESUME_STATE_H
#define PLAIT_PIPELINE_RESUME_STATE_H

#include "pipeline/write/write.h"

/* For a writing whose plans are fitted, and whose files are open. */
plait_status plait_state_make_head(const plait_writing *writing, json_t **head);

/* Fails, and names the difference, unless the head is of the same run. `*same_files` is false if
 * the input seems unchanged, but its files have been moved, copied or touched. */
plait_status plait_state_check_head(const plait_writing *writing, const json_t *head,
                                    bool *same_files);

/* Gives an output's plan the storage of the run whose head was checked, and, if an earlier release
 * began that run, the defaults which its stages had. */
plait_status plait_state_restore_plan(const json_t *head, int index, plait_plan *plan);

/* Of an output, in a head that was checked: the name of its draft, or "", and its fitted values as
 * plait_plan_adopt takes them. */
const char *plait_state_draft(const json_t *head, int index);
json_t *plait_state_fitted(const json_t *head, int index);

/* How far one output has come. */
typedef struct plait_milestone {
    plait_writer_mark mark;
    int64_t clipped; /* in all of the mark's frames */
    bool all_zero;
    const char *digests; /* of the blocks of samples that have ended since the checkpoint before */
} plait_milestone;

/* What is read from JSON is valid as long as that. */
typedef struct plait_checkpoint {
    const char *input_digests; /* likewise */
    plait_milestone outputs[PLAIT_MAX_OUTPUTS];
} plait_checkpoint;

/* NULL when memory runs out. */
json_t *plait_checkpoint_to_json(const plait_checkpoint *checkpoint, int count);
plait_status plait_checkpoint_from_json(json_t *json, int count, plait_checkpoint *checkpoint);

#endif
