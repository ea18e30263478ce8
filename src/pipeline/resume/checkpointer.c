#include "pipeline/resume/checkpointer.h"

#include "base/path.h"
#include "pipeline/resume/state.h"

#define CHECKPOINT_SECONDS 1.0

/* Captures the writers' positions and the new block digests as the `pending` checkpoint. */
static plait_status snapshot(plait_checkpointer *self) {
    plait_writing *writing = self->writing;
    plait_text input = plait_hashing_reader_take_listing(&writing->hashing_reader);
    plait_checkpoint checkpoint = {.input_digests = plait_text_string(&input)};
    bool whole = !input.failed;
    for (int i = 0; i < writing->count; i++) {
        plait_destination *destination = &writing->destinations[i];
        checkpoint.outputs[i] =
            (plait_output_checkpoint){.mark = plait_writer_get_mark(destination->writer),
                                      .clipped = destination->clipped,
                                      .all_zero = destination->all_zero,
                                      .digests = plait_text_string(&self->digests[i]),
                                      .edits = plait_edits_take_json(&destination->edits)};
        whole &= !self->digests[i].failed && checkpoint.outputs[i].edits;
    }
    self->pending = whole ? plait_checkpoint_to_json(&checkpoint, writing->count) : NULL;
    self->pending_fraction = plait_writing_fraction(writing, checkpoint.outputs->mark.stored);
    plait_text_release(&input);
    for (int i = 0; i < writing->count; i++) {
        plait_text_release(&self->digests[i]);
        json_decref(checkpoint.outputs[i].edits);
    }
    return self->pending ? PLAIT_OK : PLAIT_JSON_OUT_OF_MEMORY;
}

/* Syncs an output's samples, and the first time also the directory entries that lead to its
 * temporary file. */
static plait_status sync_draft(const plait_output *output, bool first) {
    PLAIT_TRY(plait_draft_sync(output->draft));
    if (!first)
        return PLAIT_OK;
    PLAIT_TRY(plait_path_sync_name(plait_draft_temporary(output->draft)));
    return plait_path_sync_name(output->path);
}

static plait_status save(plait_checkpointer *self) {
    const plait_writing *writing = self->writing;
    bool first = self->journal.bytes == 0;
    for (int i = 0; i < writing->count; i++)
        PLAIT_TRY(sync_draft(writing->destinations[i].output, first));
    if (first) {
        json_t *head = NULL;
        PLAIT_TRY(plait_state_make_head(writing, &head));
        PLAIT_TRY(plait_journal_append(&self->journal, head));
    }
    PLAIT_TRY(plait_journal_append(&self->journal, json_incref(self->pending)));
    self->saved_fraction = self->pending_fraction;
    return PLAIT_OK;
}

static void save_pending(void *context) {
    plait_checkpointer *self = context;
    plait_error_keep(&self->failure, save(self));
    json_decref(self->pending);
    self->pending = NULL;
    atomic_store(&self->busy, false);
}

/* Runs after each write. Starts a checkpoint if one is due and the previous one has finished, and
 * fails if the previous one failed. None is taken while an interrupted run is being restored. */
static plait_status checkpoint_if_due(void *context, plait_status written) {
    plait_checkpointer *checkpointer = context;
    checkpointer->has_unsaved_work = written == PLAIT_OK && !checkpointer->head;
    if (!checkpointer->has_unsaved_work || plait_clock_seconds() < checkpointer->due ||
        atomic_load(&checkpointer->busy))
        return written;
    plait_thread_join(&checkpointer->thread);
    PLAIT_TRY(plait_error_raise(&checkpointer->failure));
    checkpointer->due = plait_clock_seconds() + CHECKPOINT_SECONDS;
    plait_status status = snapshot(checkpointer);
    atomic_store(&checkpointer->busy, true);
    if (status == PLAIT_OK)
        status = plait_thread_start(&checkpointer->thread, save_pending, checkpointer);
    /* The snapshot consumed the block digests, so a later checkpoint would have a gap. */
    if (status != PLAIT_OK)
        plait_error_keep(&checkpointer->failure, status);
    return status;
}

plait_status plait_checkpointer_start(plait_checkpointer *checkpointer, plait_writing *writing) {
    if (!checkpointer->journal.path.data)
        PLAIT_TRY(plait_journal_locate(&checkpointer->journal, writing->destinations->path));
    checkpointer->writing = writing;
    checkpointer->due = plait_clock_seconds() + CHECKPOINT_SECONDS;
    writing->hashing_reader.checksum.listing = &checkpointer->input_digests;
    for (int i = 0; i < writing->count; i++) {
        writing->destinations[i].after_write = checkpoint_if_due;
        writing->destinations[i].after_write_context = checkpointer;
        plait_writer_checksum(writing->destinations[i].writer)->listing = &checkpointer->digests[i];
    }
    return PLAIT_OK;
}

/* Only a cancelled run gets a last checkpoint: after a failed write or sync, the system may have
 * dropped samples that it had accepted. */
plait_status plait_checkpointer_stop(plait_checkpointer *checkpointer, plait_status status) {
    plait_error outcome = {0};
    plait_error_keep(&outcome, status);
    plait_thread_join(&checkpointer->thread);
    if (status == PLAIT_ERROR_CANCELLED && checkpointer->has_unsaved_work &&
        !checkpointer->failure.status && snapshot(checkpointer) == PLAIT_OK)
        save_pending(checkpointer);
    checkpointer->has_unsaved_work = false;
    plait_error_keep(&outcome, plait_error_raise(&checkpointer->failure));
    return plait_error_raise(&outcome);
}

plait_status plait_checkpointer_conclude(plait_checkpointer *checkpointer, plait_status status) {
    plait_writing *writing = checkpointer->writing;
    if (!writing && checkpointer->head && status == PLAIT_ERROR_CANCELLED) /* while restoring */
        return plait_fail(
            status, "%s; what was saved is kept: to continue, run it again with option `resume`",
            plait_last_error());
    if (!writing)
        return status;
    /* Bad samples would stop the next run at the same place. */
    bool resumable =
        status != PLAIT_OK && status != PLAIT_ERROR_DATA && checkpointer->journal.bytes > 0;
    plait_error outcome = {0};
    plait_error_keep(&outcome, status);
    for (int i = 0; i < writing->count; i++)
        plait_draft_keep(writing->destinations[i].output->draft, resumable);
    if (resumable)
        return plait_fail(status,
                          "%s; %d%% is saved in '%.*s" PLAIT_WORKSPACE_SUFFIX
                          "': to continue, run it again with option `resume`",
                          outcome.message, (int)(100 * checkpointer->saved_fraction),
                          (int)plait_path_trimmed_length(writing->destinations->path),
                          writing->destinations->path);
    plait_path_remove_tree(checkpointer->journal.path.data);
    return plait_error_raise(&outcome);
}

void plait_checkpointer_release(plait_checkpointer *checkpointer) {
    plait_journal_release(&checkpointer->journal);
    json_decref(checkpointer->head);
    json_decref(checkpointer->pending);
    plait_text_release(&checkpointer->input_digests);
    for (int i = 0; i < PLAIT_MAX_OUTPUTS; i++)
        plait_text_release(&checkpointer->digests[i]);
}
